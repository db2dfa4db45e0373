"""Reads this folder's data as requests, each with the memories that bear on it and those that do not."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from streams import Line, Stream, read_streams

HERE = Path(__file__).parent
HELD_OUT = 6  # one stream, idle request or line of advice in this many is kept for calibration


@dataclass
class Request:
    text: str
    kind: str  # direct, implicit, topic, advice, detail, answer, remark or nothing
    bearing: list[str]
    others: list[str]
    near: list[str] = field(default_factory=list)  # on the same matter, but not what was asked
    stream: str = ""
    held_out: bool = False


@dataclass
class Advice:
    """A memory with the requests that it bears on."""

    topic: str
    group: str
    memory: str
    asked: list[str]
    held_out: bool


def rows(path: Path) -> list[str]:
    return [row for row in path.read_text(encoding="utf-8").splitlines() if row.strip() and not row.startswith("#")]


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def sections(path: Path) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each `=` line, and the lines under it."""
    for section in re.split(r"(?m)^= ", "\n".join(rows(path)))[1:]:
        title, *body = section.splitlines()
        yield title.split(), body


def read_advice(path: Path) -> list[Advice]:
    cells = [(topic, group, *row.split(" | ")) for (topic, group), body in sections(path) for row in body]
    return [Advice(topic, group, memory, items(asked), n % HELD_OUT == 1) for n, (topic, group, memory, asked) in enumerate(cells)]


def texts(stream: Stream) -> list[str]:
    return [line.text for thread in stream.threads for line in thread]


def followed(thread: list[Line], named: set[int]) -> set[int]:
    """The named lines, and those that repeat or wholly end one of them."""
    named = set(named)
    for j, line in enumerate(thread):
        if any(i in named and sign != "?" and not span for sign, i, span in line.labels):
            named.add(j)
    return named


def resolve(stream: Stream, names: str) -> tuple[list[str], list[str]]:
    """The lines that `2.1,3 4` names, and the other lines of their threads."""
    chosen: dict[int, set[int]] = {}
    for name in names.split():
        number, _, lines = name.partition(".")
        size = len(stream.threads[int(number) - 1])
        chosen.setdefault(int(number) - 1, set()).update([int(n) - 1 for n in lines.split(",")] if lines else range(size))
    named: list[str] = []
    near: list[str] = []
    for index, numbers in chosen.items():
        thread = stream.threads[index]
        numbers = followed(thread, numbers)
        for j, line in enumerate(thread):
            (named if j in numbers else near).append(line.text)
    return named, near


class Corpus:
    def __init__(self) -> None:
        self.streams = {stream.name: stream for stream in read_streams(HERE.parent / "judge/streams")}
        self.requests: list[Request] = []
        self.core: dict[str, list[str]] = {}  # by stream
        self.held_out: set[str] = set()
        self.idle = [text for row in rows(HERE / "nothing.txt") for text in items(row)]
        self.advice = read_advice(HERE / "advice.txt")
        self.details = read_advice(HERE / "details.txt")
        self.read_requests()
        self.read_topics()
        self.add_details()
        self.read_answers()
        self.add_idle()
        self.add_remarks()

    def read_requests(self) -> None:
        for path in sorted((HERE / "requests").glob("*.txt")):
            for n, ((name,), body) in enumerate(sections(path)):
                stream = self.streams[name]
                if n % HELD_OUT == 1:
                    self.held_out.add(name)
                for row in body:
                    if row.startswith("core "):
                        self.core[name] = resolve(stream, row.removeprefix("core "))[0]
                        continue
                    if row.startswith("none |"):
                        idle = items(row.removeprefix("none |"))
                        self.requests += [Request(text, "nothing", [], texts(stream), [], name, name in self.held_out) for text in idle]
                        continue
                    names, direct, implicit = row.split("|")
                    named, near = resolve(stream, names)
                    others = [text for text in texts(stream) if text not in named + near]
                    for kind, cell in ("direct", direct), ("implicit", implicit):
                        self.requests += [Request(text, kind, named, others, near, name, name in self.held_out) for text in items(cell)]

    def read_topics(self) -> None:
        topics = [(topic, group, items(facts[1:]), items(asked[1:])) for (topic, group), (facts, asked) in sections(HERE / "topics.txt")]
        known = [(topic, group, fact) for topic, group, facts, _ in topics for fact in facts]
        known += [(a.topic, a.group, a.memory) for a in self.advice if not a.held_out]
        self.preferences = [fact for _, _, fact in known]
        strangers = {group: [fact for _, other, fact in known if other != group] for _, group, _ in known}
        for _, group, facts, asked in topics:
            self.requests += [Request(text, "topic", facts, strangers[group]) for text in asked]
        for a in self.advice:
            near = [fact for topic, group, fact in known if group == a.group and topic != a.topic]
            self.requests += [Request(text, "advice", [a.memory], strangers[a.group], near, held_out=a.held_out) for text in a.asked]

    def add_details(self) -> None:
        """Most scopes cannot answer a question about a detail, and must not seem to."""
        rng = random.Random(1)
        trained = sorted(self.streams.keys() - self.held_out)
        for detail in self.details:
            others = [d.memory for d in self.details if d is not detail and not d.held_out]
            others += [line for name in rng.sample(trained, 3) for line in texts(self.streams[name])]
            self.requests += [Request(text, "detail", [detail.memory], others, held_out=detail.held_out) for text in detail.asked]

    def read_answers(self) -> None:
        for _, body in sections(HERE / "answers.txt"):
            cells = [row.removeprefix("- ").partition(" | ") for row in body]
            for memory, _, asked in cells:
                others = [other for other, _, _ in cells if other != memory]
                self.requests += [Request(text, "answer", [memory], others) for text in items(asked)]

    def add_idle(self) -> None:
        """Each idle request meets enough facts for some to be on its very subject."""
        rng = random.Random(1)
        trained = sorted(self.streams.keys() - self.held_out)
        for n, text in enumerate(self.idle):
            others = [line for name in rng.sample(trained, 6) for line in texts(self.streams[name])]
            self.requests.append(Request(text, "nothing", [], others + rng.sample(self.preferences, 200), held_out=n % HELD_OUT == 1))

    def add_remarks(self) -> None:
        """A request may be a remark in a chat. The start of its thread bears on it."""
        for name, stream in self.streams.items():
            if name in self.held_out:
                continue
            for thread in stream.threads:
                others = [line.text for other in stream.threads if other is not thread for line in other]
                self.requests += [Request(line.text, "remark", [thread[0].text], others) for line in thread[1:] if line.nature in "ep"]
