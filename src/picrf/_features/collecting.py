"""For training: all the features of some tokens, as matrices, and their names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._features.conjunctions import neighbours
from picrf._features.extraction import Extractor, NewStrings, Vocabulary
from picrf._features.names import Names
from picrf._features.views import Values, single_keys
from picrf._runtime.hash_tables import Interner
from picrf._runtime.jit import I32, U32, U64, I32s, U64s
from picrf._runtime.matrices import Matrix, numbering, ones, ones_at, ranges
from picrf._text.tokens import Tokens

_SELDOM = 2


@dataclass(frozen=True)
class Collection:
    """Token by feature, the whole matrix is `direct + uses @ bundles`, as in a `Design`."""

    direct: Matrix
    """Token by feature: the conjunctions."""
    uses: Matrix
    """Token by bundle."""
    bundles: Matrix
    """Bundle by feature."""
    keys: U64
    names: Names
    """What tagging, and what people, know each feature by."""


class _Catalogue:
    """Names features, and numbers them as they come."""

    def __init__(self, most_terms: int) -> None:
        self.most_terms, self.count, self.values = most_terms, 0, Interner()
        self.keys: list[U64] = []
        self.parts: list[I32s] = []
        self.codes: list[U32] = []
        self.lengths: list[I32] = []

    def add_values(self, values: Values) -> I32:
        numbers, new = self.values.add(values.key)
        self.lengths.append(np.diff(values.bounds)[new])
        self.codes.append(values.codes[ranges(values.bounds[new], self.lengths[-1])])
        return numbers

    def describe(self, keys: U64, template: Any, *values: NDArray[Any]) -> None:
        parts = np.full((len(values[0]), 1 + self.most_terms), -1, np.int32)
        for place, part in enumerate((template, *values)):
            parts[:, place] = part
        self.keys.append(keys)
        self.parts.append(parts)
        self.count += len(parts)

    def add_strings(self, unseen: NewStrings, seeds: U64, known: Interner) -> tuple[I32, I32]:
        """The number of each feature of the strings, and its bundle."""
        keys, bundle, template, value = single_keys(unseen.values, unseen.readers, seeds)
        numbers, new = known.add(keys)
        self.describe(keys[new], template[new], self.add_values(unseen.values)[value[new]])
        return numbers, unseen.first + bundle

    def names(self) -> Names:
        bounds = np.append(0, np.concatenate(self.lengths).cumsum()).astype(np.int32)
        return Names(np.vstack(self.parts), np.concatenate(self.codes), bounds)


def collect(
    extractor: Extractor, tokens: Tokens, needed: NDArray[np.bool_] | None = None
) -> Collection:
    """Given `needed`, a feature of several terms is left out if it is seen only once or twice,
    and at no needed token."""
    catalogue = _Catalogue(extractor.most_terms)
    viewed = np.empty((len(extractor.conjoined_views), len(tokens)), np.uint64)
    uses, bundles = _bundles(extractor, tokens, catalogue, viewed)
    conjunctions = _conjunctions(extractor, tokens, catalogue, viewed, needed)
    del viewed
    bundles = ones(bundles.indices, bundles.indptr, catalogue.count)
    direct, keys = ones_at(conjunctions, catalogue.count), np.concatenate(catalogue.keys)
    return Collection(direct, uses, bundles, keys, catalogue.names())


def _bundles(
    extractor: Extractor, tokens: Tokens, catalogue: _Catalogue, viewed: U64s
) -> tuple[Matrix, Matrix]:
    """The bundles that each token uses, and each one's features. It fills `viewed` on the way."""
    uses = np.empty((len(tokens), sum(len(each.offsets) for each in extractor.sources)), np.int32)
    bundles, members, count, columns = [], [], 0, iter(uses.T)
    known = Interner()
    for source in extractor.sources:
        vocabulary, positions = Vocabulary(source), len(source.offsets)
        edge = vocabulary.read_edge()
        numbers, met = vocabulary.read(extractor.strings(source, tokens))
        has_features = np.zeros(vocabulary.bundles, bool)
        for unseen in filter(None, (edge, met)):
            features, their_bundles = catalogue.add_strings(unseen, extractor.seeds, known)
            members.append(features)
            bundles.append(count + their_bundles)
            has_features[their_bundles] = True
        for position, offset in enumerate(source.offsets):
            bundle = _of_neighbours(numbers, tokens, offset, 0) * positions + position
            next(columns)[:] = np.where(has_features[bundle], count + bundle, np.int32(-1))
        vocabulary.fill_views(numbers, viewed)
        count += len(has_features)
    cells = np.concatenate(bundles), np.concatenate(members)
    holds = sparse.csr_array((np.ones(len(cells[0]), bool), cells), (count, catalogue.count))
    return ones_at(uses, count), holds


def _conjunctions(
    extractor: Extractor,
    tokens: Tokens,
    catalogue: _Catalogue,
    viewed: U64s,
    needed: NDArray[np.bool_] | None,
) -> I32s:
    """Each token's feature for each template of several terms, or -1."""
    direct = np.empty((len(tokens), len(extractor.conjoined)), np.int32)
    for n, (template, terms) in enumerate(extractor.conjoined.items()):
        keys = extractor.conjunction_keys(viewed, tokens.sequence_bounds, n)
        numbers, firsts = Interner(len(keys) // 2).add(np.maximum(keys, 1, out=keys))
        kept = keys[firsts] > 1  # The key of nothing, 0, cannot be numbered.
        if needed is not None:
            wanted = np.bincount(numbers, minlength=len(kept)) > _SELDOM
            wanted[numbers[needed]] = True
            kept &= wanted
        direct[:, n] = numbering(np.flatnonzero(kept), len(kept), catalogue.count)[numbers]
        firsts = firsts[kept]
        values = [
            _of_neighbours(viewed[row], tokens, at, extractor.edge)[firsts] for row, at in terms
        ]
        catalogue.describe(keys[firsts], template, *(catalogue.values.add(v)[0] for v in values))
    return direct


def _of_neighbours(by_token: NDArray[Any], tokens: Tokens, offset: int, edge: Any) -> NDArray[Any]:
    """Each token's neighbour's value, or `edge` if that lies beyond the sequence."""
    return np.append(by_token, np.asarray(edge, by_token.dtype))[
        neighbours(tokens.sequence_bounds, offset)
    ]
