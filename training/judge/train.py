"""Trains the judge's adapter on one CPU thread. README.md gives the commands."""

import argparse
import os
import random
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import torch
import torch.nn.functional as F

import data
import model

BATCH, ROUND = 24, 40  # pairs in a step; steps whose pairs are drawn and sorted by length together
KIND_ROW = {kind: row for row, kinds in enumerate(model.KINDS) for kind in kinds.split()}
LABEL_WEIGHT = {"K": 1.0, "D": 1.0, "S": 1.25, "N": 1.0}


def roughen(text, rng):
    """Users leave out full stops and capitals; neither may decide anything."""
    roll = rng.random()
    if roll < 0.25:
        text = text.rstrip(".")
    return text.lower() if roll < 0.02 else text


def draw_round(sources, losses, banned, tokenizer, rng):
    """Batches of (ids, pair, source). A source that the model already gets right is drawn less often."""
    weights = [s.weight * (0.12 + min(losses.get(s.name, 1.0), 1.0)) for s in sources]
    rows = []
    while len(rows) < BATCH * ROUND:
        for source in rng.choices(sources, weights, k=BATCH * ROUND - len(rows)):
            pair = source.draw(rng)
            if pair and pair.old != pair.new and not {data.fold(pair.old), data.fold(pair.new)} & banned:
                rows.append((tokenizer.encode(roughen(pair.old, rng), roughen(pair.new, rng)).ids, pair, source))
    rows.sort(key=lambda row: len(row[0]) + 3 * rng.random())
    batches = [rows[i : i + BATCH] for i in range(0, len(rows), BATCH)]
    rng.shuffle(batches)
    return batches


def target(pair):
    if pair.kind == "multi-claim" and pair.label == "K":
        return [0.8, 0.0, 0.2]  # part of the old fact may be stale: never retired, but worth a conflict
    return [0.98 if label == pair.label else 0.01 for label in model.LABELS]


def pair_losses(logits, pairs):
    """The loss to descend, and each pair's own on its label."""
    targets = torch.tensor([target(p) for p in pairs])
    label = F.kl_div(logits[:, :3].log_softmax(1), targets, reduction="none").sum(1)
    # N says only that the facts are no duplicates.
    distinct = logits[:, :3].logsumexp(1) - logits[:, [0, 2]].logsumexp(1)
    label = torch.where(torch.tensor([p.label == "N" for p in pairs]), distinct, label)
    kind = F.cross_entropy(logits[:, 3:], torch.tensor([-100 if p.label == "N" else KIND_ROW.get(p.kind, -100) for p in pairs]))
    weights = torch.tensor([LABEL_WEIGHT[p.label] for p in pairs])
    return (label * weights).mean() + 0.4 * kind, label.tolist()


def arguments():
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("out", help="the adapter to write; OUT.pt is its checkpoint")
    p.add_argument("--steps", type=int, default=3000)
    p.add_argument("--rate", type=float, default=1.2e-3, help="the learning rate after warm-up")
    p.add_argument("--final-rate", type=float, default=0.0)
    p.add_argument("--resume", help="a checkpoint to go on from")
    p.add_argument("--start", help="an adapter to start from, such as the shipped one")
    p.add_argument("--freeze", type=int, default=0, help="how many of the first layers to leave as they are")
    p.add_argument("--seed", type=int, default=1)
    return p.parse_args()


def main():
    args = arguments()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    rng, net, tokenizer = random.Random(args.seed), model.Judge(), model.tokenizer()
    optimizer = torch.optim.AdamW(net.parameters(), betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    sources, banned, losses, step = data.sources(), data.held_out(), {}, 0
    if args.start:
        net.adopt(args.start)
    if args.resume:
        weights, moments, losses = torch.load(args.resume)
        net.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    net.freeze(args.freeze)
    while step < args.steps:
        seen = []
        for batch in draw_round(sources, losses, banned, tokenizer, rng):
            step += 1
            rate = args.rate + (args.final_rate - args.rate) * min(step / args.steps, 1)
            optimizer.param_groups[0]["lr"] = rate * (1 if args.resume else min(step / 30, 1))
            loss, each = pair_losses(net([row[0] for row in batch]), [row[1] for row in batch])
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
            optimizer.step()
            for (_, _, source), value in zip(batch, each):
                losses[source.name] = 0.4 * losses.get(source.name, 0.6) + 0.6 * value
            seen += each
        print(f"step {step} loss {sum(seen) / len(seen):.3f} cpu {time.process_time():.0f}s", flush=True)
        torch.save((net.state_dict(), optimizer.state_dict(), losses), args.out + ".tmp")
        os.replace(args.out + ".tmp", args.out + ".pt")
        net.export(args.out)


if __name__ == "__main__":
    main()
