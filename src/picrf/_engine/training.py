"""From training data to weights."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from picrf._engine.curvature import sketch
from picrf._engine.design import Design
from picrf._engine.graph import Graph
from picrf._engine.lbfgs import Settings, minimise
from picrf._engine.matrices import Matrix
from picrf._engine.objective import Objective
from picrf._engine.threads import Team
from picrf._engine.weights import Layout, usage
from picrf._jit import F32, F32s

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
    edge_scores: F32
    attribute_scores: Matrix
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
    with Team(threads) as team:
        objective = Objective(graph, design, layout, team)
        measures = dict.fromkeys(
            _SKETCH_AT, partial(sketch, objective, c1=settings.c1, c2=settings.c2)
        )
        began = time.perf_counter()
        weights, loss, iterations, converged = minimise(
            objective,
            (usage(graph, design, layout) + 1) ** -0.5,
            settings,
            team,
            report,
            measures=measures,
        )
        seconds = (time.perf_counter() - began) / max(iterations, 1)
    padding = layout.matrix(weights)[:, graph.columns :].size
    states = len(graph.states) - 1
    return Learned(
        layout.edge_scores(weights).astype(np.float32),
        layout.attribute_scores(weights),
        layout.matrix(weights).copy(),
        Summary(iterations, seconds, loss, converged, states, layout.size - padding),
    )
