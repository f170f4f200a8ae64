"""From training data to weights."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.hessian import approximate_hessian
from picrf._crf.layout import Layout, usage
from picrf._crf.objective import Objective
from picrf._crf.weights import FeatureWeights, Weights
from picrf._optimize.lbfgs import Settings, minimise
from picrf._runtime.jit import F32, F32s
from picrf._runtime.matrices import Matrix
from picrf._runtime.threads import ThreadPool

_HESSIAN_AT = (15, 45, 120)
"""The iterations before which the Hessian is approximated anew."""


@dataclass(frozen=True)
class Summary:
    iterations: int
    """Of L-BFGS, or passes of AdaGrad."""
    seconds_per_iteration: float
    loss: float
    converged: bool
    """False if training was cut short. AdaGrad always runs its course."""
    states: int
    weights: int


@dataclass(frozen=True)
class Learned:
    transitions: F32
    """By edge."""
    feature_weights: Matrix
    """By feature and column."""
    matrix: F32s
    """By dimension of the encoder's vectors, and column."""
    summary: Summary

    @classmethod
    def of(
        cls,
        graph: Graph,
        layout: Layout,
        weights: F32,
        iterations: int,
        seconds: float,
        loss: float,
        converged: bool,
    ) -> "Learned":
        size = layout.size - layout.matrix(weights)[:, graph.columns :].size
        pace, states = seconds / max(iterations, 1), len(graph.states) - 1
        return cls(
            layout.transitions(weights).astype(np.float32),
            layout.feature_weights(weights),
            layout.matrix(weights).copy(),
            Summary(iterations, pace, loss, converged, states, size),
        )

    def pruned(self, smallest: float) -> "Learned":
        """Without the features' weights that are nearer to zero than `smallest`."""
        kept = self.feature_weights.copy()
        kept.data[np.abs(kept.data) < smallest] = 0
        kept.eliminate_zeros()
        size = kept.nnz + len(self.transitions) + len(self.matrix) * kept.shape[1]
        summary = replace(self.summary, weights=size)
        return replace(self, feature_weights=kept, summary=summary)

    def in_use(self, graph: Graph) -> tuple[NDArray[np.intp], Weights]:
        """The features that got a weight other than zero, and the weights with just those."""
        used = np.flatnonzero(np.diff(self.feature_weights.indptr))
        rows = self.feature_weights[used]
        bounds, columns = rows.indptr.astype(np.int32), rows.indices.astype(np.int32)
        return used, Weights(graph, FeatureWeights(bounds, columns, rows.data), self.transitions)


def learn(
    graph: Graph,
    design: Design,
    layout: Layout,
    settings: Settings,
    threads: int,
    report: Callable[[int, float], None] = lambda iteration, loss: None,
) -> Learned:
    """Minimise the penalised loss. `report` gets each iteration's number and loss.

    Until the model is good enough to draw paths from, the preconditioner is a diagonal that
    shortens the steps of the weights that are used often.
    """
    with ThreadPool(threads) as pool:
        objective = Objective(graph, design, layout, pool)
        from_hessian = partial(approximate_hessian, objective, c1=settings.c1, c2=settings.c2)
        began = time.perf_counter()
        weights, loss, iterations, converged = minimise(
            objective,
            (usage(graph, design, layout) + 1) ** -0.5,
            settings,
            pool,
            report,
            preconditioners=dict.fromkeys(_HESSIAN_AT, from_hessian),
        )
    seconds = time.perf_counter() - began
    return Learned.of(graph, layout, weights, iterations, seconds, loss, converged)
