"""The n best paths through one sequence."""

import numpy as np

from picrf._crf.chain import Chain
from picrf._runtime.jit import F64, F32s, I32s


def best_paths(chain: Chain, emissions: F32s, n: int) -> tuple[I32s, F64]:
    """The tags of the `n` best paths, or of all if there are fewer, and each one's score.

    It is Viterbi that keeps the n best partial paths into each state, not just the best.
    """
    graph = chain.graph
    boundary = len(graph.states) - 1
    out_bounds, out_edge = graph.wiring.out_bounds.astype(np.int64), graph.wiring.out_edge
    states, totals = np.array([boundary]), np.zeros(1)
    history = []
    for position in range(len(emissions) + 1):
        fanout = out_bounds[states + 1] - out_bounds[states]
        parents = np.arange(len(states)).repeat(fanout)
        shifts = (out_bounds[states] - fanout.cumsum() + fanout).repeat(fanout)
        edges = out_edge[np.arange(len(parents)) + shifts]
        legal = (graph.target[edges] == boundary) == (position == len(emissions))
        parents, edges = parents[legal], edges[legal]
        states = graph.target[edges]
        totals = totals[parents] + chain.transitions[edges] + chain.shift
        if position < len(emissions):
            totals += emissions[position, graph.column[states]]
        order = np.lexsort((-totals, states))
        kept = order[np.arange(len(order)) - states[order].searchsorted(states[order]) < n]
        states, totals = states[kept], totals[kept]
        history.append((states, parents[kept].astype(np.int32)))

    tags = np.empty((len(totals), len(emissions)), np.int32)
    ways = history.pop()[1]
    for position, (states, parents) in reversed(list(enumerate(history))):
        tags[:, position], ways = graph.tag[states[ways]], parents[ways]
    return tags, totals
