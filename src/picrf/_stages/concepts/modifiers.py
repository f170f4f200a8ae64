"""Reading an entity's text as a shorter name: `mild pain in the left knee` is `knee pain`.

`modifiers.tsv` holds the words that may be left out, and explains its own columns.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from picrf._stages.concepts.rows import cells_of, items_of

_MOST_READINGS = 40
_SPACES = re.compile("[ .,-][ .,-]*")
_CUTS = re.compile(rf"{_SPACES.pattern}|(?<=[가-힣])(?=\w)|(?<=\w)(?=[가-힣])")
"""Where a name and a modifier may meet. Korean needs no space."""
_PREPOSITIONS = frozenset({"of", "in", "to", "on", "at", "over"})
_BEFORE_SITE = re.compile(rf" (?i:{'|'.join(_PREPOSITIONS)}) (?i:(?:the|his|her|my|a) )?")
_UNITS = ("mg", "mcg", "g", "ml", "iu", "unit", "units", "%")
_AMOUNT = re.compile(rf"\d[\d.,/]* ?(?i:{'|'.join(_UNITS)})$")
_DRUGS = frozenset({"medication"})
_OPERATIONS = ("절제", "치환", "재건", "봉합", "절개", "성형", "삽입", "고정", "조영")
"""Notes leave `술` off these."""
_NOT_OF_A_KIND = frozenset("no non not anti pseudo without and or for after 가성 및".split())  # noqa: SIM905


class Reading(NamedTuple):
    name: str
    limits: tuple[frozenset[str], ...] = ()
    """For each word left out that fits only some concepts: those concepts, or their types."""
    is_broader: bool = False
    """Whether the name says less than the text, as `fracture` says less than `toe fracture`."""

    def fits(self, concept: str, type: str) -> bool:
        return all(concept in limit or type in limit for limit in self.limits)


class _Modifier(NamedTuple):
    limits: tuple[frozenset[str], ...]
    narrows: bool
    is_site: bool


class _Table(NamedTuple):
    before: dict[str, list[_Modifier]]
    after: dict[str, list[_Modifier]]
    heads: frozenset[str]
    first_words: frozenset[str]
    """Of the modifiers before a name."""
    last_words: frozenset[str]
    """Of those after it."""


def shorter_readings(text: str) -> Iterator[Reading]:
    """The text with ever more words left out."""
    queue = [Reading(text)]
    for reading in queue:
        for shorter in _shortened(reading):
            if shorter not in queue and len(queue) < _MOST_READINGS:
                queue.append(shorter)
                yield shorter


def may_be_shortened(text: str) -> bool:
    """Most English texts have no shorter reading, as their words show without trying each cut."""
    words, table = _words_of(text), _table()
    return bool(words) and (
        not text.isascii()
        or words[0] in table.first_words
        or words[-1] in table.last_words
        or words[-1].endswith(_UNITS)
        or not _PREPOSITIONS.isdisjoint(words)
    )


def _words_of(text: str) -> list[str]:
    """In lower case, and cut where `_SPACES` cuts."""
    return text.lower().replace("-", " ").replace(".", " ").replace(",", " ").split()


def heads_of(text: str) -> list[str]:
    """The last two words and the last one of the text, which may name what it is a kind of."""
    words = text.split()
    if len(words) < 2 or "," in text:
        return []
    if not _NOT_OF_A_KIND.isdisjoint(text.lower().replace("-", " ").split()):
        return []
    return [" ".join(words[-2:]), words[-1]] if len(words) > 2 else words[1:]


def as_head(name: str) -> Reading:
    return Reading(name, (_table().heads,), is_broader=True)


def _shortened(reading: Reading) -> Iterator[Reading]:
    (name, limits, is_broader), table = reading, _table()
    if not may_be_shortened(name):
        return
    if site_last := _BEFORE_SITE.search(name):
        yield reading._replace(name=f"{name[site_last.end() :]} {name[: site_last.start()]}")
    if name.endswith(_OPERATIONS):
        yield reading._replace(name=f"{name}술")
    if amount := _AMOUNT.search(name):
        yield Reading(name[: amount.start()].strip(), (*limits, _DRUGS), is_broader)
    for cut in (_SPACES if name.isascii() else _CUTS).finditer(name):
        start, end = cut.span()
        left, right = name[:start], name[end:]
        # One syllable before a name must stand apart from it: `우울` has no `우`.
        for modifier in table.before.get(left.lower(), ()) if end > 1 else ():
            yield Reading(right, limits + modifier.limits, is_broader or modifier.narrows)
        for modifier in table.after.get(right.lower(), ()):
            if modifier.is_site:  # `CT abdomen` is `abdomen CT`.
                yield reading._replace(name=f"{right} {left}")
            yield Reading(left, limits + modifier.limits, is_broader or modifier.narrows)


@cache
def _table() -> _Table:
    befores: dict[str, list[_Modifier]] = {}
    afters: dict[str, list[_Modifier]] = {}
    heads = frozenset[str]()
    for role, concepts, before, after in cells_of("modifiers.tsv"):
        limits = () if concepts == "*" else (frozenset(items_of(concepts)),)
        modifier = _Modifier(limits, role != "same", role == "site")
        if role == "head":
            heads = frozenset(items_of(concepts))
        for word in items_of(before):
            befores.setdefault(word, []).append(modifier)
        for word in filter(str.isascii, items_of(before)) if modifier.is_site else items_of(after):
            afters.setdefault(word, []).append(modifier)
    first_words = frozenset(_words_of(modifier)[0] for modifier in befores)
    last_words = frozenset(_words_of(modifier)[-1] for modifier in afters)
    return _Table(befores, afters, heads, first_words, last_words)
