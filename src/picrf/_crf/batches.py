"""A design cut into mini-batches, for stochastic training."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picrf._crf.chain import longest_first
from picrf._crf.design import Design
from picrf._crf.sums import Sparse
from picrf._runtime.jit import I32, U32, allocating_helper, kernel
from picrf._runtime.matrices import ranges
from picrf._runtime.simd import LANES

_TOKENS = 2**10
_MOST_TOKENS_KEPT = 400_000
"""Rows take about 130 bytes a token. A larger corpus's are made anew for each step, which takes a
fifth more time."""


class Rows(NamedTuple):
    """Some tokens' rows of the design matrix.

    A feature that several of the tokens have is *repeated*: its weights are spread into a row of
    emissions once, and tokens add that row by SIMD. The others are added weight by weight.
    """

    features: U32
    """All that the tokens have, the repeated ones first."""
    repeats: int
    repeated: Sparse
    """By token and place in `features`."""
    single: Sparse
    """By token and feature."""

    def narrowed(self) -> Self:
        """The same rows, with their places in as few bits as will do."""
        places = self.repeated.columns.astype(np.min_scalar_type(self.repeats))
        return self._replace(repeated=self.repeated._replace(columns=places))


class Batch(NamedTuple):
    """Some sequences, longest first."""

    lengths: I32
    tokens: I32
    """Their numbers in the design."""
    repeats: int
    mentions: int
    """How many repeated features its rows have, and how many entries."""
    kept_rows: Rows | None


class Batches(NamedTuple):
    each: list[Batch]
    sharers: I32
    """By feature: how many of the batches have it."""

    @classmethod
    def of(cls, design: Design, chosen: NDArray[np.bool_]) -> Self:
        """Of the chosen tokens, which are whole sequences. Every value of the design must be 1."""
        batches, rows_of = cls([], np.zeros(design.direct.shape[1], np.int32)), RowMaker(design)
        all_lengths, keeps_rows = np.diff(design.bounds), len(chosen) <= _MOST_TOKENS_KEPT
        for sequences in _shuffled(design.bounds, chosen):
            lengths = all_lengths[sequences]
            tokens = ranges(design.bounds[sequences], lengths)
            features, repeats, repeated, single = rows = rows_of(tokens)
            batches.sharers[features] += 1
            kept = rows.narrowed() if keeps_rows else None
            mentions = len(repeated.columns) + len(single.columns)
            batches.each.append(Batch(lengths, tokens, repeats, mentions, kept))
        return batches

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        each = [batch for part in parts for batch in part.each]
        return cls(each, reduce(np.add, (part.sharers for part in parts)))


class RowMaker:
    """For one thread, since it has a workspace."""

    def __init__(self, design: Design) -> None:
        self._factors = [Sparse.of(matrix) for matrix in (design.direct, *design.bundled)]
        self._counts = np.zeros(design.direct.shape[1], np.int32)

    def __call__(self, tokens: I32) -> Rows:
        direct, uses, bundles = self._factors
        return Rows(*_rows(direct, uses, bundles, tokens, self._counts))


def _shuffled(bounds: I32, chosen: NDArray[np.bool_]) -> Iterator[NDArray[np.intp]]:
    """Each batch's sequences: a few random groups, each of one length so as to fill the lanes."""
    order, starts, lengths = longest_first(bounds)
    order, lengths = order[chosen[starts]], lengths[chosen[starts]]
    groups = np.random.default_rng(0).permutation(np.arange(0, len(order), LANES))
    sizes = np.array([lengths[first : first + LANES].sum() for first in groups], np.int64)
    for firsts in np.split(groups, np.flatnonzero(np.diff(sizes.cumsum() // _TOKENS)) + 1):
        places = (np.sort(firsts)[:, None] + np.arange(LANES)).ravel()
        if len(places):
            yield order[places[places < len(order)]]


@kernel
def _rows(
    direct: Sparse, uses: Sparse, bundles: Sparse, tokens: I32, counts: I32
) -> tuple[U32, int, Sparse, Sparse]:
    """The tokens' `Rows`. `counts` is a workspace of zeros, by feature, and is left so."""
    bounds, mentions = _multiplied_out(direct, uses, bundles, tokens)
    repeats = singles = 0
    for feature in mentions:
        counts[feature] += 1
        repeats += counts[feature] == 2
        singles += (counts[feature] == 1) - (counts[feature] == 2)
    features = np.empty(repeats + singles, np.uint32)
    places = np.empty(len(mentions) - singles, np.uint32)
    repeated_bounds, single_bounds = np.zeros_like(bounds), np.zeros_like(bounds)
    placed = listed = singles = 0
    for row in range(len(tokens)):
        for feature in mentions[bounds[row] : bounds[row + 1]]:
            if counts[feature] == 1:
                features[repeats + singles] = feature
                singles += 1
                continue
            if counts[feature] > 1:  # From now on it holds -1 - its place.
                features[placed], counts[feature] = feature, -1 - placed
                placed += 1
            places[listed] = -1 - counts[feature]
            listed += 1
        repeated_bounds[row + 1], single_bounds[row + 1] = listed, singles
    for feature in features:
        counts[feature] = 0
    all_ones = np.empty(0, np.float32)
    repeated = Sparse(repeated_bounds, places, all_ones)
    return features, repeats, repeated, Sparse(single_bounds, features[repeats:], all_ones)


@allocating_helper
def _multiplied_out(direct: Sparse, uses: Sparse, bundles: Sparse, tokens: I32) -> tuple[U32, U32]:
    """The bounds and columns of these tokens' rows of  direct + uses @ bundles."""
    bounds = np.zeros(len(tokens) + 1, np.uint32)
    for row, token in enumerate(tokens):
        bounds[row + 1] = bounds[row] + direct.bounds[token + 1] - direct.bounds[token]
        for entry in range(uses.bounds[token], uses.bounds[token + 1]):
            bundle = uses.columns[entry]
            bounds[row + 1] += bundles.bounds[bundle + 1] - bundles.bounds[bundle]
    features, count = np.empty(bounds[-1], np.uint32), 0
    for token in tokens:
        for entry in range(direct.bounds[token], direct.bounds[token + 1]):
            features[count] = direct.columns[entry]
            count += 1
        for use in range(uses.bounds[token], uses.bounds[token + 1]):
            bundle = uses.columns[use]
            for entry in range(bundles.bounds[bundle], bundles.bounds[bundle + 1]):
                features[count] = bundles.columns[entry]
                count += 1
    return bounds, features
