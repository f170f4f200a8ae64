"""What the CRF finds in notes that it was not trained on: cross-validation inside training."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picrf._engine.chain import Chain
from picrf._engine.design import Design
from picrf._engine.sums import add_product
from picrf._engine.training import Learned
from picrf._engine.vectors import table
from picrf._jit import F64, F32s, I32s
from picrf._model.decoding import decode
from picrf._model.problem import Problem
from picrf._options import Options
from picrf._progress import progress

FOLDS = 4
_RUNS = 20
_DELTA = 0.02
"""A loose stopping rule. These models only show how the final one will err."""


@dataclass(frozen=True)
class HeldOut:
    spans: I32s
    """In order of their first tokens."""
    probabilities: F64


def folds_of(problem: Problem) -> NDArray[Any]:
    """Each token's fold. A fold is made of runs of neighbouring notes, since neighbours are often
    one patient's, or the sentences of one document."""
    return problem.text_of.astype(np.int64) * _RUNS // (problem.text_of.max() + 1) % FOLDS


def hold_out(
    problem: Problem, options: Options, threads: int, least: float | None, title: str
) -> HeldOut:
    """Each fold's spans, as `decode` finds them with a model trained on the other folds."""
    found = []
    with progress(title, FOLDS) as update:
        for done, held in enumerate(_masks(problem)):
            update(done, f"fold {done + 1} of {FOLDS}")
            learned = problem.learn(options, threads, ~held, _DELTA)
            design, chain = problem.design.only(held), Chain(problem.graph, learned.edge_scores)
            spans, own = decode(
                chain, problem.scheme, _scores(design, learned), design.bounds, least
            )
            spans[:, :2] = np.flatnonzero(held)[spans[:, :2]]
            found.append((spans, own))
    spans, probabilities = map(np.concatenate, zip(*found, strict=True))
    order = spans[:, 0].argsort(kind="stable")
    return HeldOut(spans[order], probabilities[order])


def _masks(problem: Problem) -> Iterator[NDArray[np.bool_]]:
    folds = folds_of(problem)
    return (folds == fold for fold in np.unique(folds))


def _scores(design: Design, learned: Learned) -> F32s:
    weights = learned.attribute_scores
    scores = table(len(design.tags), weights.shape[1])
    own = scores[:, : weights.shape[1]]
    own += (design.direct @ weights).toarray()
    own += design.uses @ (design.bundles @ weights).toarray()
    if design.vectors is not None:
        add_product(design.vectors, learned.matrix, scores, False)
    return scores
