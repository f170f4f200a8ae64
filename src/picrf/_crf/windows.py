"""Inference on a very long sequence in bounded memory, by checkpoints.

All that the tokens outside a *window* say about it is two *messages*, each a score by state:

    before[j] = log of the summed exp(score) of the paths from the sequence's start into state j
    after[i]  = the same, of the paths from state i to the sequence's end

With these as its start and end transitions, the window is a sequence of its own that has the whole
one's marginals. With max in place of the sum, it has the whole one's best path. One pass in each
direction finds the messages, and keeps nothing by token.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from picrf._crf.chain import Chain
from picrf._runtime.jit import F64, I32, U32, F32s, summing_kernel

OVERLAP = 1024
"""A window reaches so many tokens into the next, for the entities that cross the cut."""

_NEVER = -1e30
_FAINT = 1e-200


class Emissions(Protocol):
    """A `table` by token and column, or something that computes a run of its rows when asked."""

    def __getitem__(self, rows: slice, /) -> F32s: ...


class Window(NamedTuple):
    chain: Chain
    emissions: F32s
    bounds: I32
    """The window as one sequence, from 0."""
    start: int
    """The number of its first token among all the emissions."""
    core: slice
    """Those of its tokens that no other window answers for."""


def windows(
    chain: Chain, emissions: Emissions, start: int, stop: int, size: int, *, best: bool = False
) -> Iterator[Window]:
    """The sequence from `start` to `stop`, `size` tokens at a time. They serve for probabilities
    or, with `best`, for Viterbi. Each begins a token early, to tell where an entity goes on."""
    cuts, wiring = [*range(start, stop, size), stop], chain.graph.wiring
    starts = [max(cut - 1, start) for cut in cuts[:-1]]
    stops = [min(cut + OVERLAP, stop) for cut in cuts[1:]]
    forward = wiring.in_bounds, wiring.source, chain.transitions, wiring.column, best
    out_transitions = chain.transitions[wiring.out_edge]
    backward = wiring.out_bounds, wiring.out_target, out_transitions, wiring.column, best

    graph, boundary = chain.graph, len(wiring.column) - 1
    opening, closing = graph.source == boundary, graph.target == boundary
    before, last = np.full((2, boundary), _NEVER)
    before[graph.target[opening]] = chain.transitions[opening]
    last[graph.source[closing]] = chain.transitions[closing]
    afters = [last]
    for high, low in pairwise(reversed(stops)):
        rows = emissions[low:high][::-1].copy()
        afters.append(_pass_on(afters[-1], rows, *backward))

    for (cut, next_cut), low, high in zip(pairwise(cuts), starts, stops, strict=True):
        rows, bounds = emissions[low:high], np.array([0, high - low], np.int32)
        core = slice(cut - low, next_cut - low)
        yield Window(_between(chain, before, afters.pop()), rows, bounds, low, core)
        before = _pass_on(before, rows[: core.stop - 1], *forward)


def _between(chain: Chain, before: F64, after: F64) -> Chain:
    """The chain with an edge from the boundary to every state, and back, scored by the messages."""
    graph, boundary = chain.graph, len(before)
    inner = np.maximum(graph.source, graph.target) < boundary
    states, edge = np.arange(boundary, dtype=np.int32), np.full(boundary, boundary, np.int32)
    source = np.concatenate([graph.source[inner], edge, states])
    target = np.concatenate([graph.target[inner], states, edge])
    scores = np.concatenate([chain.transitions[inner], before - before.max(), after - after.max()])
    order = np.lexsort((source, target))
    return Chain(replace(graph, source=source[order], target=target[order]), scores[order])


@summing_kernel
def _pass_on(
    message: F64,
    emissions: F32s,
    bounds: U32,
    neighbours: U32,
    transitions: F64,
    column: U32,
    best: bool,
) -> F64:
    """The message on the other side of some tokens. State j's edges are a run of `neighbours`:

        message'[j] = logsumexp_i (message[i] + emissions[t, i] + transitions[i, j])

    A state may trail the best by more than float64's range and still win later, so one whose plain
    sum is faint is summed again around its own greatest term.
    """
    states, message, factors = len(message), message.copy(), np.exp(transitions)
    scores, odds = np.full(states + 1, _NEVER), np.zeros(states + 1)  # The boundary is last.
    for token in range(len(emissions)):
        top = _NEVER
        for state in range(states):
            message[state] += emissions[token, column[state]]
            top = max(top, message[state])
        for state in range(states):
            scores[state] = message[state] - top
            odds[state] = 0.0 if best else math.exp(scores[state])
        for state in range(states):
            edges, greatest, total = range(bounds[state], bounds[state + 1]), 0.0, 0.0
            if not best:
                for edge in edges:
                    total += odds[neighbours[edge]] * factors[edge]
            if total < _FAINT:
                greatest, total = _NEVER, 0.0
                for edge in edges:
                    greatest = max(greatest, scores[neighbours[edge]] + transitions[edge])
                if best or greatest == _NEVER:
                    message[state] = greatest
                    continue
                for edge in edges:
                    total += math.exp(scores[neighbours[edge]] + transitions[edge] - greatest)
            message[state] = greatest + math.log(total)
    return message
