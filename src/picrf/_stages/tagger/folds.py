"""What the CRF finds in notes that it was not trained on: cross-validation inside training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picrf._crf.chain import Chain
from picrf._crf.decoding import decode
from picrf._crf.objective import emissions_of
from picrf._options import Options
from picrf._progress import progress
from picrf._runtime.jit import F64, I32s
from picrf._stages.tagger.corpus import FOLDS, Corpus
from picrf._stages.tagger.problem import Problem

_DELTA = 0.02
"""A loose stopping rule. These models only show how the final one will err."""


@dataclass(frozen=True)
class HeldOut:
    corpus: Corpus
    spans: I32s
    """In order of their first tokens."""
    probabilities: F64
    are_right: NDArray[np.bool_]
    entities: int
    """How many there were to find."""


def hold_out(
    problem: Problem, options: Options, threads: int, threshold: float | None, title: str
) -> HeldOut:
    """Each fold's spans, as `decode` finds them with a model trained on the other folds."""
    corpus, found = problem.corpus, []
    with progress(title, FOLDS) as update:
        for done, fold in enumerate(corpus.folds()):
            update(done, f"fold {done + 1} of {FOLDS}")
            learned = problem.learn(options, threads, ~fold, _DELTA)
            design, chain = problem.design.only(fold), Chain(problem.graph, learned.transitions)
            emissions = emissions_of(problem.graph, design, learned)
            spans, probabilities = decode(
                chain, problem.scheme, emissions, design.counted_bounds, threshold
            )
            spans[:, :2] = np.flatnonzero(fold)[spans[:, :2]]
            found.append((spans, probabilities))
    spans, probabilities = map(np.concatenate, zip(*found, strict=True))
    order = spans[:, 0].argsort(kind="stable")
    are_right, entities = _are_among(spans[order], corpus.gold.exact), corpus.gold.counts.values()
    return HeldOut(corpus, spans[order], probabilities[order], are_right, sum(entities))


def _are_among(spans: I32s, gold: I32s) -> NDArray[np.bool_]:
    """Each span's twelve bytes are compared as one value."""
    ours, theirs = (np.ascontiguousarray(each).view("V12").ravel() for each in (spans, gold))
    return np.isin(ours, theirs)
