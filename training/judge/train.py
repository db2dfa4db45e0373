"""Trains the judge's adapter on one CPU thread. README.md gives the commands."""

import argparse
import os
import random
import re
import time
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

import model
from examples import Examples
from streams import Example

STEP_TOKENS = 1500  # read in one step
ROUND_PAIRS, ROUND_SINGLES = 4000, 300  # drawn and sorted by length together
EASY = 0.06  # an example with a lower loss mostly gets no backward pass
UNKNOWABLE = 0.15  # the share of implied updates that the model is not expected to see
AVERAGE_STEPS = 300  # the exported weights are a moving average over about this many steps


class Row(NamedTuple):
    key: Hashable
    example: Example
    ids: list[int]
    stale: list[int]  # for each token of a fact that is partly replaced, 1 or 0; for any other, -1


def roughen(text: str, rng: random.Random) -> str:
    """Users leave out full stops and capitals, or add them; neither may decide anything."""
    roll = rng.random()
    if roll < 0.3:
        text = text.rstrip(".")
    elif roll > 0.7 and text[-1:].isalnum():
        text += "."
    return text.lower() if rng.random() < 0.03 else text


def encode(key: Hashable, example: Example, tokenizer: Tokenizer, rng: random.Random) -> Row:
    old = roughen(example.old, rng)
    tokens = tokenizer.encode(old, roughen(example.new, rng) or None)
    stale = [-1] * len(tokens.ids)
    # The engine marks whole words, so every token of a word has the word's label.
    words = [word.span() for word in re.finditer(r"\S+", old) if any(start < word.end() and word.start() < end for start, end in example.stale)]
    for i, (_, end) in enumerate(tokens.offsets):
        if words and example.relations == (model.PARTLY,) and tokens.sequence_ids[i] == 0:
            stale[i] = int(any(first < end <= last for first, last in words))
    return Row(key, example, tokens.ids, stale)


def batches(rows: list[Row], rng: random.Random) -> list[list[Row]]:
    out: list[list[Row]] = [[]]
    for row in sorted(rows, key=lambda row: len(row.ids) + 2 * rng.random()):
        if (len(out[-1]) + 1) * len(row.ids) > STEP_TOKENS:
            out.append([])
        out[-1].append(row)
    return out


def relation_losses(logits: Tensor, examples: list[Example]) -> Tensor:
    logs = logits.log_softmax(1)
    allowed = torch.tensor([[not e.relations or row in e.relations for row in range(4)] for e in examples])
    sure = -logs.masked_fill(~allowed, -1e4).logsumexp(1)
    # Some updates take knowledge that so small a model cannot have. Pressed to find those, it learns to guess, and loses true facts.
    forgiving = -torch.log(UNKNOWABLE + (1 - UNKNOWABLE) * (-sure).exp())
    sure = torch.where(torch.tensor([e.implied for e in examples]), forgiving, sure)
    even = (sure - logs[:, model.COMPATIBLE]) / 2 - 0.693
    return torch.where(torch.tensor([e.doubtful for e in examples]), even, sure)


def losses(logits: model.Logits, rows: list[Row]) -> tuple[Tensor, Tensor]:
    """Each row's loss on what it is there to teach, and on what it teaches in passing."""
    examples = [row.example for row in rows]
    stale = model.padded([row.stale for row in rows], -1)
    by_token = F.binary_cross_entropy_with_logits(logits.stale, stale.clamp(min=0).float(), reduction="none")
    spans = (by_token * (stale >= 0)).sum(1) / (stale >= 0).sum(1).clamp(min=1)
    related = F.binary_cross_entropy_with_logits(logits.related, torch.tensor([float(bool(e.related)) for e in examples]), reduction="none")
    related = related * torch.tensor([e.related is not None for e in examples])
    wanted = torch.tensor([[model.NATURES.index(nature) if nature else -100 for nature in e.natures] for e in examples])
    natures = F.cross_entropy(logits.natures.transpose(1, 2), wanted, reduction="none").sum(1)
    single = torch.tensor([not e.new for e in examples])
    main = torch.where(single, 0.4 * natures, relation_losses(logits.relation, examples) + 1.5 * spans)
    return main, 0.25 * related + 0.08 * natures


def arguments() -> argparse.Namespace:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("out", help="the adapter to write; OUT.pt is its checkpoint, from which a run goes on if it exists")
    p.add_argument("--start", help="an adapter to start from, such as the shipped one")
    p.add_argument("--minutes", type=float, default=100)
    p.add_argument("--rate", type=float, default=8e-4, help="the learning rate after warm-up")
    p.add_argument("--final-rate", type=float, default=5e-5)
    p.add_argument("--freeze", type=int, default=3, help="how many of the first layers to leave as they are")
    p.add_argument("--streams", type=Path, default=Path(__file__).parent / "streams")
    p.add_argument("--seed", type=int, default=1)
    return p.parse_args()


def main() -> None:
    args = arguments()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    rng, net, tokenizer, examples = random.Random(args.seed), model.Judge(), model.tokenizer(), Examples(args.streams)
    optimizer = torch.optim.AdamW(net.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    if args.start:
        net.adopt(args.start)
    average, step = {name: tensor.clone() for name, tensor in net.state_dict().items()}, 0
    checkpoint = Path(args.out + ".pt")
    if checkpoint.exists():
        weights, moments, average, step, examples.losses = torch.load(checkpoint)
        net.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    net.freeze(args.freeze)
    started = time.monotonic()
    while (progress := (time.monotonic() - started) / 60 / args.minutes) < 1:
        examples.load()
        work: list[list[Row]] = []
        for drawn in examples.pairs(ROUND_PAIRS, rng), examples.singles(ROUND_SINGLES, rng):
            work += batches([encode(key, example, tokenizer, rng) for key, example in drawn], rng)
        rng.shuffle(work)
        seen: list[float] = []
        for rows in work:
            step += 1
            optimizer.param_groups[0]["lr"] = (args.rate + (args.final_rate - args.rate) * progress) * min(step / 30, 1)
            main_loss, side_loss = losses(net([row.ids for row in rows]), rows)
            chosen = (main_loss > EASY) | (torch.rand(len(rows)) < 0.08)
            optimizer.zero_grad()
            (((main_loss + side_loss) * chosen).sum() / 32).backward()
            torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
            optimizer.step()
            for name, tensor in net.state_dict().items():
                average[name].lerp_(tensor, max(1 / AVERAGE_STEPS, 5 / (step + 4)))
            examples.losses.update(zip((row.key for row in rows), main_loss.tolist()))
            seen += main_loss.tolist()
        hard = sum(loss > EASY for loss in seen) / len(seen)
        print(f"step {step} loss {sum(seen) / len(seen):.3f} hard {hard:.2f} lines {len(examples.facts)} cpu {time.process_time():.0f}s", flush=True)
        torch.save((net.state_dict(), optimizer.state_dict(), average, step, examples.losses), args.out + ".tmp")
        os.replace(args.out + ".tmp", checkpoint)
        model.export(average, args.out)


if __name__ == "__main__":
    main()
