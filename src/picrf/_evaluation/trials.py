"""Training several models on the same splits of a corpus, and tagging what each split holds out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean

from picrf._crf.training import Summary
from picrf._documents import Document, Entity
from picrf._errors import PicrfError
from picrf._evaluation.scoring import labels
from picrf._model import Model
from picrf._model.training import fit
from picrf._options import Options
from picrf._progress import log, progress

_TIMED_ITERATIONS = 20

# Each training gives its account of the corpus. The first one's is enough.
_muted = ContextVar("muted", default=False)
log.addFilter(lambda record: not _muted.get())


@dataclass(frozen=True)
class Split:
    name: str
    training: Sequence[Document]
    held_out: Sequence[int]
    """Places among the tested documents."""
    types: tuple[str, ...] | None
    """Those of the chosen types that `training` has."""


@dataclass(frozen=True)
class Trial:
    """One model's results over all splits."""

    predicted: list[list[Entity]]
    iterations: int
    converged: bool
    seconds_per_iteration: float
    states: int
    weights: int


def split(
    name: str,
    training: Sequence[Document],
    tested: Sequence[Document],
    held_out: Sequence[int],
    types: tuple[str, ...] | None,
) -> Split:
    present = labels(document.entities for document in training)
    wanted = labels(tested[place].entities for place in held_out)
    if types:
        present, wanted = present.intersection(types), wanted.intersection(types)
    if not present:
        raise PicrfError(
            f"{name} has no entities to train on. Give a corpus in which more notes are annotated."
        )
    if absent := ", ".join(sorted(wanted - present)):
        log.warning("%s has no %s to train on, so every model misses them there.", name, absent)
    return Split(name, training, held_out, types and tuple(sorted(present)))


def run(
    models: Sequence[Options], splits: Sequence[Split], tested: Sequence[Document], threads: int
) -> list[Trial]:
    jobs = list(product(splits, range(len(models))))
    predicted: list[list[list[Entity]]] = [[[] for _ in tested] for _ in models]
    summaries: list[list[Summary]] = [[] for _ in models]
    share = max(1, threads // len(jobs))

    def train_and_tag(split: Split, number: int) -> None:
        first = split is splits[0] and number == 0
        model, summary = _fit(split, models[number], share, muted=not first)
        summaries[number].append(summary)
        found = model.tag_many([tested[place] for place in split.held_out], threads=share)
        for place, entities in zip(split.held_out, found, strict=True):
            predicted[number][place] = entities

    with progress("Comparing", len(jobs)) as update:
        update(0, f"0 of {len(jobs)} models trained")
        pool = ThreadPoolExecutor(threads)
        try:
            running = [pool.submit(train_and_tag, *job) for job in jobs]
            for done, job in enumerate(as_completed(running), 1):
                job.result()
                update(done, f"{done} of {len(jobs)} models trained")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [
            Trial(
                found,
                iterations=round(fmean(summary.iterations for summary in folds)),
                converged=all(summary.converged for summary in folds),
                seconds_per_iteration=_seconds_per_iteration(options, splits[0]),
                states=round(fmean(summary.states for summary in folds)),
                weights=round(fmean(summary.weights for summary in folds)),
            )
            for options, found, folds in zip(models, predicted, summaries, strict=True)
        ]


def _fit(split: Split, options: Options, threads: int, *, muted: bool) -> tuple[Model, Summary]:
    before = _muted.set(muted)
    try:
        return fit(split.training, replace(options, types=split.types), threads)
    finally:
        _muted.reset(before)


def _seconds_per_iteration(options: Options, split: Split) -> float:
    """From a short run alone on one thread, since trainings side by side slow each other."""
    brief = replace(
        options,
        max_iterations=_TIMED_ITERATIONS,
        tune=False,
        evidence=False,
        calibrate=False,
        attributes=(),
    )
    return _fit(split, brief, 1, muted=True)[1].seconds_per_iteration
