"""The judge's network: a frozen cross-encoder, LoRA on every linear layer, token marks and three heads."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from fast import Matrix

BASE = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
REVISION = "1427fd652930e4ba29e8149678df786c240d8825"
EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
HEADS, WIDTH, PAD, SEP = 12, 384, 1, 2
LAYERS = 11  # the twelfth gives all tokens much the same state, which hides the claims
RANK = 24  # under 4 MB in float16
LINEARS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}
# The rows of the pair head are these relations and then "the same matter". engine/internal/judge/adapter.go mirrors them.
COMPATIBLE, SAME, EXCLUSIVE, PARTLY = range(4)
NATURES = "rsep"

Weights = dict[str, Tensor]


def tokenizer(name: str = BASE, revision: str | None = REVISION) -> Tokenizer:
    loaded = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json", revision=revision))
    loaded.no_padding()
    loaded.enable_truncation(200)
    return loaded


def marks(ids: list[int]) -> list[int]:
    """A row of the marks table per token: 2 if it is in the new fact, plus 1 if the other fact has it too."""
    cut = ids.index(SEP) + 1
    old, new = set(ids[:cut]), set(ids[cut:])
    return [int(t in new) for t in ids[:cut]] + [2 + int(t in old) for t in ids[cut:]]


def padded(rows: list[list[int]], filler: int) -> Tensor:
    length = max(map(len, rows))
    return torch.tensor([row + [filler] * (length - len(row)) for row in rows])


class Adapted(torch.autograd.Function):
    """x (W + B A)ᵀ + bias. The backward pass skips tokens with no gradient: padding, and examples left out of the loss."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: "Lora", a: Tensor, b: Tensor) -> Tensor:
        low = x @ a.T
        ctx.layer = layer
        ctx.save_for_backward(x, low, a, b)
        return layer.forwards.applied_to(x).addmm_(low, b.T)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, Tensor, Tensor]:
        x, low, a, b = ctx.saved_tensors
        live = grads[0][:, :4].any(1).nonzero()[:, 0]
        grad = grads[0].index_select(0, live)
        grad_low = grad @ b
        grad_x = torch.zeros_like(x).index_copy_(0, live, ctx.layer.backwards.applied_to(grad).addmm_(grad_low, a))
        return grad_x, None, grad_low.T @ x.index_select(0, live), (low[live].T @ grad).T.contiguous()


class Lora(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        weight = base[name + ".weight"]
        self.forwards, self.backwards = Matrix(weight.T, base[name + ".bias"]), Matrix(weight)
        rows, columns = weight.shape
        self.a = nn.Parameter(torch.randn(RANK, columns) / columns**0.5)
        self.b = nn.Parameter(torch.zeros(rows, RANK))

    def forward(self, x: Tensor) -> Tensor:
        return Adapted.apply(x, self, self.a, self.b)


def norm(base: Weights, name: str) -> Callable[[Tensor], Tensor]:
    weight, bias = base[name + ".weight"], base[name + ".bias"]
    return lambda x: F.layer_norm(x, (WIDTH,), weight, bias, 1e-5)


class Layer(nn.Module):
    def __init__(self, base: Weights, prefix: str) -> None:
        super().__init__()
        self.query, self.key, self.value, self.attended, self.up, self.down = (Lora(base, prefix + name) for name in LINEARS.values())
        self.norm1 = norm(base, prefix + "attention.output.LayerNorm")
        self.norm2 = norm(base, prefix + "output.LayerNorm")

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        batch, length = padding.shape[0], padding.shape[-1]
        q, k, v = (f(x).view(batch, length, HEADS, -1).transpose(1, 2) for f in (self.query, self.key, self.value))
        weights = (q @ k.transpose(2, 3) * (WIDTH // HEADS) ** -0.5 + padding).softmax(-1)
        mixed = (weights @ v).transpose(1, 2).reshape(-1, WIDTH)
        x = self.norm1(x + self.attended(mixed))
        return self.norm2(x + self.down(F.gelu(self.up(x))))


class Encoder(nn.Module):
    """An XLM-R model. Until it is trained, it gives what its base gives."""

    def __init__(self, name: str, revision: str | None, layers: int) -> None:
        super().__init__()
        stored = load_file(hf_hub_download(name, "model.safetensors", revision=revision))
        base = {key.removeprefix("roberta."): tensor.float() for key, tensor in stored.items()}
        self.words = base["embeddings.word_embeddings.weight"]
        self.positions = base["embeddings.position_embeddings.weight"][2:] + base["embeddings.token_type_embeddings.weight"][0]
        self.norm = norm(base, "embeddings.LayerNorm")
        self.marks = nn.Parameter(torch.zeros(4, WIDTH))
        self.layer = nn.ModuleList(Layer(base, f"encoder.layer.{i}.") for i in range(layers))

    def states(self, ids: Tensor, marked: Tensor) -> Tensor:
        x = self.words[ids] + self.positions[: ids.shape[1]] + self.marks[marked]
        x = self.norm(x.view(-1, WIDTH))
        padding = (ids == PAD)[:, None, None, :] * -1e4
        for layer in self.layer:
            x = layer(x, padding)
        return x.view(*ids.shape, WIDTH)


class Embedder:
    """The engine's default embedder, which finds the neighbours that a fact would be judged against."""

    def __init__(self) -> None:
        self.encoder = Encoder(EMBEDDER, None, 6).eval()
        self.tokenizer = tokenizer(EMBEDDER, None)
        self.known: Weights = {}

    @torch.no_grad()
    def embed(self, texts: list[str]) -> Tensor:
        missing = sorted(set(texts) - self.known.keys(), key=len)
        for start in range(0, len(missing), 48):
            batch = missing[start : start + 48]
            ids = padded([self.tokenizer.encode(text).ids for text in batch], PAD)
            self.known.update(zip(batch, F.normalize(self.encoder.states(ids, torch.zeros_like(ids))[:, 0])))
        return torch.stack([self.known[text] for text in texts])


class Logits(NamedTuple):
    relation: Tensor
    related: Tensor
    stale: Tensor  # for each token
    natures: Tensor  # of the first text and of the second


class Judge(Encoder):
    def __init__(self) -> None:
        super().__init__(BASE, REVISION, LAYERS)
        self.head = nn.Linear(WIDTH, 5)
        self.stale = nn.Linear(WIDTH, 1)
        self.nature = nn.Linear(WIDTH, len(NATURES))

    def forward(self, rows: list[list[int]]) -> Logits:
        """Reads pairs, or single texts for their nature, given as token ids."""
        ids, marked = padded(rows, PAD), padded([marks(row) for row in rows], 0)
        x, real = self.states(ids, marked), ids != PAD
        parts = torch.stack([real, real & (marked < 2), marked >= 2], 1).float()
        means = parts @ x / parts.sum(2, keepdim=True).clamp(min=1)
        pair = self.head(means[:, 0])
        return Logits(pair[:, :4], pair[:, 4], self.stale(x)[..., 0], self.nature(means[:, 1:]))

    def freeze(self, count: int) -> None:
        """Stops training the marks and the first layers, which spares their backward pass."""
        if count:
            self.marks.requires_grad_(False)
            self.layer[:count].requires_grad_(False)

    def adopt(self, path: str) -> None:
        """Takes the weights of an exported adapter, whose rank may be lower."""
        own = self.state_dict()
        for name, tensor in load_file(path).items():
            own[name][tuple(map(slice, tensor.shape))] = tensor


def export(weights: Weights, path: str) -> None:
    save_file({name: tensor.half().contiguous() for name, tensor in weights.items()}, path, {"base": BASE, "revision": REVISION})
