"""Reads streams/ and pairs its lines as the engine would meet them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from model import COMPATIBLE, EXCLUSIVE, PARTLY, SAME, Embedder

LINE = re.compile(r"(\d+) ([rsep])((?: (?:=|>>?|\?)\d+(?:\[.*?\])?)*) \| (.+)")
LABEL = re.compile(r"(=|>>?|\?)(\d+)(?:\[(.*?)\](?= [=>?]\d|$))?")
NEIGHBOURS = 10

Span = tuple[int, int]


@dataclass(frozen=True)
class Example:
    """A pair to learn from, or with no new text a single fact. What is None or empty is not known."""

    old: str
    new: str
    relations: tuple[int, ...] = ()  # any of these is right
    doubtful: bool = False  # compatible is as likely as those
    implied: bool = False  # an update with few words in common
    stale: tuple[Span, ...] = ()  # characters of old
    related: bool | None = None
    natures: tuple[str, str] = ("", "")
    expected: float = 0.8  # its loss until it has been read


@dataclass
class Line:
    text: str
    nature: str
    labels: list[tuple[str, int, str]]  # the sign, the index of an earlier line, and the span

    def announces_change(self) -> bool:
        return any(sign.startswith(">") for sign, _, _ in self.labels)


@dataclass
class Stream:
    name: str
    threads: list[list[Line]] = field(default_factory=list)


def read_streams(folder: Path) -> Iterator[Stream]:
    for path in sorted(folder.glob("*.txt")):
        yield from read_file(path)


def read_file(path: Path) -> Iterator[Stream]:
    parts = re.split(r"(?m)^= *(\S*).*\n", path.read_text(encoding="utf-8"))
    for name, chunk in zip(parts[1::2], parts[2::2]):
        stream = Stream(name)
        for row in chunk.splitlines():
            if not row.strip() or row.startswith("#"):
                continue
            found = LINE.fullmatch(row.strip())
            if not found:
                print(f"{path.name}: skipped {row!r}, which is not 'NUMBER NATURE LABELS | text'")
                continue
            if found[1] == "1":
                stream.threads.append([])
            thread = stream.threads[-1]
            labels = [(sign, int(n) - 1, span) for sign, n, span in LABEL.findall(found[3])]
            if int(found[1]) == len(thread) + 1 and all(n < len(thread) for _, n, _ in labels):
                thread.append(Line(found[4], found[2], labels))
        yield stream


def without(text: str, span: str) -> str:
    """The text as the engine shows it to the judge once the span is outdated."""
    before, _, after = text.partition(span)
    joiner = r"(?:[\s,;:—]|\b(?:and|but|и|а|но)\b)+"
    if after.strip(" ."):
        return (before + re.sub("^" + joiner, "", after)).strip()
    return re.sub(joiner + "$", "", before) + after.strip()


def judged(old: str, nature: str, new: Line, labels: list[tuple[str, str]]) -> Example | None:
    """The example for two lines of a thread, given the signs and spans that the newer has for the older."""
    example = Example(old, new.text, (COMPATIBLE,), related=True, natures=(nature, new.nature))
    signs, spans = {sign for sign, _ in labels}, [span for _, span in labels if span]
    if not labels:
        return example
    if "=" in signs:
        return replace(example, relations=(SAME,))
    if "?" in signs:
        return replace(example, relations=(EXCLUSIVE, PARTLY), doubtful=True)
    example = replace(example, implied=">>" in signs)
    if not spans:
        return replace(example, relations=(EXCLUSIVE,), stale=((0, len(old)),))
    if not all(span in old for span in spans):
        return None
    return replace(example, relations=(PARTLY,), stale=tuple((old.index(span), old.index(span) + len(span)) for span in spans))


def within(thread: list[Line]) -> Iterator[Example]:
    """Each line against what still holds of the earlier lines of its thread."""
    current: dict[int, str] = {}
    original: dict[int, int] = {}  # the line that a repeat repeats
    for j, new in enumerate(thread):
        named: dict[int, list[tuple[str, str]]] = {}
        for sign, i, span in new.labels:
            named.setdefault(original.get(i, i), []).append((sign, span))
        for i, text in list(current.items()):
            labels = named.get(original.get(i, i), [])
            whole = text == thread[i].text
            # A repeat of one claim, or of an amended line, is no sure duplicate of the line as it now reads.
            example = judged(text, thread[i].nature, new, labels)
            if example and (whole or example.relations != (SAME,)):
                yield example
                yield from turned(example, whole)
            for sign, span in labels:
                if sign in (">", ">>") and span and span in current.get(i, ""):
                    current[i] = without(current[i], span)
                elif sign != "=":
                    current.pop(i, None)
        for sign, i, _ in new.labels:
            if sign == "=":
                original[j] = original.get(i, i)
                yield from restated(thread, original[j], new)
        current[j] = new.text


def turned(example: Example, whole: bool) -> Iterator[Example]:
    """A duplicate is one in either order."""
    if whole and example.relations == (SAME,):
        yield replace(example, old=example.new, new=example.old, natures=(example.natures[1], example.natures[0]))


def restated(thread: list[Line], change: int, repeat: Line) -> Iterator[Example]:
    """The repeat of a change ends what the change plainly ended."""
    for sign, i, span in thread[change].labels:
        if sign == ">" and (example := judged(thread[i].text, thread[i].nature, repeat, [(sign, span)])):
            yield example


def across(stream: Stream, embedder: Embedder) -> Iterator[Example]:
    """Each line against its nearest lines in the stream's other threads."""
    lines = [(n, line) for n, thread in enumerate(stream.threads) for line in thread]
    if not lines:
        return
    vectors = embedder.embed([line.text for _, line in lines])
    for (n, new), order in zip(lines, (vectors @ vectors.T).argsort(1, descending=True).tolist()):
        others = [lines[i][1] for i in order if lines[i][0] != n]
        for rank, old in enumerate(others[:NEIGHBOURS]):
            # A model goes wrong where a change is told beside a near fact that could change.
            expected = (0.5 if new.announces_change() else 0.15) * (1 if old.nature in "rs" else 0.3) / (rank + 1)
            yield Example(old.text, new.text, (COMPATIBLE,), related=False, natures=(old.nature, new.nature), expected=expected)
