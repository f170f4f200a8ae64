"""From tokens' attributes to their scores for each label, or straight to one sequence's path."""

import numpy as np

from picrf._crf.graph import Wiring
from picrf._runtime.jit import F32, I32, F32s, helper, kernel


@helper
def _add(entries: I32, counts: I32, bounds: I32, labels: I32, weights: F32, scores: F32s) -> None:
    values, first = entries.view(weights.dtype), 0
    for token in range(len(counts)):
        row, stop = scores[token], first + 2 * counts[token]
        for entry in range(first, stop, 2):
            attribute, value = entries[entry], values[entry + 1]
            if attribute >= 0 and value != 0:
                for weight in range(bounds[attribute], bounds[attribute + 1]):
                    row[labels[weight]] += value * weights[weight]
        first = stop


@kernel
def add_scores(
    entries: I32, counts: I32, bounds: I32, labels: I32, weights: F32, scores: F32s
) -> None:
    """`entries` alternates an attribute's number, negative if unknown, with the bits of its value.
    Token t has `counts[t]` of them. Attribute a has the weights from `bounds[a]` on."""
    _add(entries, counts, bounds, labels, weights, scores)


@kernel
def best_path(
    entries: I32,
    counts: I32,
    bounds: I32,
    labels: I32,
    weights: F32,
    label_count: int,
    graph: Wiring,
    transitions: F32,
) -> I32:
    """`add_scores` and `viterbi` for one sequence, with the same roundings and ties.

    A lone sequence would leave fifteen of `viterbi`'s lanes idle, and with two calls instead of
    this one `predict_single` takes about half as long again.
    """
    length, boundary = len(counts), len(graph.column) - 1
    scores = np.zeros((length, label_count), np.float32)
    _add(entries, counts, bounds, labels, weights, scores)
    bests = np.full((length + 1, boundary + 1), -np.inf, np.float32)
    bests[0, boundary] = 0
    for token in range(length):
        before, now, greatest = bests[token], bests[token + 1], np.float32(-np.inf)
        for state in range(boundary):
            best = np.float32(-np.inf)
            for edge in range(graph.in_bounds[state], graph.in_bounds[state + 1]):
                best = max(best, before[graph.source[edge]] + transitions[edge])
            now[state] = best + scores[token, graph.column[state]]
            greatest = max(greatest, now[state])
        for state in range(boundary):
            now[state] -= greatest

    path, state = np.empty(length, np.int32), boundary
    for token in range(length, 0, -1):
        edges = range(graph.in_bounds[state], graph.in_bounds[state + 1])
        top, state = np.float32(-np.inf), 0
        for edge in edges:
            value = bests[token, graph.source[edge]] + transitions[edge]
            if value > top:
                top, state = value, graph.source[edge]
        path[token - 1] = state
    return path
