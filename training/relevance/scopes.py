"""Writes the held-out scopes and requests for engine/internal/relevance/fit, in the format of `memstone bench recall`."""

import argparse
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from corpus import HERE, Corpus, sections
from streams import Stream

Row = Mapping[str, object]


def standing(stream: Stream) -> list[str]:
    """The lines that a faultless judge would leave current."""
    kept: list[str] = []
    for thread in stream.threads:
        ended = {i for line in thread for sign, i, span in line.labels if sign in (">", ">>") and not span}
        kept += [line.text for i, line in enumerate(thread) if i not in ended and all(sign != "=" for sign, _, _ in line.labels)]
    return kept


def stream_rows(corpus: Corpus) -> Iterator[Row]:
    for name in sorted(corpus.held_out):
        ids = {text: str(n) for n, text in enumerate(standing(corpus.streams[name]))}
        yield from ({"scope": name, "id": n, "text": text, "kind": "fact"} for text, n in ids.items())
        for r in corpus.requests:
            if r.stream == name and (bearing := [ids[text] for text in r.bearing if text in ids]):
                near = [ids[text] for text in r.near if text in ids]
                yield {"scope": name, "query": r.text, "category": r.kind, "relevant": bearing, "outdated": near}


def preference_rows() -> Iterator[Row]:
    for (name,), body in sections(HERE / "preferences.txt"):
        pairs = [row.split(" | ") for row in body]
        yield from ({"scope": name, "id": str(n), "text": text, "kind": "fact"} for n, (text, _) in enumerate(pairs))
        yield from ({"scope": name, "query": text, "relevant": [str(n)]} for n, (_, text) in enumerate(pairs))


def main() -> None:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("folder", type=Path)
    folder: Path = p.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    corpus = Corpus()
    for name, rows in ("streams", stream_rows(corpus)), ("preferences", preference_rows()):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    idle = dict.fromkeys(r.text for r in corpus.requests if r.kind == "nothing" and r.held_out)
    (folder / "idle.txt").write_text("\n".join(idle), encoding="utf-8")


if __name__ == "__main__":
    main()
