"""What the CRF finds in notes that it was not trained on: cross-validation inside training."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from picrf._crf.chain import Chain
from picrf._crf.decoding import decode
from picrf._crf.objective import emissions_of
from picrf._crf.training import Learned
from picrf._options import Options
from picrf._progress import progress
from picrf._runtime.jit import F64, I32s
from picrf._runtime.threads import ThreadPool, map_in_order
from picrf._stages.tagger.corpus import FOLDS, Corpus, Mask
from picrf._stages.tagger.problem import Problem

CANDIDATE_THRESHOLD = 0.02


@dataclass(frozen=True)
class HeldOut:
    corpus: Corpus
    spans: I32s
    """In order of their first tokens."""
    probabilities: F64
    are_right: NDArray[np.bool_]
    entities: int
    """How many there were to find."""
    mentions: Callable[[int | None], tuple[I32s, Mask]]
    """As `Problem.mentions`."""

    @property
    def expected_f1(self) -> float:
        """With each span counted by its probability, which is steadier than by a threshold."""
        right = self.probabilities[self.are_right].sum()
        return float(2 * right / (self.probabilities.sum() + self.entities))


def learn_folds(
    problem: Problem, options: Options, threads: int, title: str, *, whole: bool = False
) -> list[Learned]:
    """A model without each fold, after one on the `whole` corpus if that is asked for. L-BFGS
    spreads each model over the threads, and AdaGrad gives each thread a model."""
    at_once, each = (1, threads) if options.converge else (threads, 1)
    left_out, done = [None] * whole + list(range(FOLDS)), count(1)
    with progress(title, len(left_out)) as update, ThreadPool(at_once) as pool:

        def learn(n: int) -> Learned:
            model = problem.learn(options, each, left_out[n])
            update(finished := next(done), f"{finished} of {len(left_out)} models")
            return model

        return pool.run(len(left_out), learn)


def hold_out(
    problem: Problem, models: list[Learned], threshold: float | None, threads: int
) -> HeldOut:
    """Each fold's spans, as found by the model that was trained without it."""
    corpus, folds = problem.corpus, problem.corpus.folds()

    def of_fold(n: int) -> tuple[I32s, F64]:
        return find_spans(problem, models[n], folds[n] & problem.usable, threshold)

    found = map_in_order(of_fold, range(FOLDS), threads)
    spans, probabilities = map(np.concatenate, zip(*found, strict=True))
    order = spans[:, 0].argsort(kind="stable")
    are_right = _are_among(spans[order], corpus.exact)
    return HeldOut(
        corpus, spans[order], probabilities[order], are_right, corpus.entities, problem.mentions
    )


def find_spans(
    problem: Problem, model: Learned, among: Mask, threshold: float | None
) -> tuple[I32s, F64]:
    """What `decode` finds in some of the corpus's sequences."""
    design, chain = problem.design.only(among), Chain(problem.graph, model.transitions)
    emissions = emissions_of(problem.graph, design, model)
    spans, probabilities = decode(
        chain, problem.scheme, emissions, design.counted_bounds, threshold
    )
    spans[:, :2] = np.flatnonzero(among)[spans[:, :2]]
    return spans, probabilities


def _are_among(spans: I32s, gold: I32s) -> NDArray[np.bool_]:
    """Each span's twelve bytes are compared as one value."""
    ours, theirs = (np.ascontiguousarray(each).view("V12").ravel() for each in (spans, gold))
    return np.isin(ours, theirs)
