"""The probability that a span is exactly one entity, and the spans where that is not small.

A span is (first token, last token, type).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from picrf._engine.graph import Wiring
from picrf._engine.tags import BEGIN, END, INSIDE, SINGLE
from picrf._engine.vectors import prefetch
from picrf._jit import F32, F64, I32, U8, U32, F32s, F64s, I32s, helper, kernel

_LOOK_AHEAD = 8
_LONG_SPAN = 64
_LEAST_IF_LONG = 0.51


class Posterior(NamedTuple):
    """What forward-backward leaves behind."""

    marginals: F32s
    forwards: F32s
    """By token and state."""
    in_logs: U8
    """By sequence: whether its `forwards` are logarithms."""
    bounds: I32


@kernel
def span_probabilities(
    graph: Wiring, edge_scores: F64, factors: F32, posterior: Posterior, spelling: I32s, spans: I32s
) -> F64:
    """A walk along the span keeps each state's *share*: the part of the paths through it that have
    spelled the span so far. At the last token, shares times marginals sum to the probability.

    Where the last tag does not itself close an entity, one more step takes away the paths that go
    on. Under `io`, a step before the first takes away those that began earlier.
    """
    marginals, forwards, in_logs, bounds = posterior
    tags, shares = graph.tag_bounds, np.empty((2, len(graph.column)))
    result, start, stop, logs = np.empty(len(spans)), 0, 0, False
    for n in range(len(spans)):
        first, last, kind = spans[n, 0], spans[n, 1], np.uint32(spans[n, 2])
        prefetch(forwards, spans[min(n + _LOOK_AHEAD, len(spans) - 1), 0] * forwards.shape[1])
        if not start <= first < stop:
            sequence = np.searchsorted(bounds, first, side="right") - 1
            start, stop, logs = bounds[sequence], bounds[sequence + 1], in_logs[sequence] != 0
        inside, end = np.uint32(spelling[kind, INSIDE]), np.uint32(spelling[kind, END])
        tag = np.uint32(spelling[kind, SINGLE if first == last else BEGIN])
        begins = first - 1 if tag == inside and first > start else first
        ends = last + 1 if end == inside and last + 1 < stop else last

        probability = 0.0
        for token in range(begins, ends + 1):
            here, before = np.uint32(token), tag
            if token > first:
                tag = end if token >= last else inside
            for state in range(tags[tag], tags[tag + 1]):
                share = 1.0
                if token > begins:
                    part = _share(
                        graph, edge_scores, factors, forwards, logs, here, state, before, shares
                    )
                    share = 1 - part if token == first else part
                shares[here & 1, state] = share
                probability += share * marginals[here, state] * ((token == last) - (token > last))
        result[n] = min(max(probability, 0.0), 1.0)
    return result


@helper
def _share(
    graph: Wiring,
    edge_scores: F64,
    factors: F32,
    forwards: F32s,
    in_logs: bool,
    token: np.uint32,
    state: int,
    before: np.uint32,
    shares: F64s,
) -> float:
    """The share that a state takes over from the states of the tag `before`. Given the text,

    P(state[t-1] = i | state[t] = j)  is proportional to  alpha[t-1, i] * factor[i->j]
    """
    row, boundary = np.uint32(token - 1), len(graph.column) - 1
    edge, stop = graph.in_bounds[state], graph.in_bounds[state + 1]
    stop = np.uint32(stop - (graph.source[stop - 1] == boundary))
    greatest, part, whole = -1e300, 0.0, 1e-300
    for each in range(edge, stop if in_logs else edge):
        greatest = max(greatest, forwards[row, graph.source[each]] + edge_scores[each])
    for each in range(edge, stop):
        source = graph.source[each]
        alpha = np.float64(forwards[row, source])
        odds = math.exp(alpha + edge_scores[each] - greatest) if in_logs else alpha * factors[each]
        whole += odds
        if graph.tag_bounds[before] <= source < graph.tag_bounds[before + 1]:
            part += odds * shares[row & 1, source]
    return part / whole


@helper
def _tag_marginal(tag_bounds: U32, marginals: F32s, token: int, tag: int) -> float:
    row, state = np.uint32(token), np.uint64(tag_bounds[np.uint32(tag)])
    total = np.float64(marginals[row, state])  # Most tags have this one state and no other.
    for other in range(state + np.uint64(1), np.uint64(tag_bounds[np.uint32(tag + 1)])):
        total += marginals[row, other]
    return total


@kernel
def candidate_spans(graph: Wiring, posterior: Posterior, spelling: I32s, least: float) -> I32s:
    """Spans in the order of their first tokens, among them all whose probability is `least` or
    more: a span is no likelier than any one of its tags, or than its neighbours keeping out.

    A long span must also be likelier than not. Such spans cannot overlap, so time stays linear.
    """
    marginals, bounds, tags = posterior.marginals, posterior.bounds, graph.tag_bounds
    found: list[tuple[Any, ...]] = [(np.int32(0), np.int32(0), np.int32(0)) for _ in range(0)]
    kinds = np.empty(len(spelling), np.uint32)
    for sequence in range(len(bounds) - 1):
        stop = bounds[sequence + 1]
        for first in range(bounds[sequence], stop):
            if _tag_marginal(tags, marginals, first, 0) > 1 - least:
                continue
            count = np.uint64(0)
            for kind in range(len(spelling)):
                single = _tag_marginal(tags, marginals, first, spelling[kind, SINGLE])
                begin = _tag_marginal(tags, marginals, first, spelling[kind, BEGIN])
                kinds[count] = kind
                count += np.uint64(max(single, begin) >= least)
            for n in range(count):
                kind = kinds[n]
                inside, ceiling = spelling[kind, INSIDE], 1.0
                if spelling[kind, BEGIN] == inside and first > bounds[sequence]:
                    ceiling -= _tag_marginal(tags, marginals, first - 1, inside)
                for last in range(first, stop):
                    alone = last == first
                    enough = least if last - first < _LONG_SPAN else max(least, _LEAST_IF_LONG)
                    if ceiling < enough:
                        break
                    closing = spelling[kind, SINGLE if alone else END]
                    closes = _tag_marginal(tags, marginals, last, closing)
                    if spelling[kind, END] == inside and last + 1 < stop:
                        closes = min(closes, 1 - _tag_marginal(tags, marginals, last + 1, inside))
                    if closes >= enough:
                        found.append((first, last, np.int32(kind)))
                    onward = spelling[kind, BEGIN if alone else INSIDE]
                    ceiling = min(ceiling, _tag_marginal(tags, marginals, last, onward))
    spans = np.empty((len(found), 3), np.int32)
    for n, span in enumerate(found):
        spans[n, 0], spans[n, 1], spans[n, 2] = span
    return spans
