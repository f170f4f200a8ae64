"""What the CRF finds in notes that it was not trained on: cross-validation inside training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picrf._crf.chain import Chain
from picrf._crf.decoding import decode
from picrf._crf.objective import emissions_of
from picrf._crf.stochastic import BOLD, STEADY, Pace
from picrf._crf.training import Learned
from picrf._options import Options
from picrf._progress import progress
from picrf._runtime.jit import F64, I32s
from picrf._runtime.threads import ThreadPool
from picrf._stages.tagger.corpus import FOLDS, Corpus, Mask
from picrf._stages.tagger.problem import Problem

CANDIDATE_THRESHOLD = 0.02
_UNDERFITTING = 1.25
"""So many times the bold model's errors. On public corpora the two are about even."""
_CHANCE_ERRORS = 3


@dataclass(frozen=True)
class HeldOut:
    corpus: Corpus
    spans: I32s
    """In order of their first tokens."""
    probabilities: F64
    are_right: NDArray[np.bool_]
    entities: int
    """How many there were to find."""
    mentions: dict[int | None, tuple[I32s, Mask]]
    """`Problem.mentions` for each fold left out. The problem itself is too large to keep."""


Found = tuple[I32s, F64]
"""Spans and their probabilities."""


def held_out_f1(
    problem: Problem, options: Options, threads: int, title: str, threshold: float | None
) -> float:
    """By cross-validation: of the best paths or, given a `threshold`, of all candidates. Each of
    those counts by its probability, which is steadier."""
    jobs = [partial(_of_fold, problem, options, fold, threshold) for fold in range(FOLDS)]
    spans, probabilities = _pooled(_run(jobs, options, threads, title))
    counts = np.ones(len(spans)) if threshold is None else probabilities
    right = counts[_are_among(spans, problem.corpus.exact)].sum()
    return float(2 * right / (counts.sum() + problem.corpus.entities))


def learn_with_folds(
    problem: Problem, options: Options, threads: int, threshold: float | None, may_give_up: bool
) -> tuple[Learned, HeldOut] | None:
    """A model of the whole corpus, and what each fold's model finds in that fold. With
    `may_give_up`, the result is None if AdaGrad underfits.

    A few steady passes cannot give one decisive feature the weight that it needs. That shows when
    a model with bolder steps makes far fewer errors in the first fold.
    """
    jobs: list[Callable[[int], Any]] = [partial(problem.learn, options)]
    jobs += [partial(_of_fold, problem, options, fold, threshold) for fold in range(FOLDS)]
    if may_give_up:
        jobs.append(partial(_of_fold, problem, options, 0, threshold, pace=BOLD))
    learned, *found = _run(jobs, options, threads, "Training")
    for of_bold in found[FOLDS:]:
        steady, bold = (_errors_in_first_fold(problem, *each) for each in (found[0], of_bold))
        if steady > _UNDERFITTING * bold + _CHANCE_ERRORS:
            return None
    return learned, _held_out(problem, found[:FOLDS])


def _run(
    jobs: Sequence[Callable[[int], Any]], options: Options, threads: int, title: str
) -> list[Any]:
    """Each job trains a model, given its threads. L-BFGS spreads each model over the threads, and
    AdaGrad gives each thread a model."""
    (at_once, each), done = (1, threads) if options.converge else (threads, 1), count(1)
    with progress(title, len(jobs)) as update, ThreadPool(at_once) as pool:

        def run(n: int) -> Any:
            result = jobs[n](each)
            update(finished := next(done), f"{finished} of {len(jobs)} models")
            return result

        return pool.run(len(jobs), run)


def _of_fold(
    problem: Problem,
    options: Options,
    fold: int,
    threshold: float | None,
    threads: int,
    pace: Pace = STEADY,
) -> Found:
    model = problem.learn(options, threads, fold, pace)
    return find_spans(problem, model, (problem.corpus.fold_of == fold) & problem.usable, threshold)


def _errors_in_first_fold(problem: Problem, spans: I32s, probabilities: F64) -> int:
    """False entities and missed ones."""
    among, gold = (problem.corpus.fold_of == 0) & problem.usable, problem.corpus.exact
    likely = spans[probabilities > 0.5]
    return len(likely) + int(among[gold[:, 0]].sum()) - 2 * int(_are_among(likely, gold).sum())


def _pooled(found: list[Found]) -> Found:
    spans, probabilities = map(np.concatenate, zip(*found, strict=True))
    order = spans[:, 0].argsort(kind="stable")
    return spans[order], probabilities[order]


def _held_out(problem: Problem, found: list[Found]) -> HeldOut:
    corpus, (spans, probabilities) = problem.corpus, _pooled(found)
    mentions = {without: problem.mentions(without) for without in (None, *range(FOLDS))}
    are_right = _are_among(spans, corpus.exact)
    return HeldOut(corpus, spans, probabilities, are_right, corpus.entities, mentions)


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
