"""The probability that a span is exactly one entity, and the spans where that is not small.

A span is (first token, last token, type).
"""

import math
from typing import NamedTuple

import numpy as np

from picrf._engine.graph import Wiring
from picrf._engine.tags import BEGIN, END, INSIDE, SINGLE
from picrf._jit import F64, I32, U8, U32, F32s, I32s, helper, kernel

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
    graph: Wiring, edge_scores: F64, factors: F64, posterior: Posterior, spelling: I32s, spans: I32s
) -> F64:
    """Given the text, the states are a Markov chain that can be walked backwards:

        P(state[t-1] = i | state[t] = j)  is proportional to  alpha[t-1, i] * factor[i->j]

    A walk starts from the marginals at the span's last token, and keeps to the span's tags. Where
    the last tag does not itself close an entity, a second walk takes away the paths that go on.
    Under `io`, a last step takes away those that began earlier.
    """
    marginals, forwards, in_logs, bounds = posterior
    mass = np.empty((2, len(graph.column)))
    odds = np.empty(len(graph.column))
    result = np.empty(len(spans))
    for n in range(len(spans)):
        first, last, kind = spans[n, 0], spans[n, 1], spans[n, 2]
        inside = spelling[kind, INSIDE]
        opening = spelling[kind, SINGLE if first == last else BEGIN]
        closing = spelling[kind, SINGLE if first == last else END]
        sequence = np.searchsorted(bounds, first, side="right") - 1
        may_go_on = spelling[kind, END] == inside and last + 1 < bounds[sequence + 1]
        may_start_earlier = opening == inside and first > bounds[sequence]

        probability = 0.0
        for later in range(1 + may_go_on):
            token, tag = last + later, inside if later else closing
            for state in range(graph.tag_bounds[tag], graph.tag_bounds[tag + 1]):
                mass[token & 1, state] = marginals[token, state]
            while True:
                states = range(graph.tag_bounds[tag], graph.tag_bounds[tag + 1])
                if token <= first:
                    sign = -1.0 if (token < first) != (later == 1) else 1.0
                    for state in states:
                        probability += sign * mass[token & 1, state]
                    if token < first or not may_start_earlier:
                        break
                token -= 1
                tag = closing if token == last else opening if token == first else inside
                low, high = graph.tag_bounds[tag], graph.tag_bounds[tag + 1]
                for source in range(low, high):
                    mass[token & 1, source] = 0.0
                for state in states:
                    edge, stop = graph.in_bounds[state], graph.in_bounds[state + 1]
                    greatest, total = -1e300, 1e-300
                    if in_logs[sequence]:
                        for e in range(edge, stop):
                            odds[e - edge] = forwards[token, graph.source[e]] + edge_scores[e]
                            if graph.source[e] < len(graph.column) - 1:
                                greatest = max(greatest, odds[e - edge])
                    for e in range(edge, stop):
                        if graph.source[e] == len(graph.column) - 1:
                            odds[e - edge] = 0.0
                        elif in_logs[sequence]:
                            odds[e - edge] = math.exp(odds[e - edge] - greatest)
                        else:
                            odds[e - edge] = forwards[token, graph.source[e]] * factors[e]
                        total += odds[e - edge]
                    share = mass[1 - (token & 1), state] / total
                    for e in range(edge, stop):
                        if low <= graph.source[e] < high:
                            mass[token & 1, graph.source[e]] += share * odds[e - edge]
        result[n] = min(max(probability, 0.0), 1.0)
    return result


@helper
def _tag_marginal(tag_bounds: U32, marginals: F32s, token: int, tag: int) -> float:
    total = 0.0
    for state in range(tag_bounds[tag], tag_bounds[tag + 1]):
        total += marginals[token, state]
    return total


@kernel
def candidate_spans(graph: Wiring, posterior: Posterior, spelling: I32s, least: float) -> I32s:
    """Spans in the order of their first tokens, among them all whose probability is `least` or
    more: a span is no likelier than any one of its tags, or than its neighbours keeping out.

    A long span must also be likelier than not. Such spans cannot overlap, so time stays linear.
    """
    marginals, bounds, tags = posterior.marginals, posterior.bounds, graph.tag_bounds
    found = [np.int32(0) for _ in range(0)]
    for sequence in range(len(bounds) - 1):
        stop = bounds[sequence + 1]
        for first in range(bounds[sequence], stop):
            if _tag_marginal(tags, marginals, first, 0) > 1 - least:
                continue
            for kind in range(len(spelling)):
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
                        found.append(np.int32(first))
                        found.append(np.int32(last))
                        found.append(np.int32(kind))
                    onward = spelling[kind, BEGIN if alone else INSIDE]
                    ceiling = min(ceiling, _tag_marginal(tags, marginals, last, onward))
    spans = np.empty((len(found) // 3, 3), np.int32)
    for n in range(len(found)):
        spans[n // 3, n % 3] = found[n]
    return spans
