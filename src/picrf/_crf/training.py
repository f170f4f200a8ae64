"""From training data to weights."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.hessian import sketch
from picrf._crf.layout import Layout, usage
from picrf._crf.objective import Objective
from picrf._optimize.lbfgs import Settings, minimise
from picrf._runtime.jit import F32, F32s
from picrf._runtime.matrices import Matrix
from picrf._runtime.threads import ThreadPool

_SKETCH_AT = (15, 45, 120)


@dataclass(frozen=True)
class Summary:
    iterations: int
    seconds_per_iteration: float
    loss: float
    converged: bool
    states: int
    weights: int


@dataclass(frozen=True)
class Learned:
    transitions: F32
    feature_weights: Matrix
    matrix: F32s
    summary: Summary


def learn(
    graph: Graph,
    design: Design,
    layout: Layout,
    settings: Settings,
    threads: int,
    report: Callable[[int, float], None] = lambda iteration, loss: None,
) -> Learned:
    with ThreadPool(threads) as pool:
        objective = Objective(graph, design, layout, pool)
        measures = dict.fromkeys(
            _SKETCH_AT, partial(sketch, objective, c1=settings.c1, c2=settings.c2)
        )
        began = time.perf_counter()
        weights, loss, iterations, converged = minimise(
            objective,
            (usage(graph, design, layout) + 1) ** -0.5,
            settings,
            pool,
            report,
            measures=measures,
        )
        seconds = (time.perf_counter() - began) / max(iterations, 1)
    padding = layout.matrix(weights)[:, graph.columns :].size
    states = len(graph.states) - 1
    return Learned(
        layout.transitions(weights).astype(np.float32),
        layout.feature_weights(weights),
        layout.matrix(weights).copy(),
        Summary(iterations, seconds, loss, converged, states, layout.size - padding),
    )
