"""Chooses what to train on next: a fixed mix of kinds, and within each kind what the model still gets wrong."""

import json
import random
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import data
from frames import read_lists
from model import COMPATIBLE, EXCLUSIVE, PARTLY, SAME, Embedder
from streams import Example, Line, Stream, across, read_file, within

# The share of each kind among the pairs that are read.
MIX = {"ends": 0.22, "repeats": 0.06, "thread": 0.2, "strangers": 0.27, "joined": 0.05, "notes": 0.04, "described": 0.02, "blocks": 0.14}
NATURE_WEIGHTS = {"r": 1.7, "s": 1.0, "e": 1.2, "p": 3.0}
BLOCK_RELATIONS = {"K": (COMPATIBLE,), "D": (SAME,), "S": (EXCLUSIVE,), "N": (COMPATIBLE, EXCLUSIVE, PARTLY)}


@dataclass(frozen=True)
class Source:
    key: Hashable  # under which its last loss is kept
    weight: float
    expected: float  # its loss until it has been read
    draw: Callable[[random.Random], Example | None]


def fixed(example: Example) -> Source:
    return Source((example.old, example.new), 1.0, example.expected, lambda _: example)


def from_block(source: data.Source, rng: random.Random) -> Example | None:
    pair = source.draw(rng)
    if not pair:
        return None
    if pair.kind == "multi-claim" and pair.label == "K":
        return Example(pair.old, pair.new, (PARTLY,))
    return Example(pair.old, pair.new, BLOCK_RELATIONS[pair.label], related=True if pair.label in "DS" else None)


def described(frames: list[Source], roles: dict[str, list[str]], rng: random.Random) -> Example | None:
    """A frame about someone whom the older fact also introduces. Who they are outlives what is said of them."""
    for _ in range(100):
        example = rng.choice(frames).draw(rng)
        if not example or example.relations not in ((EXCLUSIVE,), (COMPATIBLE,)):
            continue
        name, _, said = example.old.partition(" ")
        if name not in roles or not said[:1].islower() or (example.relations == (COMPATIBLE,) and rng.random() < 0.6):
            continue
        old = f"{rng.choice(roles[name])} {example.old}"
        if example.relations == (COMPATIBLE,):
            return replace(example, old=old)
        return replace(example, old=old, relations=(PARTLY,), stale=((len(old) - len(said), len(old)),))
    return None


def roles_by_name() -> dict[str, list[str]]:
    lists = read_lists(Path(__file__).with_name("lists.txt"))
    roles = {name: [f"{owner} {kin}" for owner in ("My", "Our", "User's") for kin in lists[sex + "kin"]] for sex in ("she", "he") for name in lists[sex]}
    for sex, owners in ("она", ("Моя", "Наша")), ("он", ("Мой", "Наш")):
        forms = [entry.split("/")[0] for entry in lists[sex]]
        roles |= {name: [f"{owner} {kin}" for owner in owners for kin in forms if kin.islower()] for name in forms if name.istitle()}
    return roles


def dated(line: Line, rng: random.Random) -> Example:
    """A line for its nature. An event is no passing state for having happened today."""
    text = line.text
    if line.nature == "e" and len(text) < 70 and rng.random() < 0.25 and not re.search(r"(?i)day|week|night|morning|дн|вчера|недел|утр|вечер", text):
        text = text.rstrip(".!") + (" сегодня" if re.search("[а-я]", text) else " today")
    return Example(text, "", natures=(line.nature, ""))


def join(first: str, second: str, rng: random.Random) -> tuple[str, int]:
    """Two facts as one, and where the second starts."""
    russian = bool(re.search("[а-я]", second))
    link = rng.choice([". ", "; ", ", ", *([", а ", " и "] if russian else [" and ", ", and "])])
    if link != ". " and re.match(r"(?:My|The|We|Our|User|A|Я|У|Мы|Мо[йяи]|Наш\w*|В|На|По)\b", second):
        second = second[0].lower() + second[1:]
    head = first.rstrip(".!") + link
    return head + second, len(head)


def joined(example: Example, others: list[Line], rng: random.Random) -> Example | None:
    """The example with a standing fact of another thread added to one side, as a claim of its own."""
    extra = rng.choice(others).text
    if len(extra) + len(example.old) > 170:
        return None
    unknown = replace(example, natures=("", ""))
    if example.relations == (SAME,):
        # Saying more is no duplicate, since the extra claim would be lost.
        return replace(unknown, new=join(example.new, extra, rng)[0], relations=(COMPATIBLE,))
    if rng.random() < 0.2:
        first, second = rng.sample([example.new, extra], 2)
        return replace(unknown, new=join(first, second, rng)[0])
    if rng.random() < 0.25 and (third := rng.choice(others).text) != extra:
        extra = join(extra, third, rng)[0]
    if rng.random() < 0.5:
        old, shift = join(example.old, extra, rng)[0], 0
    else:
        old, shift = join(extra, example.old, rng)
    stale = tuple((start + shift, end + shift) for start, end in example.stale)
    return replace(unknown, old=old, stale=stale, relations=(PARTLY,) if stale else example.relations)


def note(change: Line, others: list[Line], rng: random.Random) -> Example:
    """A change beside a note of several claims that it does not touch. Without these, any long fact looks partly replaced."""
    text, *more = (line.text for line in rng.sample(others, min(len(others), rng.choice([2, 2, 3]))))
    for claim in more:
        text = join(text, claim, rng)[0]
    return Example(text, change.text, (COMPATIBLE,), related=False)


def fold(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def evaluation_facts() -> set[str]:
    """Every fact of the evaluation pairs. A training pair that has one is dropped."""
    paths = [path for path in (Path(__file__).parent / "../../benchmarks/facts").rglob("*.jsonl") if "streams" not in path.name]
    rows = [json.loads(row) for path in paths for row in path.read_text(encoding="utf-8").splitlines()]
    return {fold(row[side]) for row in rows for side in ("old", "new") if side in row}


class Examples:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.embedder = Embedder()
        self.banned = evaluation_facts()
        self.losses: dict[Hashable, float] = {}
        self.blocks = [Source(s.name, s.weight, 0.15, partial(from_block, s)) for s in data.sources()]
        frames = [source for source in self.blocks if str(source.key).startswith("@ ")]
        self.described = Source("described", 1.0, 1.0, partial(described, frames, roles_by_name()))
        self.kinds: dict[str, list[Source]] = {kind: [] for kind in MIX} | {"blocks": self.blocks, "described": [self.described]}
        self.facts: list[Source] = []
        self.loaded: set[Path] = set()

    def load(self) -> None:
        """Reads the files that are new, so that the streams can grow during a run."""
        for path in sorted(set(self.folder.glob("*.txt")) - self.loaded):
            self.loaded.add(path)
            for stream in read_file(path):
                self.add(stream)

    def add(self, stream: Stream) -> None:
        self.kinds["strangers"] += map(fixed, across(stream, self.embedder))
        for thread in stream.threads:
            self.facts += [Source((line.text, ""), NATURE_WEIGHTS[line.nature], 0.8, partial(dated, line)) for line in thread]
            others = [line for other in stream.threads if other is not thread for line in other[:1] if line.nature in "rs"]
            changes = [line for line in thread if others and line.announces_change()]
            self.kinds["notes"] += [Source(("note", "", line.text), 1.0, 0.5, partial(note, line, others)) for line in changes]
            for example in within(thread):
                kind = {COMPATIBLE: "thread", SAME: "repeats"}.get(example.relations[0], "ends")
                self.kinds[kind].append(fixed(example))
                if others and not example.doubtful:
                    weight = 1.0 if kind == "ends" else 0.3
                    self.kinds["joined"].append(Source(("joined", example.old, example.new), weight, 0.5, partial(joined, example, others)))

    def pick(self, sources: list[Source], count: int, floor: float, rng: random.Random) -> list[tuple[Hashable, Example]]:
        weights = [s.weight * (floor + min(self.losses.get(s.key, s.expected), 1.0)) for s in sources]
        drawn = [(s.key, s.draw(rng)) for s in rng.choices(sources, weights, k=count)]
        return [(key, e) for key, e in drawn if e and e.old != e.new and not {fold(e.old), fold(e.new)} & self.banned]

    def pairs(self, count: int, rng: random.Random) -> list[tuple[Hashable, Example]]:
        # Strangers are so many that one which is already read rightly is hardly worth another look.
        floors = {"strangers": 0.002, "blocks": 0.08, "thread": 0.06, "ends": 0.15}
        return [row for kind, share in MIX.items() for row in self.pick(self.kinds[kind], round(count * share), floors.get(kind, 0.15), rng)]

    def singles(self, count: int, rng: random.Random) -> list[tuple[Hashable, Example]]:
        return self.pick(self.facts, count, 0.3, rng)
