"""The probability that a span is exactly one entity. A span is (first token, last token, type).

A walk along the span keeps each state's *share*: the part of the paths through it that have spelled
the span so far. Shares times marginals sum to the probability of that much.
"""

import math
from typing import NamedTuple

import numpy as np

from picrf._crf.graph import Wiring
from picrf._crf.tags import BEGIN, END, INSIDE, SINGLE
from picrf._runtime.jit import (
    F32,
    F64,
    I32,
    U8,
    F32s,
    F64s,
    I32s,
    allocating_helper,
    helper,
    kernel,
)


class Edges(NamedTuple):
    graph: Wiring
    scores: F64
    factors: F32


class Posterior(NamedTuple):
    """What forward-backward leaves behind."""

    marginals: F32s
    forwards: F32s
    """By token and state."""
    in_logs: U8
    """By sequence: whether its `forwards` are logarithms."""
    bounds: I32


class Trellis(NamedTuple):
    """A posterior in any layout. A token has a *place*, and its next is `stride` further on. Its
    states' values lie `width` apart, from that place."""

    marginals: F32
    forwards: F32
    stride: int
    width: int
    in_logs: bool
    shares: F64s
    """Room for two tokens' shares. A walk's nth token has row n % 2."""


@allocating_helper
def trellis_of(posterior: Posterior, sequence: int, shares: F64s) -> Trellis:
    marginals, forwards, in_logs, _ = posterior
    logs = in_logs[sequence] != 0
    return Trellis(marginals.ravel(), forwards.ravel(), marginals.shape[1], 1, logs, shares)


@kernel
def span_probabilities(edges: Edges, posterior: Posterior, spelling: I32s, spans: I32s) -> F64:
    """Where the last tag does not itself close an entity, one more step takes away the paths that
    go on."""
    result, shares = np.empty(len(spans)), np.empty((2, len(edges.graph.column)))
    for n in range(len(spans)):
        first, last, kind = spans[n, 0], spans[n, 1], spans[n, 2]
        sequence = np.searchsorted(posterior.bounds, first, side="right") - 1
        start, stop = posterior.bounds[sequence], posterior.bounds[sequence + 1]
        trellis = trellis_of(posterior, sequence, shares)
        inside, end, place = spelling[kind, INSIDE], spelling[kind, END], first * trellis.stride
        tag = spelling[kind, SINGLE if first == last else BEGIN]
        probability = begin(edges, trellis, place, tag, tag == inside and first > start)
        for step in range(1, last - first + 1):
            before, tag = tag, end if first + step == last else inside
            probability = go_on(edges, trellis, place, step, before, tag)
        if end == inside and last + 1 < stop:
            probability -= go_on(edges, trellis, place, last - first + 1, tag, inside)
        result[n] = min(max(probability, 0.0), 1.0)
    return result


@helper
def begin(edges: Edges, trellis: Trellis, place: int, tag: int, may_go_on: bool) -> float:
    """The probability that an entity begins at `place` with `tag`. Under `io` the tag may instead
    go on from the token before."""
    total, shares, states = 0.0, trellis.shares, states_of(edges.graph, tag)
    if may_go_on:
        for state in states:
            shares[1, state] = 1.0
    for state in states:
        share = 1 - _share(edges, trellis, place, state, tag, 1) if may_go_on else 1.0
        shares[0, state] = share
        total += share * trellis.marginals[np.uint64(place + state * trellis.width)]
    return total


@helper
def go_on(edges: Edges, trellis: Trellis, first: int, step: int, before: int, tag: int) -> float:
    """The probability of the walk from the place `first`, with `tag` at `step` after `before`."""
    total, place, row = 0.0, first + step * trellis.stride, step & 1
    for state in states_of(edges.graph, tag):
        share = _share(edges, trellis, place, state, before, 1 - row)
        trellis.shares[np.uint32(row), state] = share
        total += share * trellis.marginals[np.uint64(place + state * trellis.width)]
    return total


@helper
def states_of(graph: Wiring, tag: int) -> range:
    return range(graph.tag_bounds[np.uint32(tag)], graph.tag_bounds[np.uint32(tag + 1)])


@helper
def _share(edges: Edges, trellis: Trellis, place: int, state: int, before: int, row: int) -> float:
    """The share that a state takes over from the states of the tag `before`. Given the text,

    P(state[t-1] = i | state[t] = j)  is proportional to  alpha[t-1, i] * factor[i->j]
    """
    (graph, scores, factors), (_, forwards, stride, width, in_logs, shares) = edges, trellis
    edge, stop = graph.in_bounds[state], graph.in_bounds[state + 1]
    stop = np.uint32(stop - (graph.source[stop - 1] == len(graph.column) - 1))
    low, high = graph.tag_bounds[np.uint32(before)], graph.tag_bounds[np.uint32(before + 1)]
    greatest, part, whole = -1e300, 0.0, 1e-300
    for each in range(edge, stop if in_logs else edge):
        alpha = forwards[place - stride + graph.source[each] * width]
        greatest = max(greatest, alpha + scores[each])
    for each in range(edge, stop):
        source = graph.source[each]
        alpha = np.float64(forwards[np.uint64(place - stride + source * width)])
        odds = math.exp(alpha + scores[each] - greatest) if in_logs else alpha * factors[each]
        whole += odds
        part += odds * shares[np.uint32(row), source] if low <= source < high else 0.0
    return part / whole
