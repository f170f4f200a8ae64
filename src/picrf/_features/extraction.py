"""Running templates over tokens. Training and tagging share this, and so see the same attributes.

Nearly every attribute depends on one string at one offset, so it is worked out once for each
distinct string. All that a string says from one offset (a *slot*) is a *bundle*.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from picrf._features.conjunctions import Conjunctions, joint_keys
from picrf._features.dictionary import Dictionary
from picrf._features.sources import SOURCES, Strings, column
from picrf._features.templates import MOST_TERMS, parse
from picrf._features.views import VIEWS, Values, apply_views, keep_values, read_values
from picrf._runtime.hash_tables import Interner
from picrf._runtime.hashing import hash_spans
from picrf._runtime.jit import I32, U64, I32s, U64s
from picrf._text.alphabet import ALPHABET
from picrf._text.tokens import Tokens

EDGE = "\n"
"""The string beyond a sequence's edge. No token holds a line break."""


@dataclass(frozen=True)
class Source:
    """What the templates ask of one source."""

    name: str
    views: I32s
    offsets: I32
    """By slot."""
    readers: I32s
    """`readers[view, slot]` is a one-term template, or -1."""
    joint_views: I32
    joint_rows: slice
    """The views that templates of several terms read, and their places in `Extractor.joined`."""


class Extractor:
    def __init__(self, templates: Sequence[str], dictionaries: Sequence[Dictionary] = ()) -> None:
        self.templates, self.dictionaries = list(templates), list(dictionaries)
        self.terms = [parse(template) for template in templates]
        self.seeds = hash_spans(*Strings.of(templates))
        self.edge = hash_spans(*Strings.of([EDGE]))
        self.sources: list[Source] = []
        self.joined: list[tuple[str, str]] = []
        """The (source, view) of each row of what `joint_keys` is given."""
        for name in dict.fromkeys(term.source for terms in self.terms for term in terms):
            self.sources.append(self._plan(name))
        self.joint = {
            n: np.array([(self.joined.index(term[:2]), term.offset) for term in terms], np.int32)
            for n, terms in enumerate(self.terms)
            if len(terms) > 1
        }
        terms = np.full((len(self.joint), 2 * MOST_TERMS), -1, np.int32)
        for row, own in zip(terms, self.joint.values(), strict=True):
            row[: own.size] = own.ravel()
        self.joints = Conjunctions(terms, self.seeds[list(self.joint)], self.edge)

    def _plan(self, name: str) -> Source:
        own = [(n, t) for n, terms in enumerate(self.terms) for t in terms if t.source == name]
        alone = [(n, term) for n, term in own if len(self.terms[n]) == 1]
        views = list(dict.fromkeys(term.view for _, term in own))
        offsets = sorted({term.offset for _, term in alone})
        readers = np.full((len(views), len(offsets)), -1, np.int32)
        for n, term in alone:
            readers[views.index(term.view), offsets.index(term.offset)] = n
        joint = list(dict.fromkeys(term.view for n, term in own if len(self.terms[n]) > 1))
        self.joined += [(name, view) for view in joint]
        kinds = [view.rstrip("123456789") for view in views]
        codes = [(VIEWS.index(k), int(v[len(k) :] or 0)) for k, v in zip(kinds, views, strict=True)]
        return Source(
            name,
            np.array(codes, np.int32),
            np.array(offsets, np.int32),
            readers,
            np.array([views.index(view) for view in joint], np.int32),
            slice(len(self.joined) - len(joint), len(self.joined)),
        )

    def strings(self, source: Source, tokens: Tokens) -> Strings:
        if source.name in SOURCES:
            return SOURCES[source.name](tokens)
        kind = source.name.rstrip("0123456789")
        number = int(source.name.removeprefix(kind))
        if kind == "column":
            return column(tokens, number)
        return self.dictionaries[number - 1].marks(tokens)

    def joint_keys(self, seen: U64s, bounds: I32, n: int) -> U64:
        """Each token's key for the nth of the templates in `joint`."""
        terms, seeds, edge = self.joints
        keys: U64 = joint_keys(
            Conjunctions(terms[n : n + 1], seeds[n : n + 1], edge), seen, bounds
        )[0]
        return keys


class Fresh(NamedTuple):
    """Strings that a vocabulary has just met. Their bundles count from `first`."""

    first: int
    values: Values
    readers: I32s


class Vocabulary:
    """The distinct strings that one source has given. String 0 is the edge, and 1 is empty."""

    def __init__(self, extractor: Extractor, source: Source) -> None:
        self.extractor, self.source = extractor, source
        self._interner = Interner()
        self._joint_values = np.zeros((0, len(source.joint_views)), np.uint64)

    def __len__(self) -> int:
        return self._interner.count

    @property
    def bundles(self) -> int:
        return len(self) * len(self.source.offsets)

    def begin(self) -> Fresh:
        """Beyond the edge there is one padding attribute for each offset: the word's."""
        views = self.source.views
        readers = np.where(views[:, :1] == VIEWS.index("lower"), self.source.readers, np.int32(-1))
        strings = Strings.of([EDGE, ""])
        self._interner.add_spans(*strings)
        return self._meet(strings, readers)

    def read(self, tokens: Tokens) -> tuple[I32, Fresh | None]:
        """The number of each token's string, and any strings that are new."""
        strings = self.extractor.strings(self.source, tokens)
        numbers, new = self._interner.add_spans(*strings)
        return numbers, self._meet(strings.pick(new), self.source.readers) if len(new) else None

    def see(self, numbers: I32, seen: U64s) -> None:
        """Fill this source's rows: each token's value under each view that is joined to others."""
        if len(self.source.joint_views):
            read_values(self._joint_values, numbers, seen[self.source.joint_rows])

    def _meet(self, strings: Strings, readers: I32s) -> Fresh:
        source, count = self.source, len(self)
        known, values = count - len(strings.starts), apply_views(strings, source.views, ALPHABET)
        if len(source.joint_views):
            if count > len(self._joint_values):
                earlier = self._joint_values[:known]
                self._joint_values = np.zeros((2 * count, earlier.shape[1]), np.uint64)
                self._joint_values[:known] = earlier
            keep_values(values, source.joint_views, self._joint_values[known:])
        return Fresh(known * len(source.offsets), values, readers)
