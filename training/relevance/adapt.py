"""Trains the relevance adapter on one CPU thread. README.md gives the commands."""

import argparse
import random
import re
import time
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from corpus import Corpus, Request
from lens import Vectors, turn
from model import BASE, PAD, REVISION, Encoder, Weights, export, padded, tokenizer

FROZEN = 3  # the first layers, which get no adapter
STEP_TOKENS = 1000
ROUND_PAIRS = 1600  # drawn and sorted by length together
EASY = 0.05  # a pair with a lower loss mostly gets no backward pass
AVERAGE_STEPS = 200  # the exported weights are a moving average over about this many steps
STRANGERS = 24  # of a request's other memories, the nearest are the ones that the engine would read
NEAR_MISS = 0.3  # the target of a memory on the same matter that was not asked for
# The share of each kind of request and of pair among those that are read.
MIX = {
    ("direct", "bearing"): 0.085, ("direct", "near"): 0.015, ("direct", "other"): 0.12,
    ("implicit", "bearing"): 0.11, ("implicit", "other"): 0.14,
    ("topic", "bearing"): 0.075, ("topic", "other"): 0.075,
    ("advice", "bearing"): 0.075, ("advice", "near"): 0.01, ("advice", "other"): 0.085,
    ("detail", "bearing"): 0.012, ("detail", "other"): 0.035,
    ("answer", "bearing"): 0.015, ("answer", "other"): 0.01,
    ("remark", "bearing"): 0.025, ("remark", "other"): 0.025,
    ("keyword", "bearing"): 0.01, ("keyword", "other"): 0.006,
    ("nothing", "other"): 0.072,
}  # fmt: skip


class Pair(NamedTuple):
    request: str
    memory: str
    target: float
    expected: float  # its loss until it has been read


class Relevance(Encoder):
    """The reranker with its own head, so that training starts from what the base knows."""

    def __init__(self) -> None:
        super().__init__(BASE, REVISION, 12)
        stored = load_file(hf_hub_download(BASE, "model.safetensors", revision=REVISION))
        self.head = {name.removeprefix("classifier."): tensor.float() for name, tensor in stored.items() if name.startswith("classifier.")}
        self.offset = nn.Parameter(torch.tensor([1.5]))
        self.marks.requires_grad_(False)
        self.layer[:FROZEN].requires_grad_(False)

    def forward(self, rows: list[list[int]]) -> Tensor:
        ids = padded(rows, PAD)
        first = self.states(ids, torch.zeros_like(ids))[:, 0]
        hidden = F.linear(first, self.head["dense.weight"], self.head["dense.bias"]).tanh()
        return 0.7 * F.linear(hidden, self.head["out_proj.weight"], self.head["out_proj.bias"])[:, 0] + self.offset

    def trained(self) -> Weights:
        return {name: tensor.detach() for name, tensor in self.named_parameters() if tensor.requires_grad}


def pairs_by_kind(requests: list[Request], vectors: Vectors, lens: Weights) -> dict[tuple[str, str], list[Pair]]:
    rng = random.Random(1)
    kinds: dict[tuple[str, str], list[Pair]] = {}

    def add(kind: str, role: str, pairs: list[Pair]) -> None:
        kinds.setdefault((kind, role), []).extend(pairs)

    for r in requests:
        query = vectors.of([r.text])[0]
        nearness = vectors.of(r.others) @ (turn(lens, query) + query)
        # The nearest strangers of a remark are too often on its matter after all.
        order = nearness.argsort(descending=True).tolist()[slice(2, 6) if r.kind == "remark" else slice(STRANGERS)]
        add(r.kind, "bearing", [Pair(r.text, text, 1, 0.8) for text in r.bearing])
        add(r.kind, "near", [Pair(r.text, text, NEAR_MISS, 0.5) for text in r.near])
        add(r.kind, "other", [Pair(r.text, r.others[i], 0, 1.2 / (rank + 3)) for rank, i in enumerate(order)])
        if r.kind == "direct" and (words := re.findall(r"\w{6,}", r.bearing[0])):
            keyword = rng.choice(words)
            add("keyword", "bearing", [Pair(keyword, r.bearing[0], 1, 0.5)])
            add("keyword", "other", [Pair(keyword, text, 0, 0.2) for text in rng.sample(r.others, 2) if keyword[:5] not in text])
    return kinds


def roughen(text: str, rng: random.Random) -> str:
    """Capitals and the final mark may not decide anything."""
    roll = rng.random()
    if roll < 0.2:
        return text.rstrip(".?").lower()
    if roll < 0.5:
        return text[0].upper() + text[1:]
    return text


def vary(pair: Pair, rng: random.Random) -> tuple[str, str]:
    request, memory = roughen(pair.request, rng), roughen(pair.memory, rng)
    if request[-1].isalnum() and re.match(r"(?i)(wh|how|can|do|is|am|should|как|что|где|кто|сколько)", request) and rng.random() < 0.5:
        request += "?"
    if memory[-1].isalnum() and rng.random() < 0.4:
        memory += "."
    if ":" not in memory and rng.random() < 0.05:
        memory = "user: " + memory
    return request, memory


def draw(kinds: dict[tuple[str, str], list[Pair]], losses: dict[Pair, float], rng: random.Random) -> list[Pair]:
    """What the model gets wrong is drawn more often, but only so far: a few of the labels are wrong."""
    drawn: list[Pair] = []
    for kind, share in MIX.items():
        floor = 0.02 if kind[1] == "other" else 0.2
        weights = [floor + min(losses.get(pair, pair.expected), 0.7) for pair in kinds[kind]]
        drawn += rng.choices(kinds[kind], weights, k=round(share * ROUND_PAIRS))
    return drawn


def batches(rows: list[tuple[Pair, list[int]]], rng: random.Random) -> list[list[tuple[Pair, list[int]]]]:
    out: list[list[tuple[Pair, list[int]]]] = [[]]
    for row in sorted(rows, key=lambda row: len(row[1]) + 2 * rng.random()):
        if (len(out[-1]) + 1) * len(row[1]) > STEP_TOKENS:
            out.append([])
        out[-1].append(row)
    rng.shuffle(out)
    return out


def arguments() -> argparse.Namespace:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("out", help="the adapter to write; OUT.pt is its checkpoint, from which a run goes on if it exists")
    p.add_argument("--lens", required=True, help="the file that lens.py wrote")
    p.add_argument("--start", help="an adapter to train further")
    p.add_argument("--vectors", type=Path, default=Path("vectors.pt"))
    p.add_argument("--minutes", type=float, default=40)
    p.add_argument("--rate", type=float, default=8e-4, help="the learning rate after warm-up")
    p.add_argument("--final-rate", type=float, default=5e-5)
    p.add_argument("--seed", type=int, default=1)
    return p.parse_args()


def main() -> None:
    args = arguments()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    rng, corpus, net, words = random.Random(args.seed), Corpus(), Relevance(), tokenizer()
    lens = {name: tensor.float() for name, tensor in load_file(args.lens).items()}
    kinds = pairs_by_kind([r for r in corpus.requests if not r.held_out], Vectors(corpus, args.vectors), lens)
    if args.start:
        net.load_state_dict(load_file(args.start), strict=False)
    optimizer = torch.optim.AdamW([p for p in net.parameters() if p.requires_grad], betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    average, step = {name: tensor.clone() for name, tensor in net.trained().items()}, 0
    losses: dict[Pair, float] = {}
    checkpoint = Path(args.out + ".pt")
    if checkpoint.exists():
        weights, moments, average, step, known = torch.load(checkpoint)
        losses = {Pair(*pair): loss for pair, loss in known}
        net.load_state_dict(weights, strict=False)
        optimizer.load_state_dict(moments)
    started = time.monotonic()
    while (progress := (time.monotonic() - started) / 60 / args.minutes) < 1:
        seen: list[float] = []
        for rows in batches([(pair, words.encode(*vary(pair, rng)).ids) for pair in draw(kinds, losses, rng)], rng):
            step += 1
            optimizer.param_groups[0]["lr"] = (args.rate + (args.final_rate - args.rate) * progress) * min(step / 20, 1)
            targets = torch.tensor([float(pair.target) for pair, _ in rows])
            loss = F.binary_cross_entropy_with_logits(net([ids for _, ids in rows]), targets, reduction="none")
            chosen = (loss > EASY) | (torch.rand(len(rows)) < 0.1)
            optimizer.zero_grad()
            ((loss * chosen).sum() / 32).backward()
            torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
            optimizer.step()
            for name, tensor in net.trained().items():
                average[name].lerp_(tensor, max(1 / AVERAGE_STEPS, 5 / (step + 4)))
            losses.update(zip((pair for pair, _ in rows), loss.tolist()))
            seen += loss.tolist()
        print(f"step {step} loss {sum(seen) / len(seen):.3f} cpu {time.process_time():.0f}s", flush=True)
        known = [(tuple(pair), loss) for pair, loss in losses.items()]
        torch.save((net.trained(), optimizer.state_dict(), average, step, known), args.out + ".tmp")
        Path(args.out + ".tmp").replace(checkpoint)
        export({name: tensor for name, tensor in average.items() if name != "offset"}, args.out)


if __name__ == "__main__":
    main()
