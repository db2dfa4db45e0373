"""Writes the held-out scopes and requests for engine/internal/relevance/fit, in the format of `memstone bench recall`."""

import argparse
import json
import random
from collections.abc import Iterator, Mapping
from pathlib import Path

from corpus import HERE, Advice, Corpus, sections
from streams import Stream

Row = Mapping[str, object]
PREFERENCES = 20  # in a scope
MIXED_IN = ("bank", "office", "выписка", "student", "marathon")  # scopes of ../ranking/sets


def standing(stream: Stream) -> list[str]:
    """The lines that a faultless judge would leave current."""
    kept: list[str] = []
    for thread in stream.threads:
        ended = {i for line in thread for sign, i, span in line.labels if sign in (">", ">>") and not span}
        kept += [line.text for i, line in enumerate(thread) if i not in ended and all(sign != "=" for sign, _, _ in line.labels)]
    return kept


def stream_rows(corpus: Corpus, name: str) -> Iterator[Row]:
    ids = {text: f"fact-{n}" for n, text in enumerate(standing(corpus.streams[name]))}
    yield from ({"scope": name, "id": n, "text": text, "kind": "fact"} for text, n in ids.items())
    for r in corpus.requests:
        if r.stream == name and (bearing := [ids[text] for text in r.bearing if text in ids]):
            near = [ids[text] for text in r.near if text in ids]
            yield {"scope": name, "query": r.text, "category": r.kind, "relevant": bearing, "outdated": near}


def mixed_rows(corpus: Corpus) -> Iterator[Row]:
    """Scopes of a held-out stream beside one of the ranking's scopes, with the questions of both."""
    folder = HERE.resolve().parent / "ranking/sets"
    rows = [json.loads(line) for name in ("tables", "vaults", "chats") for line in (folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]
    for scope, name in zip(MIXED_IN, sorted(corpus.held_out)[::2]):
        for row in rows:
            if row["scope"] == scope:
                place = {"ingest": str(folder / row["ingest"])} if "ingest" in row else {}
                yield {**row, **place, "scope": name}
        yield from stream_rows(corpus, name)


def unstored_lines(corpus: Corpus) -> Iterator[str]:
    """A held-out stream's name and, after a tab, a question that it has no answer to."""
    rng = random.Random(1)
    details = [text for detail in corpus.details if detail.held_out for text in detail.asked]
    for name in sorted(corpus.held_out):
        own = [r.text for r in corpus.requests if r.stream == name and r.kind == "nothing"]
        yield from (f"{name}\t{text}" for text in own + rng.sample(details, 8))


def advice_rows(corpus: Corpus) -> Iterator[Row]:
    """Scopes of preferences on different topics. Each preference is asked about in two of them."""
    rng = random.Random(1)
    held_out = [a for a in corpus.advice if a.held_out]
    waiting = held_out * 2
    while waiting:
        by_topic: dict[str, Advice] = {}
        for a in rng.sample(waiting, len(waiting)) + rng.sample(held_out, len(held_out)):
            by_topic.setdefault(a.topic, a)
        name = f"advice-{len(waiting)}"
        for n, a in enumerate(list(by_topic.values())[:PREFERENCES]):
            yield {"scope": name, "id": str(n), "text": a.memory, "kind": "fact"}
            if a in waiting:
                waiting.remove(a)
                yield from ({"scope": name, "query": text, "relevant": [str(n)]} for text in a.asked)


def preference_rows() -> Iterator[Row]:
    for (name,), body in sections(HERE / "preferences.txt"):
        pairs = [row.split(" | ") for row in body]
        yield from ({"scope": name, "id": str(n), "text": text, "kind": "fact"} for n, (text, _) in enumerate(pairs))
        yield from ({"scope": name, "query": text, "relevant": [str(n)]} for n, (_, text) in enumerate(pairs))


def preference_streams() -> Iterator[Row]:
    """The same scopes for `memstone bench facts`, which judges each write and packs whole contexts."""
    for (name,), body in sections(HERE / "preferences.txt"):
        pairs = list(enumerate((row.split(" | ") for row in body), 1))
        yield from ({"stream": name, "n": n, "at": f"2025-03-{n:02}", "text": text} for n, (text, _) in pairs)
        yield from ({"stream": name, "query": text, "type": "preference", "needs": [n]} for n, (_, text) in pairs)


def main() -> None:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("folder", type=Path)
    folder: Path = p.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    corpus = Corpus()
    streams = (row for name in sorted(corpus.held_out) for row in stream_rows(corpus, name))
    sets: dict[str, Iterator[Row]] = {"streams": streams, "advice": advice_rows(corpus), "mixed": mixed_rows(corpus)}
    sets |= {"preferences": preference_rows(), "preference-streams": preference_streams()}
    for name, rows in sets.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    idle = [r.text for r in corpus.requests if r.kind == "nothing" and r.held_out and not r.stream]
    random.Random(1).shuffle(idle)
    (folder / "unstored.txt").write_text("\n".join(unstored_lines(corpus)), encoding="utf-8")
    (folder / "idle.txt").write_text("\n".join(idle), encoding="utf-8")


if __name__ == "__main__":
    main()
