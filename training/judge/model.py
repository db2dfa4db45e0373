"""The judge's network: a frozen cross-encoder, LoRA on every linear layer, token marks and a head."""

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import nn

BASE = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
REVISION = "1427fd652930e4ba29e8149678df786c240d8825"
LAYERS, HEADS, WIDTH, PAD, SEP = 12, 12, 384, 1, 2
RANK = 11  # the highest that keeps the float16 file under 2 MB
LINEARS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}
# The head's rows. The Go side reads the first six; the rest only shape training.
LABELS = "KDS"
KINDS = [
    "value number reworded", "ended", "negation flip",
    "paraphrase surface translation", "multivalued", "other-subject other-id", "other-attribute related",
    "qualified events", "past-or-plan", "adds-detail", "role-swap", "multi-claim",
]
SHIPPED_ROWS = 6


def tokenizer():
    t = Tokenizer.from_file(hf_hub_download(BASE, "tokenizer.json", revision=REVISION))
    t.no_padding()
    t.enable_truncation(160)
    return t


def marks(ids):
    """A row of the marks table per token: 2 if it is in the new fact, plus 1 if the other fact has it too."""
    cut = ids.index(SEP) + 1
    old, new = set(ids[:cut]), set(ids[cut:])
    return [int(t in new) for t in ids[:cut]] + [2 + int(t in old) for t in ids[cut:]]


def product(a, b):
    """a b by NumPy, whose BLAS measured 1.4 times as fast as PyTorch's on AMD."""
    return torch.from_numpy(a.detach().numpy() @ b.detach().numpy())


class Adapted(torch.autograd.Function):
    """x (W + B A)ᵀ + bias, without the full-size gradient of W + B A that autograd would compute."""

    @staticmethod
    def forward(ctx, x, weight, bias, a, b):
        low = product(x, a.T)
        ctx.save_for_backward(x, weight, a, b, low)
        return product(x, weight.T).add_(bias).addmm_(low, b.T)

    @staticmethod
    def backward(ctx, grad):
        x, weight, a, b, low = ctx.saved_tensors
        grad_low = product(grad, b)
        return product(grad, weight).addmm_(grad_low, a), None, None, grad_low.T @ x, (low.T @ grad).T.contiguous()


class Lora(nn.Module):
    def __init__(self, base, name):
        super().__init__()
        self.frozen = base[name + ".weight"], base[name + ".bias"]
        rows, columns = self.frozen[0].shape
        self.a = nn.Parameter(torch.randn(RANK, columns) / columns**0.5)
        self.b = nn.Parameter(torch.zeros(rows, RANK))

    def forward(self, x):
        return Adapted.apply(x, *self.frozen, self.a, self.b)


def norm(base, name):
    weight, bias = base[name + ".weight"], base[name + ".bias"]
    return lambda x: F.layer_norm(x, (WIDTH,), weight, bias, 1e-5)


class Layer(nn.Module):
    def __init__(self, base, prefix):
        super().__init__()
        for short, name in LINEARS.items():
            self.add_module(short, Lora(base, prefix + name))
        self.norm1 = norm(base, prefix + "attention.output.LayerNorm")
        self.norm2 = norm(base, prefix + "output.LayerNorm")

    def forward(self, x, padding):
        batch, length = padding.shape[0], padding.shape[-1]
        q, k, v = (f(x).view(batch, length, HEADS, -1).transpose(1, 2) for f in (self.query, self.key, self.value))
        weights = (q @ k.transpose(2, 3) * (WIDTH // HEADS) ** -0.5 + padding).softmax(-1)
        mixed = (weights @ v).transpose(1, 2).reshape(-1, WIDTH)
        x = self.norm1(x + self.attended(mixed))
        return self.norm2(x + self.down(F.gelu(self.up(x))))


class Judge(nn.Module):
    def __init__(self):
        super().__init__()
        base = load_file(hf_hub_download(BASE, "model.safetensors", revision=REVISION))
        e = "roberta.embeddings."
        self.words = base[e + "word_embeddings.weight"]
        self.positions = base[e + "position_embeddings.weight"][2:] + base[e + "token_type_embeddings.weight"]
        self.norm = norm(base, e + "LayerNorm")
        self.marks = nn.Parameter(torch.zeros(4, WIDTH))
        self.layer = nn.ModuleList(Layer(base, f"roberta.encoder.layer.{i}.") for i in range(LAYERS))
        nn.init.normal_(self.marks, std=0.005)
        self.head = nn.Linear(WIDTH, len(LABELS) + len(KINDS))

    def forward(self, rows):
        """Logits for a batch of token id lists."""
        length = max(map(len, rows))
        ids = torch.tensor([r + [PAD] * (length - len(r)) for r in rows])
        marked = torch.tensor([marks(r) + [0] * (length - len(r)) for r in rows])
        real = (ids != PAD).float()
        x = self.words[ids] + self.positions[:length] + F.one_hot(marked, 4).float() @ self.marks
        x = self.norm(x.view(-1, WIDTH))
        padding = (real[:, None, None, :] - 1) * 1e4
        for layer in self.layer:
            x = layer(x, padding)
        pooled = (x.view(len(rows), length, WIDTH) * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        return self.head(pooled)

    def freeze(self, count):
        """Stops training the marks and the first layers, which spares their backward pass."""
        if count:
            self.marks.requires_grad_(False)
            self.layer[:count].requires_grad_(False)

    def adopt(self, path):
        """Takes the weights of an exported adapter. The rows of the head that it lacks stay as they are."""
        own = self.state_dict()
        for name, tensor in load_file(path).items():
            own[name][: len(tensor)] = tensor

    def export(self, path):
        tensors = {k: (v[:SHIPPED_ROWS] if k.startswith("head.") else v).half().contiguous() for k, v in self.state_dict().items()}
        save_file(tensors, path, {"base": BASE, "revision": REVISION})
