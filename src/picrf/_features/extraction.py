"""Running templates over tokens. Training and tagging share this, and so see the same attributes.

Nearly every attribute depends on one string at one offset, so it is worked out once for each
distinct string. All that a string says from one offset (a *slot*) is a *bundle*.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from picrf._features.dictionary import Dictionary
from picrf._features.hashing import Numbering, hash_spans
from picrf._features.sources import SOURCES, Strings, column
from picrf._features.templates import MOST_TERMS, parse
from picrf._features.views import VIEWS, Values, apply_views, joint_keys, single_keys
from picrf._jit import I32, U64, I32s, U64s
from picrf._text.alphabet import ALPHABET
from picrf._text.tokens import Tokens

EDGE = "\n"
"""The string beyond a sequence's edge. No token holds a line break."""


EMPTY = 1


@dataclass(frozen=True)
class Source:
    """What the templates ask of one source."""

    name: str
    views: I32s
    offsets: I32
    """By slot."""
    readers: I32s
    """`readers[view, slot]` is a one-term template, or -1."""
    joint_views: list[int]
    """The views that templates of several terms read."""


class Extractor:
    def __init__(self, templates: Sequence[str], dictionaries: Sequence[Dictionary] = ()) -> None:
        self.templates, self.dictionaries = list(templates), list(dictionaries)
        self.terms = [parse(template) for template in templates]
        self.seeds = hash_spans(*Strings.of(templates))
        self.edge = hash_spans(*Strings.of([EDGE]))
        self.sources: list[Source] = []
        joined: list[tuple[str, str]] = []
        for name in dict.fromkeys(term.source for terms in self.terms for term in terms):
            self.sources.append(self._plan(name, joined))
        self.joint = {
            n: np.array([(joined.index(term[:2]), term.offset) for term in terms], np.int32)
            for n, terms in enumerate(self.terms)
            if len(terms) > 1
        }
        self._joint_seeds = self.seeds[list(self.joint)]
        self._joint_terms = np.full((len(self.joint), 2 * MOST_TERMS), -1, np.int32)
        for row, own in zip(self._joint_terms, self.joint.values(), strict=True):
            row[: own.size] = own.ravel()

    def _plan(self, name: str, joined: list[tuple[str, str]]) -> Source:
        own = [(n, t) for n, terms in enumerate(self.terms) for t in terms if t.source == name]
        alone = [(n, term) for n, term in own if len(self.terms[n]) == 1]
        views = list(dict.fromkeys(term.view for _, term in own))
        offsets = sorted({term.offset for _, term in alone})
        readers = np.full((len(views), len(offsets)), -1, np.int32)
        for n, term in alone:
            readers[views.index(term.view), offsets.index(term.offset)] = n
        joint = list(dict.fromkeys(term.view for n, term in own if len(self.terms[n]) > 1))
        joined += [(name, view) for view in joint]
        kinds = [view.rstrip("123456789") for view in views]
        codes = [(VIEWS.index(k), int(v[len(k) :] or 0)) for k, v in zip(kinds, views, strict=True)]
        return Source(
            name,
            np.array(codes, np.int32),
            np.array(offsets, np.int32),
            readers,
            [views.index(view) for view in joint],
        )

    def strings(self, source: Source, tokens: Tokens) -> Strings:
        kind = source.name.rstrip("0123456789")
        if kind in SOURCES:
            return SOURCES[kind](tokens)
        number = int(source.name.removeprefix(kind))
        if kind == "column":
            return column(tokens, number)
        return self.dictionaries[number - 1].marks(tokens)

    def joint_keys(self, seen: U64s, bounds: I32, which: slice = slice(None)) -> U64s:
        """Each token's key for each of the templates in `joint`."""
        terms, seeds = self._joint_terms[which], self._joint_seeds[which]
        return joint_keys(seen, terms, seeds, self.edge, bounds)


class Fresh(NamedTuple):
    """The attributes of strings that a vocabulary has just met. Bundles count from `first`."""

    first: int
    values: Values
    keys: U64
    bundle: I32
    template: I32
    value: I32


class Vocabulary:
    """The distinct strings that one source has given. String 0 is the edge, and 1 is empty."""

    def __init__(self, extractor: Extractor, source: Source) -> None:
        self.extractor, self.source = extractor, source
        self._numbering = Numbering()
        self._joint_values = np.zeros((len(source.joint_views), 0), np.uint64)

    def __len__(self) -> int:
        return self._numbering.count

    def begin(self) -> Fresh:
        """Beyond the edge there is one padding attribute for each offset: the word's."""
        views = self.source.views
        readers = np.where(views[:, :1] == VIEWS.index("lower"), self.source.readers, np.int32(-1))
        strings = Strings.of([EDGE, ""])
        self._numbering.add(hash_spans(*strings))
        return self._meet(strings, readers)

    def read(self, tokens: Tokens) -> tuple[I32, Fresh | None]:
        """The number of each token's string, and the attributes of any new strings."""
        strings = self.extractor.strings(self.source, tokens)
        numbers, new = self._numbering.add(hash_spans(*strings))
        return numbers, self._meet(strings.pick(new), self.source.readers) if len(new) else None

    def seen(self, numbers: I32) -> U64s:
        """Each token's value under each view that is joined to others."""
        return self._joint_values.take(numbers, axis=1)

    def _meet(self, strings: Strings, readers: I32s) -> Fresh:
        source, known = self.source, len(self) - len(strings.starts)
        values = apply_views(strings, source.views, ALPHABET)
        if len(self) > self._joint_values.shape[1]:
            self._joint_values = np.pad(self._joint_values, ((0, 0), (0, len(self))))
        for row, view in enumerate(source.joint_views):
            chosen = values.viewed == view
            self._joint_values[row, known + values.string[chosen]] = values.key[chosen]
        attributes = single_keys(values, readers, self.extractor.seeds)
        return Fresh(known * len(source.offsets), values, *attributes)
