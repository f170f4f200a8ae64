"""What the CRF finds in notes that it was not trained on: cross-validation inside training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picrf._crf.chain import Chain
from picrf._crf.decoding import decode
from picrf._crf.design import Design
from picrf._crf.sums import add_product
from picrf._crf.training import Learned
from picrf._options import Options
from picrf._progress import progress
from picrf._runtime.jit import F64, F32s, I32s
from picrf._runtime.matrices import rows_of
from picrf._runtime.simd import table
from picrf._stages.tagger.problem import Problem

FOLDS = 4
LEAST_NOTES, LEAST_ENTITIES = 20, 200
_RUNS = 20
_TOKENS_AT_ONCE = 2**14
_DELTA = 0.02
"""A loose stopping rule. These models only show how the final one will err."""


@dataclass(frozen=True)
class HeldOut:
    spans: I32s
    """In order of their first tokens."""
    probabilities: F64
    are_right: NDArray[np.bool_]


def can_hold_out(problem: Problem) -> bool:
    notes = int(problem.text_of.max()) + 1
    return notes >= LEAST_NOTES and len(problem.gold.spans) >= LEAST_ENTITIES


def hold_out(
    problem: Problem, options: Options, threads: int, least: float | None, title: str
) -> HeldOut:
    """Each fold's spans, as `decode` finds them with a model trained on the other folds."""
    found = []
    with progress(title, FOLDS) as update:
        for done, held in enumerate(masks(problem.text_of)):
            update(done, f"fold {done + 1} of {FOLDS}")
            found.append(_found_in(held, problem, options, threads, least))
    spans, probabilities = map(np.concatenate, zip(*found, strict=True))
    order = spans[:, 0].argsort(kind="stable")
    return HeldOut(spans[order], probabilities[order], _are_among(spans[order], problem.gold.exact))


def _are_among(spans: I32s, gold: I32s) -> NDArray[np.bool_]:
    """Each span's twelve bytes are compared as one value."""
    ours, theirs = (np.ascontiguousarray(each).view("V12").ravel() for each in (spans, gold))
    return np.isin(ours, theirs)


def _found_in(
    held: NDArray[np.bool_], problem: Problem, options: Options, threads: int, least: float | None
) -> tuple[I32s, F64]:
    learned = problem.learn(options, threads, ~held, _DELTA)
    design, chain = problem.design.only(held), Chain(problem.graph, learned.transitions)
    spans, own = decode(
        chain, problem.scheme, _scores(design, learned), design.counted_bounds, least
    )
    spans[:, :2] = np.flatnonzero(held)[spans[:, :2]]
    return spans, own


def masks(text_of: NDArray[np.unsignedinteger]) -> Iterator[NDArray[np.bool_]]:
    """Each fold's tokens. A fold is made of runs of neighbouring notes, since neighbours are
    often one patient's, or the sentences of one document."""
    texts = int(text_of.max()) + 1
    folds = np.arange(texts) * _RUNS // texts % FOLDS
    return ((folds == fold)[text_of] for fold in np.unique(folds))


def _scores(design: Design, learned: Learned) -> F32s:
    """Of the counted tokens."""
    weights, tokens = learned.feature_weights, np.flatnonzero(design.counted)
    scores, of_bundles = table(len(tokens), weights.shape[1]), (design.bundles @ weights).toarray()
    for start in range(0, len(tokens), _TOKENS_AT_ONCE):
        some, own = tokens[start:][:_TOKENS_AT_ONCE], scores[start:][:_TOKENS_AT_ONCE]
        direct, uses = rows_of(design.direct, some), rows_of(design.uses, some)
        own[:, : weights.shape[1]] = direct @ weights + uses @ of_bundles
        if design.vectors is not None:
            add_product(design.vectors[some], learned.matrix, own, False)
    return scores
