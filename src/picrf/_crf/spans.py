"""The probability that a span is exactly one entity. A span is (first token, last token, type).

It is the probability that the tokens have the tags which spell the entity. A tag may have several
states, so a walk along the span keeps each state's *share*: the probability of the span's tags so
far, given that the path is in state j at token t.

    share[first, j] = 1
    share[t, j]     = sum_i share[t-1, i] * p(i at t-1 | j at t)
    p(tags from first to t) = sum_j share[t, j] * marginal[t, j]

Here i runs over the states of the span's tag at t-1, and j over those of its tag at t.

Under `iob2` and `io` no tag closes an entity, so the probability of going on with another inside
tag is subtracted. Under `io` none opens one either, so the first share leaves out the paths that
were already inside.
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
    transitions: F64
    factors: F32
    """exp(transitions)"""


class Posterior(NamedTuple):
    """What forward-backward leaves behind."""

    marginals: F32s
    forwards: F32s
    """Both by token and state. `forwards` are the alphas."""
    in_logs: U8
    """By sequence: whether its `forwards` are logarithms."""
    bounds: I32


class Trellis(NamedTuple):
    """A flat view of marginals and alphas, be they a `Posterior`'s rows or the lattice's lanes.

    The value of a state at a token is at `place + state * width`, and the next token's place is
    `stride` further on.
    """

    marginals: F32
    forwards: F32
    stride: int
    width: int
    in_logs: bool
    shares: F64s
    """A workspace for two tokens' shares. A walk's nth token has row n % 2."""


@allocating_helper
def trellis_of(posterior: Posterior, sequence: int, shares: F64s) -> Trellis:
    marginals, forwards, in_logs, _ = posterior
    logs = in_logs[sequence] != 0
    return Trellis(marginals.ravel(), forwards.ravel(), marginals.shape[1], 1, logs, shares)


@kernel
def span_probabilities(edges: Edges, posterior: Posterior, spelling: I32s, spans: I32s) -> F64:
    """The probability that each span is exactly one entity. `spelling` is a `Scheme`'s."""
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
    """Start a walk: the probability that an entity begins at `place` with `tag`. `may_go_on` says
    that the tag could instead continue an entity, as under `io`."""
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
    """Extend the walk that began at the place `first`, from the tag `before` to `tag` at token
    `step` of the span. Return the probability of all its tags so far."""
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
    """The share of a state, from `shares[row]` of the states of the tag `before`. Given the text,

    p(i at t-1 | j at t) = alpha[t-1, i] * factor[i->j] / sum_k alpha[t-1, k] * factor[k->j]
    """
    (graph, transitions, factors), (_, forwards, stride, width, in_logs, shares) = edges, trellis
    edge, stop = graph.in_bounds[state], graph.in_bounds[state + 1]
    # The edge from the boundary, which comes last, serves a sequence's first token only.
    stop = np.uint32(stop - (graph.source[stop - 1] == len(graph.column) - 1))
    low, high = graph.tag_bounds[np.uint32(before)], graph.tag_bounds[np.uint32(before + 1)]
    greatest, part, whole = -1e300, 0.0, 1e-300
    for each in range(edge, stop if in_logs else edge):
        alpha = forwards[place - stride + graph.source[each] * width]
        greatest = max(greatest, alpha + transitions[each])
    for each in range(edge, stop):
        source = graph.source[each]
        alpha = np.float64(forwards[np.uint64(place - stride + source * width)])
        odds = math.exp(alpha + transitions[each] - greatest) if in_logs else alpha * factors[each]
        whole += odds
        part += odds * shares[np.uint32(row), source] if low <= source < high else 0.0
    return part / whole
