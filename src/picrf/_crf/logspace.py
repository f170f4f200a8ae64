"""Forward-backward for one sequence in float64 log space: slow, and safe with any weights."""

import math

import numpy as np

from picrf._crf.graph import Wiring
from picrf._runtime.jit import F64, U32, F32s, helper, kernel


@helper
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low == -np.inf else high + math.log1p(math.exp(low - high))


@kernel
def log_forward_backward(
    graph: Wiring,
    transitions: F64,
    emissions: F32s,
    output_column: U32,
    marginals: F32s,
    forwards: F32s,
    edge_counts: F64,
) -> float:
    """As `lattice.forward_backward`, except that `forwards` gets the logarithm of alpha.

    alpha[t, j]  = emissions[t, j] + logsumexp_i (alpha[t-1, i] + transitions[i->j])
    beta[t-1, i] = logsumexp_j (transitions[i->j] + emissions[t, j] + beta[t, j])
    """
    length, states = len(emissions), len(graph.column)
    boundary = states - 1
    alpha = np.full((length + 2, states), -np.inf)
    alpha[0, boundary] = 0.0
    for position in range(length + 1):
        for state in range(boundary) if position < length else range(boundary, states):
            total = -np.inf
            for edge in range(graph.in_bounds[state], graph.in_bounds[state + 1]):
                total = _log_add(total, alpha[position, graph.source[edge]] + transitions[edge])
            emit = emissions[position, graph.column[state]] if position < length else 0.0
            alpha[position + 1, state] = total + emit
    log_z = float(alpha[length + 1, boundary])

    beta = np.full((2, states), -np.inf)
    beta[length % 2, boundary] = 0.0
    marginals[:] = 0
    for position in range(length, -1, -1):
        here, before = beta[position % 2], beta[1 - position % 2]
        before[:] = -np.inf
        greatest = -np.inf
        for state in range(boundary):
            greatest = max(greatest, alpha[position + 1, state])
        for state in range(boundary) if position < length else range(boundary, states):
            ahead = here[state]
            if position < length:
                joint = alpha[position + 1, state] + here[state]
                marginals[position, output_column[state]] += math.exp(joint - log_z)
                if len(forwards):
                    forwards[position, state] = alpha[position + 1, state] - greatest
                ahead += emissions[position, graph.column[state]]
            for edge in range(graph.in_bounds[state], graph.in_bounds[state + 1]):
                source, onward = graph.source[edge], transitions[edge] + ahead
                before[source] = _log_add(before[source], onward)
                if len(edge_counts):
                    uses = math.exp(alpha[position, source] + onward - log_z)
                    edge_counts[edge] += uses
    return log_z
