"""Fills a frame's slots. README.md describes the notation."""

import random
import re
from collections import namedtuple

# forms maps what follows "@" to its text.
Person = namedtuple("Person", "forms first female")
SLOT = re.compile(r"<(\*?)([^\W\d]+)(\d?)(?::(\d))?(?:=([^>]*))?>")
RANGE = re.compile(r"(.*?)#(\d+)-(\d+)(.*)")


def read_lists(path):
    rows = (line.split(": ", 1) for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#")
    return {name: values.split(";") for name, values in rows}


def english_person(rng, lists):
    roll, female = rng.random(), rng.random() < 0.5
    if roll < 0.33:
        return Person({"": "I", "s": "my", "o": "me"}, True, female)
    name = rng.choice(lists["she" if female else "he"])
    if roll < 0.55:
        name = rng.choice(["the user", "user"])
    elif roll < 0.68:
        name = rng.choice(["my ", "my ", "the user's ", name + "'s "]) + rng.choice(lists["shekin" if female else "hekin"])
    elif roll < 0.76:
        name += " " + rng.choice(lists["surname"])
    return Person({"": name, "s": name + "'s", "o": name}, False, female)


def russian_person(rng, lists):
    roll, female = rng.random(), rng.random() < 0.5
    if roll < 0.35:
        return Person({"": "я", "g": "меня", "d": "мне"}, True, female)
    if roll < 0.52:
        return Person({"": "пользователь", "g": "пользователя", "d": "пользователю"}, False, False)
    forms = rng.choice(lists["она" if female else "он"]).split("/")
    if rng.random() < 0.12:
        owner = rng.choice([" пользователя", " Олега", " Марины", " соседа"])
        forms = [form + owner if form.islower() else form for form in forms]
    return Person(dict(zip(("", "g", "d"), forms)), False, female)


def is_user(person):
    return person.first or person.forms[""] in ("user", "the user", "пользователь")


class Draw:
    """One choice of subject and values, shared by both facts of a pair."""

    def __init__(self, rng, lists, block):
        self.rng, self.lists, self.block = rng, lists, block
        self.framed = block.file.startswith("frame")
        self.russian = bool(re.search("[а-я]", block.old))
        self.local, self.chosen, self.used, self.subjects, self.seed = {}, {}, set(), set(), 0
        if self.framed:
            self.person = self.new_person()
            self.define(block.old)

    def new_person(self):
        return (russian_person if self.russian else english_person)(self.rng, self.lists)

    def define(self, text):
        for star, name, _, _, values in SLOT.findall(text):
            if values:
                self.local[name] = values.split(";") if ";" in values or "#" in values else self.lists[values]
            if star:
                self.subjects.add(name)

    def beside(self, block):
        """A draw for another frame about the same subject."""
        other = Draw(self.rng, self.lists, block)
        other.person = self.person
        other.chosen = {key: value for key, value in self.chosen.items() if key[0] in self.subjects}
        return other

    def redraw_value(self):
        self.chosen.pop(("v", ""), None)

    def redraw_subject(self):
        self.chosen = {key: value for key, value in self.chosen.items() if key[0] not in self.subjects}
        before = self.person
        while self.person.forms[""].split()[-1] == before.forms[""].split()[-1] or (is_user(before) and is_user(self.person)):
            self.person = self.new_person()

    def value(self, name):
        """A value of the slot that this draw has not used yet, if there is one."""
        for _ in range(50):
            value = self.rng.choice(self.local.get(name) or self.lists[name])
            while found := RANGE.fullmatch(value):
                value = found[1] + str(self.rng.randint(int(found[2]), int(found[3]))) + found[4]
            if value not in self.used:
                break
        self.used.add(value)
        return value

    def slot(self, found):
        key = found[2], found[3]
        if key not in self.chosen:
            self.chosen[key] = self.value(found[2])
        forms = self.chosen[key].split("//")
        return forms[min(int(found[4] or 0), len(forms) - 1)]

    def agree(self, found):
        by_person = found[1].split("|")
        by_gender = by_person[0 if self.person.first else -1].split("/")
        return by_gender[-1 if self.person.female else 0]

    def fill(self, text, again=False):
        """The text with its slots filled. With again, [a|b] repeats the last choices."""
        if not self.framed:
            return text
        if not again:
            self.seed = self.rng.random()
        choices = random.Random(self.seed)
        self.define(text)
        text = re.sub(r"\{([^{}]*)\}", self.agree, text)
        text = re.sub(r"\[([^\[\]]*)\]", lambda m: choices.choice(m[1].split("|")), text)
        text = re.sub(r"@([sogd]?)", lambda m: self.person.forms[m[1]], text)
        text = text.replace("~", "" if self.person.first else "s").replace("^", "а" if self.person.female else "")
        text = " ".join(SLOT.sub(self.slot, text).split())
        text = re.sub(r"\b([Aa]) (?=[aeioAEIO])", r"\1n ", text).replace(" .", ".").replace(" ,", ",")
        return text[0].upper() + text[1:]

    def join(self, a, b):
        if self.rng.random() < 0.5:
            a, b = b, a
        link = self.rng.choice([" и ", ", ", "; ", ", а ещё ", ". "] if self.russian else [" and ", ", ", "; ", ", and ", ". "])
        subject = self.person.forms[""].lower() + " "
        if link != ". " and a.lower().startswith(subject) and b.lower().startswith(subject):
            b = b[len(subject):]
        elif link != ". " and b.split()[0] in ("The", "My", "User", "У", "Я", "Пользователь"):
            b = b[0].lower() + b[1:]
        return a.rstrip(".") + link + b
