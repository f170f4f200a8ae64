"""Candidates: all the spans whose probability of being an entity reaches a threshold.

A span is no likelier than its first tag, nor than any beginning of it. So the search starts only
at likely first tags, and stops a walk (see spans.py) once it falls below the threshold.
"""

from typing import Any

import numpy as np

from picrf._crf.lattice import (
    go_forward,
    history,
    is_safe,
    make_workspace,
    next_batch,
    step_back,
    stride_of,
)
from picrf._crf.spans import Edges, Posterior, Trellis, begin, go_on, states_of, trellis_of
from picrf._crf.tags import BEGIN, END, INSIDE, SINGLE
from picrf._runtime.jit import F64, I32, F32s, I32s, allocating_helper, helper, kernel
from picrf._runtime.simd import LANES, lanes_above, load, lowest_bit, splat, store

_LONG_SPAN = 64
_THRESHOLD_IF_LONG = 0.51
"""A long span must be likelier than not. Such spans cannot overlap, so time stays linear."""

Found = list[tuple[Any, ...]]
"""Each span's first token, last token, type and probability."""


@kernel
def likely_spans(
    edges: Edges,
    emissions: F32s,
    all_starts: I32,
    all_lengths: I32,
    spelling: I32s,
    threshold: float,
) -> tuple[tuple[I32s, F64], bool]:
    """The spans, and whether float32 could be trusted with every sequence. If not, they are void.

    A batch's spans are read straight from its lanes, while those are still in the cache.
    """
    graph, states, found = edges.graph, len(edges.graph.column), _nothing_found()
    workspace = make_workspace(graph, edges.factors, all_lengths)
    marginals = history(all_lengths, states)
    shares, first, safe = np.empty((2, states)), 0, True
    while safe and first < len(all_starts):
        count, width = next_batch(all_lengths, first)
        starts, lengths = all_starts[first : first + count], all_lengths[first : first + count]
        length = go_forward(graph, edges.factors, emissions, starts, lengths, width, workspace)
        stride = stride_of(states, width)
        for position in range(lengths[0], -1, -1):
            step_back(graph, length, width, position, workspace)
            for state in range(states - 1):
                place = position * stride + state * width
                beta = load(workspace.current, state * LANES)
                store(marginals, place, load(workspace.alphas, place) * beta)
        for lane in range(count):
            safe &= is_safe(workspace, lane)
        if safe:
            trellis = Trellis(marginals, workspace.alphas, stride, width, False, shares)
            _search(edges, trellis, stride, starts, lengths, spelling, threshold, found)
        first += count
    return _in_order(found, len(emissions)), safe


@kernel
def likely_spans_of(
    edges: Edges, posterior: Posterior, spelling: I32s, threshold: float
) -> tuple[I32s, F64]:
    """The same from a posterior, whose sequences may have needed log space."""
    bounds, found = posterior.bounds, _nothing_found()
    shares, lengths = np.empty((2, len(edges.graph.column))), np.empty(1, np.int32)
    for n in range(len(bounds) - 1):
        trellis, lengths[0] = trellis_of(posterior, n, shares), bounds[n + 1] - bounds[n]
        origin = bounds[n] * trellis.stride
        _search(edges, trellis, origin, bounds[n : n + 1], lengths, spelling, threshold, found)
    return _in_order(found, len(posterior.marginals))


@allocating_helper
def _nothing_found() -> Found:
    """An empty list whose type Numba can infer."""
    return [(0, 0, 0, 0.0) for _ in range(0)]


@helper
def _likely_lanes(edges: Edges, trellis: Trellis, place: int, tag: int, threshold: float) -> Any:
    """A bit for each lane where the tag's marginal at `place` may reach the threshold.

    Lanes past the last sequence read what follows in memory, which for a posterior is its
    `forwards`. The caller masks their bits.
    """
    total = splat(0.0)
    for state in states_of(edges.graph, tag):
        total = total + load(trellis.marginals, place + state * trellis.width)
    return lanes_above(total, 0.999 * threshold)  # The margin is for rounding.


@allocating_helper
def _search(
    edges: Edges,
    trellis: Trellis,
    origin: int,
    starts: I32,
    lengths: I32,
    spelling: I32s,
    threshold: float,
    found: Found,
) -> None:
    """Add to `found` the candidates of the sequences that lie side by side from the place `origin`.

    `so_far` is the probability that an entity of this type begins here and is still open, and
    `closed` that it ends with the walk's latest token.
    """
    for position in range(lengths[0]):
        place = origin + position * trellis.stride
        for kind in range(len(spelling)):
            single, opening = spelling[kind, SINGLE], spelling[kind, BEGIN]
            inside, end = spelling[kind, INSIDE], spelling[kind, END]
            lanes = _likely_lanes(edges, trellis, place, single, threshold)
            lanes |= _likely_lanes(edges, trellis, place, opening, threshold)
            lanes &= (1 << len(starts)) - 1
            while lanes:
                lane = lowest_bit(lanes)
                lanes &= lanes - 1
                first, here, before = starts[lane] + position, place + lane, opening
                closed = begin(edges, trellis, here, single, False)
                so_far = begin(edges, trellis, here, opening, opening == inside and position > 0)
                for step in range(1, lengths[lane] - position + 1):
                    needed = threshold if step <= _LONG_SPAN else max(threshold, _THRESHOLD_IF_LONG)
                    goes_on = so_far >= needed and position + step < lengths[lane]
                    onward = go_on(edges, trellis, here, step, before, inside) if goes_on else 0.0
                    if end == inside:
                        closed = so_far - onward
                    if closed >= needed:
                        found.append((first, first + step - 1, kind, min(closed, 1.0)))
                    if not goes_on:
                        break
                    if end != inside:
                        closed = go_on(edges, trellis, here, step, before, end)
                    so_far, before = onward, inside


@allocating_helper
def _in_order(found: Found, tokens: int) -> tuple[I32s, F64]:
    """A stable counting sort, by first token."""
    rows = np.zeros(tokens + 1, np.uint32)
    for span in found:
        rows[span[0] + 1] += 1
    for token in range(tokens):
        rows[token + 1] += rows[token]
    spans, probabilities = np.empty((len(found), 3), np.int32), np.empty(len(found))
    for first, last, kind, probability in found:
        row = rows[first]
        spans[row, 0], spans[row, 1], spans[row, 2] = first, last, kind
        probabilities[row], rows[first] = probability, row + 1
    return spans, probabilities
