"""Running templates over tokens. Training and tagging share this, and so see the same features.

Nearly every feature depends on one string at one offset, so it is worked out once for each
distinct string. The offsets at which templates read a source are its *positions*, and all the
features that one string gives from one position are a *bundle*.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from picrf._features.conjunctions import Conjunctions, conjunction_keys
from picrf._features.dictionary import Dictionary
from picrf._features.sources import SOURCES, Strings, column, crfpp_column
from picrf._features.templates import parse
from picrf._features.views import VIEWS, Values, apply_views, keep_values, read_values
from picrf._runtime.hash_tables import Interner
from picrf._runtime.hashing import hash_spans
from picrf._runtime.jit import I32, U64, I32s, U64s
from picrf._text.alphabet import ALPHABET
from picrf._text.tokens import Tokens

EDGE = "\n"
"""The string beyond a sequence's edge. No token holds a line break."""


@dataclass(frozen=True)
class SourcePlan:
    """What the templates ask of one source."""

    name: str
    views: I32s
    offsets: I32
    """By position."""
    readers: I32s
    """`readers[view, position]` is a one-term template, or -1."""
    conjoined_views: I32
    conjoined_rows: slice
    """The views that conjunctions read, and their places in `Extractor.conjoined_views`."""


class Extractor:
    """Templates, sorted by the sources that they read. A template's *seed* is the hash of its text,
    and a feature's key is that seed mixed with the hash of each term's value in turn."""

    def __init__(self, templates: Sequence[str], dictionaries: Sequence[Dictionary] = ()) -> None:
        self.templates, self.dictionaries = list(templates), list(dictionaries)
        self.terms = [parse(template) for template in templates]
        self.most_terms = max(map(len, self.terms), default=1)
        self.seeds = hash_spans(*Strings.of(templates))
        self.edge = hash_spans(*Strings.of([EDGE]))
        self.sources: list[SourcePlan] = []
        self.conjoined_views: list[tuple[str, str]] = []
        """The (source, view) of each row of `viewed`, which holds each token's value under it."""
        for name in dict.fromkeys(term.source for terms in self.terms for term in terms):
            self.sources.append(self._plan(name))
        self.conjoined = {
            n: np.array(
                [(self.conjoined_views.index(term[:2]), term.offset) for term in terms], np.int32
            )
            for n, terms in enumerate(self.terms)
            if len(terms) > 1
        }
        """By conjunction's number among the templates: each term's row and offset."""
        terms = np.full((len(self.conjoined), 2 * self.most_terms), -1, np.int32)
        for row, places in zip(terms, self.conjoined.values(), strict=True):
            row[: places.size] = places.ravel()
        self.conjunctions = Conjunctions(terms, self.seeds[list(self.conjoined)], self.edge)

    def _plan(self, name: str) -> SourcePlan:
        reading = [(n, t) for n, terms in enumerate(self.terms) for t in terms if t.source == name]
        alone = [(n, term) for n, term in reading if len(self.terms[n]) == 1]
        views = list(dict.fromkeys(term.view for _, term in reading))
        offsets = sorted({term.offset for _, term in alone})
        readers = np.full((len(views), len(offsets)), -1, np.int32)
        for n, term in alone:
            readers[views.index(term.view), offsets.index(term.offset)] = n
        conjoined = list(dict.fromkeys(term.view for n, term in reading if len(self.terms[n]) > 1))
        self.conjoined_views += [(name, view) for view in conjoined]
        kinds = [view.rstrip("123456789") for view in views]
        codes = [(VIEWS.index(k), int(v[len(k) :] or 0)) for k, v in zip(kinds, views, strict=True)]
        return SourcePlan(
            name,
            np.array(codes, np.int32),
            np.array(offsets, np.int32),
            readers,
            np.array([views.index(view) for view in conjoined], np.int32),
            slice(len(self.conjoined_views) - len(conjoined), len(self.conjoined_views)),
        )

    def strings(self, source: SourcePlan, tokens: Tokens) -> Strings:
        if source.name in SOURCES:
            return SOURCES[source.name](tokens)
        kind = source.name.rstrip("0123456789")
        number = int(source.name.removeprefix(kind))
        if kind == "column":
            return column(tokens, number)
        if kind == "x":
            return crfpp_column(tokens, number)
        return self.dictionaries[number - 1].marks(tokens)

    def conjunction_keys(self, viewed: U64s, bounds: I32, n: int) -> U64:
        """Each token's key for the nth of the templates in `conjoined`."""
        terms, seeds, edge = self.conjunctions
        keys: U64 = conjunction_keys(
            Conjunctions(terms[n : n + 1], seeds[n : n + 1], edge), viewed, bounds
        )[0]
        return keys


class NewStrings(NamedTuple):
    """Strings that a vocabulary has just met. Their bundles count from `first`."""

    first: int
    values: Values
    readers: I32s


class Vocabulary:
    """The distinct strings that one source has given. String 0 is the edge, and 1 is empty."""

    def __init__(self, source: SourcePlan) -> None:
        self.source = source
        self._interner = Interner()
        self._conjoined_values = np.zeros((0, len(source.conjoined_views)), np.uint64)

    def __len__(self) -> int:
        return self._interner.count

    @property
    def bundles(self) -> int:
        return len(self) * len(self.source.offsets)

    def read_edge(self) -> NewStrings:
        """Beyond the edge there is one padding feature for each offset: the lower-cased word's
        or, as in CRF++, each column's."""
        padded = VIEWS.index("exact" if self.source.name.startswith("x") else "lower")
        readers = np.where(self.source.views[:, :1] == padded, self.source.readers, np.int32(-1))
        strings = Strings.of([EDGE, ""])
        self._interner.add_spans(*strings)
        return self._meet(strings, readers)

    def read(self, strings: Strings) -> tuple[I32, NewStrings | None]:
        """The number of each token's string, and any strings that are new."""
        numbers, new = self._interner.add_spans(*strings)
        return numbers, self._meet(strings.pick(new), self.source.readers) if len(new) else None

    def fill_views(self, numbers: I32, viewed: U64s) -> None:
        """Fill this source's rows of `viewed`, given the number of each token's string."""
        if len(self.source.conjoined_views):
            read_values(self._conjoined_values, numbers, viewed[self.source.conjoined_rows])

    def _meet(self, strings: Strings, readers: I32s) -> NewStrings:
        source, count = self.source, len(self)
        known, values = count - len(strings.starts), apply_views(strings, source.views, ALPHABET)
        if len(source.conjoined_views):
            if count > len(self._conjoined_values):
                earlier = self._conjoined_values[:known]
                self._conjoined_values = np.zeros((2 * count, earlier.shape[1]), np.uint64)
                self._conjoined_values[:known] = earlier
            keep_values(values, source.conjoined_views, self._conjoined_values[known:])
        return NewStrings(known * len(source.offsets), values, readers)
