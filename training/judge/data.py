"""Reads pairs/ and frames/ into sources: functions that each draw one kind of training pair."""

import random
import re
from collections import namedtuple
from pathlib import Path

from frames import Draw, read_lists

HERE = Path(__file__).parent
Line = namedtuple("Line", "label kind text")
Pair = namedtuple("Pair", "old new label kind")
Block = namedtuple("Block", "file old lines")
# weight is how often it is drawn beside the others; draw takes a random.Random and gives a Pair.
Source = namedtuple("Source", "name block weight draw")

# Kinds whose label holds with the two facts in either order.
SYMMETRIC = {
    "value", "number", "flip", "paraphrase", "surface", "translation", "multivalued", "other-subject",
    "other-attribute", "qualified", "events", "other-id", "role-swap", "related",
}


SCARCE = {"flip", "negation", "qualified", "events", "adds-detail", "role-swap", "multivalued", "past-or-plan"}


def read_blocks(folder):
    for path in sorted((HERE / folder).glob("*.txt")):
        text = re.sub(r"(?m)^#.*\n", "", path.read_text(encoding="utf-8"))
        for chunk in re.split(r"\n\s*\n", text.strip()):
            old, *rest = chunk.splitlines()
            found = [re.fullmatch(r"([DSKN]) ([\w-]+) \| (.+)", line) for line in rest]
            if not all(found):
                raise ValueError(f"{path.name}: a line under {old!r} is not 'LABEL kind | fact'")
            yield Block(path.name, old, [Line(*m.groups()) for m in found])


def wordings(block):
    return [block.old] + [line.text for line in block.lines if line.label == "D"]


def line_pair(block, line, rng, draw):
    """The line against the old fact or one of its duplicates; "*" is the old fact with another value."""
    same = wordings(block)
    if line.kind == "related":
        same = same + [other.text for other in block.lines if other.kind == "related"]
    literal = line.kind in ("adds-detail", "multi-claim", "surface") or rng.random() < 0.55
    old = block.old if literal else rng.choice([text for text in same if text != line.text] or same)
    first = draw.fill(old)
    if line.text == "*":
        draw.redraw_value()
        second = draw.fill(old if rng.random() < 0.6 else rng.choice(same), again=True)
    else:
        second = draw.fill(line.text)
    if line.kind in SYMMETRIC and rng.random() < 0.5 and (line.label != "S" or line.text == "*" or alike(first, second)):
        first, second = second, first
    elif line.kind == "adds-detail" and rng.random() < 0.3:
        first, second = second, first  # saying less again never retires the fuller fact
    return Pair(first, second, line.label, line.kind)


def after_change(block, line, rng, draw):
    """A change is the older fact, and the first state comes back or a further change follows."""
    state = draw.fill(rng.choice([block.old, rng.choice(wordings(block))]))
    change = draw.fill(line.text)
    if "<v2" in line.text and rng.random() < 0.35:
        draw.chosen.pop(("v", "2"), None)
        state = draw.fill(line.text)
    return Pair(change, state, "S", line.kind)


def can_be_undone(line):
    """Whether the line states how things now are, and is not only an event that stays true."""
    if line.label != "S":
        return False
    return line.kind == "negation" or line.kind == "reworded" and "<v2" in line.text or bool(re.search("no longer|any ?more|больше не", line.text))


def alike(a, b):
    """Whether two facts differ by a value alone, with no word such as "now" that orders them."""
    x, y = a.split(), b.split()
    return len(x) == len(y) and sum(p != q for p, q in zip(x, y)) <= 2


def other_subject(block, rng, draw):
    """Whatever would repeat or replace the old fact, said of someone or something else."""
    old = rng.choice(wordings(block))
    first = draw.fill(old)
    new = rng.choice([line.text for line in block.lines if line.label != "K"] + [old])
    if new == "*":
        new = old
        draw.redraw_value()
    if not (has_subject(old) and has_subject(new)):
        return None
    draw.redraw_subject()
    return Pair(first, draw.fill(new, again=True), "K", "other-subject")


def has_subject(text):
    return "@" in text or "<*" in text


def two_blocks(block, peers, rng, draw):
    """Two attributes of one subject: apart, or joined in one fact."""
    peer = rng.choice(peers)
    changes = [line.text for line in block.lines if line.label == "S" and line.text != "*"]
    first, second = draw.fill(rng.choice(wordings(block))), draw.beside(peer)
    if value_slot(peer) == value_slot(block):  # perhaps the same attribute in other words
        return None
    if rng.random() < 0.6:
        return Pair(first, second.fill(rng.choice([peer.old] + [x.text for x in peer.lines if x.text != "*"])), "K", "other-attribute")
    extra = second.fill(peer.old)
    if not changes or rng.random() < 0.3:
        return Pair(first, draw.join(first, extra), "K", "adds-detail")
    change = draw.fill(rng.choice(changes))
    if rng.random() < 0.4:
        return Pair(first, draw.join(change, extra), "S", "reworded")
    return Pair(draw.join(first, extra), change, "K", "multi-claim")


def value_slot(block):
    return re.findall(r"<v(?::\d)?=([^>]*)>", block.old)


def sentence_pair(block, rng, _):
    """Two readings of a line of sentences.txt: reworded only, or with a swap or a changed word as well."""
    roll, text = rng.random(), block.old
    spans, words = re.findall(r"\{[^}]*\}", text), re.findall(r"\[[^]]*\]", text)
    label, kind, other = "D", "paraphrase", text
    if roll < 0.4 and len(spans) > 1:
        a, b = rng.sample(spans, 2)
        label, kind, other = "N", "role-swap", text.replace(a, "\0").replace(b, a).replace("\0", b)
    elif roll < 0.75 and words:
        word = rng.choice(words)
        first, second = rng.sample(word[1:-1].split("|"), 2)
        label, kind, text, other = "N", "other-attribute", text.replace(word, first), text.replace(word, second)
    seed = rng.random()

    def read(line, choices):
        line = re.sub(r"\(([^()]*)\)", lambda m: choices.choice(m[1].split("|")), line)
        line = " ".join(re.sub(r"\[([^]|]*)[^]]*\]|[{}]", lambda m: m[1] or "", line).split())
        return line[0].upper() + line[1:]

    both = [read(text, random.Random(seed)), read(other, rng if label == "D" or rng.random() < 0.5 else random.Random(seed))]
    rng.shuffle(both)
    return Pair(*both, label, kind)


# Changes of spelling that change nothing else.
RESPELLINGS = [
    (r",", ""), (r"\.?$", "!"), (r"\.?$", "..."), (r" — ", " - "), (r"[«»]", '"'), (r"ё", "е"), (r"(\d) (?=\w)", r"\1"), (r"(?<=\w)-(?=[a-z])", " "),
    (r"(\w+)\.?$", r'"\1"'), (r"(?<=[sod])n't", " not"), (r"'m", " am"), (r" is ", ": "), (r"(?<=\w\w)our", "or"), (r" and ", " & "), (r"^The ", ""), (r"'", "’"),
]


def respelled(blocks, rng):
    old = new = rng.choice(blocks).old
    for pattern, other in rng.sample(RESPELLINGS, 6):
        new = re.sub(pattern, other, new, count=2)
    return Pair(*rng.sample([old, new], 2), "D", "surface")


def subject_slot(block):
    found = re.search(r"@|<\*\w(?::\d)?=\w+>", block.old)
    return found and (re.sub(r":\d", "", found.group()), bool(re.search("[а-я]", block.old)))


def sources():
    lists, out = read_lists(HERE / "lists.txt"), []

    def add(block, name, weight, make, *args):
        out.append(Source(f"{block.old} | {name}", block, weight, lambda rng: make(block, *args, rng, Draw(rng, lists, block))))

    written = list(read_blocks("pairs"))
    out += [Source(f"respelled {i}", None, 4, lambda rng: respelled(written, rng)) for i in range(40)]
    for block in written:
        for line in block.lines:
            add(block, line.text, 2 if line.kind in SCARCE else 1, line_pair, line)
            if can_be_undone(line):
                add(block, "after " + line.text, 0.5, after_change, line)
    for text in re.findall(r"(?m)^[^#\n].*", (HERE / "sentences.txt").read_text(encoding="utf-8")):
        add(Block("sentences.txt", text, []), "", 3, sentence_pair)
    frames = list(read_blocks("frames"))
    for block in frames:
        for line in block.lines:
            add(block, line.kind + line.text, (4 if line.text == "*" else 1.5) * (3 if "contrasts" in block.file else 1), line_pair, line)
            if can_be_undone(line):
                add(block, "after " + line.text, 8, after_change, line)
        if has_subject(block.old):
            add(block, "other subject", 3, other_subject)
        if subject_slot(block):
            add(block, "two blocks", 1.5, two_blocks, [b for b in frames if subject_slot(b) == subject_slot(block)])
    return out
