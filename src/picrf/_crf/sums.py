"""The linear part of training: from weights to emissions, and the gradient back again."""

from typing import NamedTuple

import numpy as np

from picrf._crf.graph import Wiring
from picrf._runtime.jit import F32, I32, U32, F32s, helper, kernel
from picrf._runtime.matrices import Matrix, only_ones
from picrf._runtime.simd import LANES, fma, load, prefetch, splat, store

_BUNDLES_AHEAD, _ROWS_AHEAD, _FEATURES_AHEAD = 24, 16, 8
"""How far ahead to prefetch. These loops wait for memory, not for arithmetic."""
_ONE = np.uint64(1)  # An unsigned index spares Numba's test for a negative one.


class Sparse(NamedTuple):
    """A CSR matrix as kernels take it."""

    bounds: U32
    columns: U32
    values: F32
    """Left empty when all are 1."""

    @classmethod
    def of(cls, matrix: Matrix) -> "Sparse":
        values = np.empty(0) if only_ones(matrix) else matrix.data
        bounds, columns = (a.astype(np.int32, copy=False) for a in (matrix.indptr, matrix.indices))
        return cls(bounds.view(np.uint32), columns.view(np.uint32), np.asarray(values, np.float32))


class Terms(NamedTuple):
    """What some rows of emissions are sums of. A row is a token's, or a bundle's."""

    bundles: Sparse
    """By row: the bundles whose emissions it adds, a SIMD vector at a time."""
    features: Sparse
    """By row: the features whose weights it adds, one weight at a time."""
    pairs: Sparse
    """By feature: the columns in which it has a weight, rising. The weights lie in this order."""

    @property
    def rows(self) -> int:
        return len(self.features.bounds) - 1


@kernel
def sum_terms(terms: Terms, rows: I32, of_bundles: F32s, weights: F32, emissions: F32s) -> None:
    """With r = rows[n],

    emissions[n, c] = sum_b bundles[r, b] * of_bundles[b, c] + sum_f features[r, f] * weight[f, c]
    """
    _pass_bundles(terms.bundles, rows, of_bundles, emissions, False)
    pass_features(terms.features, terms.pairs, rows, weights, emissions, False)


@kernel
def add_gradient(terms: Terms, rows: I32, of_bundles: F32s, of_weights: F32, of_rows: F32s) -> None:
    """The transpose of `sum_terms`, on gradients. With r = rows[n],

    of_bundles[b, c] += sum_n bundles[r, b] * of_rows[n, c]
    of_weights[f, c] += sum_n features[r, f] * of_rows[n, c]
    """
    _pass_bundles(terms.bundles, rows, of_bundles, of_rows, True)
    pass_features(terms.features, terms.pairs, rows, of_weights, of_rows, True)


@helper
def _next_row(matrix: Sparse, rows: I32, n: int) -> np.uint64:
    """`rows[n]`. Sequences lie far apart, so later rows are fetched meanwhile."""
    last = len(rows) - 1
    prefetch(matrix.bounds, rows[np.uint64(min(n + 2 * _ROWS_AHEAD, last))])
    later = np.uint64(rows[np.uint64(min(n + _ROWS_AHEAD, last))])
    prefetch(matrix.columns, matrix.bounds[later])
    return np.uint64(rows[n])


@helper
def _pass_bundles(matrix: Sparse, rows: I32, of_bundles: F32s, of_rows: F32s, back: bool) -> None:
    """Make each row the sum of its bundles or, if `back`, add it to each of them."""
    (bounds, bundles, values), width = matrix, of_rows.shape[1]
    last = len(bundles) - 1
    for n in range(len(rows)):
        row = _next_row(matrix, rows, n)
        for chunk in range(0, width, LANES):
            vector = load(of_rows, n * width + chunk) if back else splat(0.0)
            for entry in range(bounds[row], bounds[row + _ONE]):
                coming = bundles[np.uint64(min(entry + _BUNDLES_AHEAD, last))]
                prefetch(of_bundles, coming * width + chunk)
                value = values[entry] if len(values) else np.float32(1)
                place = bundles[entry] * width + chunk
                if back:
                    store(of_bundles, place, fma(vector, value, load(of_bundles, place)))
                else:
                    vector = fma(load(of_bundles, place), value, vector)
            if not back:
                store(of_rows, n * width + chunk, vector)


@helper
def pass_features(
    matrix: Sparse, pairs: Sparse, rows: I32, weights: F32, of_rows: F32s, back: bool
) -> None:
    """Add to each row its features' weights or, if `back`, add the row to those weights.

    A frequent feature has a weight for every column, so whole SIMD vectors of those go at once.
    """
    (bounds, features, values), (pair_bounds, columns, _) = matrix, pairs
    last, width = len(features) - 1, of_rows.shape[1]
    for n in range(len(rows)):
        row = _next_row(matrix, rows, n)
        for entry in range(bounds[row], bounds[row + _ONE]):
            prefetch(pair_bounds, features[np.uint64(min(entry + 2 * _FEATURES_AHEAD, last))])
            coming = pair_bounds[features[np.uint64(min(entry + _FEATURES_AHEAD, last))]]
            prefetch(columns, coming)
            prefetch(weights, coming)
            prefetch(weights, coming + LANES)
            feature, value = features[entry], values[entry] if len(values) else np.float32(1)
            first, stop = pair_bounds[feature], pair_bounds[feature + _ONE]
            while (
                first + LANES <= stop and columns[first + LANES - 1] == columns[first] + LANES - 1
            ):
                place = n * width + columns[first]
                if back:
                    store(weights, first, load(weights, first) + load(of_rows, place) * value)
                else:
                    store(of_rows, place, load(of_rows, place) + load(weights, first) * value)
                first = np.uint32(first + LANES)
            for pair in range(first, stop):
                if back:
                    weights[pair] += value * of_rows[n, columns[pair]]
                else:
                    of_rows[n, columns[pair]] += value * weights[pair]


@kernel
def add_product(left: F32s, right: F32s, total: F32s, transposed: bool) -> None:
    """total += left @ right, or left.T @ right, for `table`s `right` and `total`.

    BLAS rounds a row differently according to how many come with it, so a note's result would
    depend on its batch. This keeps four rows in registers, and 128 of `right` in the cache.
    """
    width, inner = total.shape[1], len(right)
    row_step, inner_step = (1, left.shape[1]) if transposed else (left.shape[1], 1)
    flat, last = left.ravel(), len(total) - 1
    for begin in range(0, inner, 128):
        for row in range(0, len(total), 4):
            r1, r2, r3 = min(row + 1, last), min(row + 2, last), min(row + 3, last)
            for chunk in range(0, width, LANES):
                a, b = load(total, row * width + chunk), load(total, r1 * width + chunk)
                c, d = load(total, r2 * width + chunk), load(total, r3 * width + chunk)
                for k in range(begin, min(begin + 128, inner)):
                    vector, place = load(right, k * width + chunk), k * inner_step
                    a = fma(vector, flat[np.uint64(place + row * row_step)], a)
                    b = fma(vector, flat[np.uint64(place + r1 * row_step)], b)
                    c = fma(vector, flat[np.uint64(place + r2 * row_step)], c)
                    d = fma(vector, flat[np.uint64(place + r3 * row_step)], d)
                store(total, row * width + chunk, a)
                store(total, r1 * width + chunk, b)
                store(total, r2 * width + chunk, c)
                store(total, r3 * width + chunk, d)


@kernel
def subtract_gold(
    emissions: F32s, marginals: F32s, tokens: I32, states: I32, columns: U32
) -> float:
    """Turn a block's marginals into residuals, and return the sum of its gold emissions. Row n's
    gold state is `states[tokens[n]]`.

    It is done token by token: in a float32 sum over all tokens, the difference would drown.
    """
    total = 0.0
    for n, token in enumerate(tokens):
        column = columns[states[token]]
        total += emissions[n, column]
        marginals[n, column] -= 1
    return total


@kernel
def trace(graph: Wiring, tags: I32, bounds: I32) -> tuple[I32, I32]:
    """Follow legal `tags` through the graph. Return each token's state, and each edge's uses."""
    boundary = len(graph.column) - 1
    states, uses = np.empty(len(tags), np.int32), np.zeros(len(graph.source), np.int32)
    for sequence in range(len(bounds) - 1):
        state, stop = boundary, bounds[sequence + 1]
        for token in range(bounds[sequence], stop + 1):
            lowest = graph.tag_bounds[tags[token]] if token < stop else boundary
            out = graph.out_bounds[state]
            while graph.out_target[out] < lowest:
                out += 1
            state = graph.out_target[out]
            uses[graph.out_edge[out]] += 1
            if token < stop:
                states[token] = state
    return states, uses
