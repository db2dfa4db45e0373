"""Fits the lens, which turns the default embedder's vector of a request towards the memories that bear on it, and its probes."""

import argparse
import random
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor

from corpus import Corpus, Request, texts
from model import WIDTH, Embedder, Weights

SHARES = {"direct": 0.2, "implicit": 0.3, "topic": 0.18, "advice": 0.15, "detail": 0.03, "answer": 0.02, "remark": 0.12}
SHARPNESS = 40.0


class Vectors:
    """The embedder's vectors of all the corpus's texts, kept in a file between runs."""

    def __init__(self, corpus: Corpus, cache: Path) -> None:
        wanted = {text for r in corpus.requests for text in (r.text, *r.bearing, *r.others, *r.near)}
        known: Weights = torch.load(cache) if cache.exists() else {}
        if wanted - known.keys():
            embedder = Embedder()
            embedder.known = known
            embedder.embed(sorted(wanted))
            torch.save({text: vector.clone() for text, vector in known.items()}, cache)
        self.row = {text: i for i, text in enumerate(known)}
        self.table = torch.stack(list(known.values()))

    def of(self, some: list[str]) -> Tensor:
        return self.table[[self.row[text] for text in some]]


def turn(lens: Weights, queries: Tensor) -> Tensor:
    return F.normalize(queries @ lens["lens.weight"].T + lens["lens.bias"], dim=-1)


def fit_lens(corpus: Corpus, vectors: Vectors, steps: int, decay: float) -> Weights:
    """Each request must pick its own memory from those of the batch and a few strangers of its own scope."""
    rng = random.Random(1)
    kinds = {kind: [r for r in corpus.requests if r.kind == kind and not r.held_out] for kind in SHARES}
    centre = vectors.table.mean(0)
    change = torch.zeros(WIDTH, WIDTH, requires_grad=True)
    shift = torch.zeros(WIDTH, requires_grad=True)
    optimizer = torch.optim.AdamW([change, shift], lr=2e-3, weight_decay=decay)

    def current() -> Weights:
        weight = torch.eye(WIDTH) + change
        return {"lens.weight": weight, "lens.bias": shift - weight @ centre}

    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 2e-3 * (1 - step / steps)
        batch = [r for kind, share in SHARES.items() for r in rng.choices(kinds[kind], k=round(192 * share))]
        queries = vectors.of([r.text for r in batch])
        queries = turn(current(), queries + 0.012 * torch.randn_like(queries))
        memories = vectors.of([text for r in batch for text in (rng.choice(r.bearing), *rng.choices(r.others, k=23))]).view(len(batch), -1, WIDTH)
        logits = SHARPNESS * (memories @ queries[:, :, None])[..., 0]
        optimizer.zero_grad()
        F.cross_entropy(logits, torch.zeros(len(batch), dtype=torch.long)).backward()
        optimizer.step()
    return {name: tensor.detach() for name, tensor in current().items()}


def fit_probe(vectors: Vectors, labelled: list[tuple[str, bool]], penalty: float) -> tuple[Tensor, Tensor]:
    """Logistic regression on a text's vector."""
    x = vectors.of([text for text, _ in labelled])
    y = torch.tensor([float(label) for _, label in labelled])
    centre = x.mean(0)
    weight = torch.zeros(WIDTH, requires_grad=True)
    bias = torch.zeros(1, requires_grad=True)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = F.binary_cross_entropy_with_logits((x - centre) @ weight + bias, y, reduction="sum") + penalty * weight.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return weight.detach(), (bias - weight @ centre).detach()


def fit_probes(corpus: Corpus, vectors: Vectors) -> Weights:
    """One probe tells rules from other facts, and one the core of who this is."""
    rules = {name: [(line.text, line.nature == "r") for thread in s.threads for line in thread] for name, s in corpus.streams.items()}
    core = {name: [(text, text in named) for text in texts(corpus.streams[name])] for name, named in corpus.core.items()}
    probes: Weights = {}
    for probe, labelled in ("rule", rules), ("core", core):
        weight, bias = fit_probe(vectors, [row for name, some in labelled.items() if name not in corpus.held_out for row in some], 0.01)
        probes |= {f"{probe}.weight": weight, f"{probe}.bias": bias}
        held = [row for name, some in labelled.items() if name in corpus.held_out for row in some]
        chances = (vectors.of([text for text, _ in held]) @ weight + bias).sigmoid()
        truth = torch.tensor([label for _, label in held])
        for least in 0.2, 0.35, 0.5:
            print(f"{probe} at {least}: precision {truth[chances > least].float().mean():.2f} recall {(chances > least)[truth].float().mean():.2f}")
    return probes


def fit_advice_probe(corpus: Corpus, vectors: Vectors) -> Weights:
    """Tells a request for advice or for work from a question of fact."""
    advises = {"implicit": True, "topic": True, "advice": True, "direct": False, "detail": False, "nothing": False}
    requests = [r for r in corpus.requests if r.kind in advises]
    weight, bias = fit_probe(vectors, [(r.text, advises[r.kind]) for r in requests if not r.held_out], 0.005)
    for kind in advises:
        if held := [r.text for r in requests if r.held_out and r.kind == kind]:
            print(f"{kind}: advice with a mean probability of {(vectors.of(held) @ weight + bias).sigmoid().mean():.2f}")
    return {"advice.weight": weight, "advice.bias": bias}


def report(title: str, requests: list[Request], queries: Tensor, vectors: Vectors) -> None:
    ranks = torch.tensor([int((vectors.of(r.others) @ query > (vectors.of(r.bearing) @ query).median()).sum()) for r, query in zip(requests, queries)])
    print(title, *(f"top {k}: {(ranks < k).float().mean():.2f}" for k in (1, 3, 8, 14)), flush=True)


def main() -> None:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("out", help="the file to write")
    p.add_argument("--vectors", type=Path, default=Path("vectors.pt"), help="where embeddings are kept between runs")
    p.add_argument("--steps", type=int, default=500)
    p.add_argument("--decay", type=float, default=4.0)
    args = p.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(1)
    corpus = Corpus()
    vectors = Vectors(corpus, args.vectors)
    lens = fit_lens(corpus, vectors, args.steps, args.decay)
    for kind in "direct", "implicit", "advice":
        held = [r for r in corpus.requests if r.held_out and r.kind == kind]
        queries = vectors.of([r.text for r in held])
        report(f"{kind}, as embedded:", held, queries, vectors)
        report(f"{kind}, through the lens:", held, turn(lens, queries), vectors)
    lens |= fit_probes(corpus, vectors) | fit_advice_probe(corpus, vectors)
    save_file({name: tensor.half().contiguous() for name, tensor in lens.items()}, args.out)


if __name__ == "__main__":
    main()
