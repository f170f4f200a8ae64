"""The linear part of training: from weights to rows of scores, and the gradient back again."""

from typing import NamedTuple

import numpy as np

from picrf._crf.graph import Wiring
from picrf._runtime.jit import F32, I32, U32, F32s, helper, kernel
from picrf._runtime.simd import LANES, fma, load, prefetch, splat, store

_LINKS_AHEAD, _ROWS_AHEAD, _ATTRIBUTES_AHEAD = 24, 16, 8
_ONE = np.uint64(1)


class Sparse(NamedTuple):
    """A matrix as kernels take it."""

    bounds: U32
    columns: U32
    values: F32
    """Left empty when all are 1."""


class Recipe(NamedTuple):
    """How rows are made. Each is a sum of whole rows of a table, and of single weights."""

    links: Sparse
    """By row: the table's rows that it adds,"""
    loose: Sparse
    """and the attributes whose weights it adds one by one."""
    slots: Sparse
    """By attribute: the columns of its weights."""


@kernel
def gather(recipe: Recipe, chosen: I32, source: F32s, weights: F32, rows: F32s) -> None:
    """Make the chosen rows of the recipe. `weights` are those of the slots."""
    _pass_links(recipe.links, chosen, source, rows, False)
    _pass_loose(recipe, chosen, weights, rows, False)


@kernel
def scatter(recipe: Recipe, chosen: I32, source: F32s, weights: F32, rows: F32s) -> None:
    """The transpose of `gather`: add the rows' gradient to that of the source and the weights."""
    _pass_links(recipe.links, chosen, source, rows, True)
    _pass_loose(recipe, chosen, weights, rows, True)


@helper
def _next_row(matrix: Sparse, chosen: I32, n: int) -> np.uint64:
    """`chosen[n]`. Sequences lie far apart, so later rows are fetched meanwhile."""
    last = len(chosen) - 1
    prefetch(matrix.bounds, chosen[np.uint64(min(n + 2 * _ROWS_AHEAD, last))])
    later = np.uint64(chosen[np.uint64(min(n + _ROWS_AHEAD, last))])
    prefetch(matrix.columns, matrix.bounds[later])
    return np.uint64(chosen[n])


@helper
def _pass_links(matrix: Sparse, chosen: I32, source: F32s, rows: F32s, back: bool) -> None:
    """Make each row the sum of its links or, if `back`, add it to each of them."""
    (bounds, links, values), width = matrix, rows.shape[1]
    last = len(links) - 1
    for n in range(len(chosen)):
        row = _next_row(matrix, chosen, n)
        for chunk in range(0, width, LANES):
            own = load(rows, n * width + chunk) if back else splat(0.0)
            for link in range(bounds[row], bounds[row + _ONE]):
                prefetch(source, links[np.uint64(min(link + _LINKS_AHEAD, last))] * width + chunk)
                value = values[link] if len(values) else np.float32(1)
                place = links[link] * width + chunk
                if back:
                    store(source, place, fma(own, value, load(source, place)))
                else:
                    own = fma(load(source, place), value, own)
            if not back:
                store(rows, n * width + chunk, own)


@helper
def _pass_loose(recipe: Recipe, chosen: I32, weights: F32, rows: F32s, back: bool) -> None:
    """Add the loose attributes' weights to the rows or, if `back`, the rows to the weights."""
    (bounds, attributes, values), (slots, columns, _) = recipe.loose, recipe.slots
    last = len(attributes) - 1
    for n in range(len(chosen)):
        row = _next_row(recipe.loose, chosen, n)
        for entry in range(bounds[row], bounds[row + _ONE]):
            prefetch(slots, attributes[np.uint64(min(entry + 2 * _ATTRIBUTES_AHEAD, last))])
            coming = slots[attributes[np.uint64(min(entry + _ATTRIBUTES_AHEAD, last))]]
            prefetch(columns, coming)
            prefetch(weights, coming)
            attribute, value = attributes[entry], values[entry] if len(values) else np.float32(1)
            for slot in range(slots[attribute], slots[attribute + _ONE]):
                if back:
                    weights[slot] += value * rows[n, columns[slot]]
                else:
                    rows[n, columns[slot]] += value * weights[slot]


@kernel
def add_product(left: F32s, right: F32s, total: F32s, transposed: bool) -> None:
    """total += left @ right, or left.T @ right. Unlike BLAS, it sums in one order on any thread
    count and for any number of rows."""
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
def subtract_gold(scores: F32s, marginals: F32s, tokens: I32, states: I32, columns: U32) -> float:
    """Turn marginals into the gradient of the scores, and return the gold path's score.

    It is done token by token: in a float32 sum over all tokens, the difference would drown.
    """
    total = 0.0
    for n, token in enumerate(tokens):
        column = columns[states[token]]
        total += scores[n, column]
        marginals[n, column] -= 1
    return total


@kernel
def trace(graph: Wiring, tags: I32, bounds: I32) -> tuple[I32, I32]:
    """The one path that spells legal `tags`: each token's state, and each edge's uses."""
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
