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
    """One model's results over all splits. Its numbers are their means."""

    predicted: list[list[Entity]]
    documents: int
    """Trained on."""
    iterations: int
    converged: bool
    states: int
    weights: int


def split(
    name: str,
    training: Sequence[Document],
    tested: Sequence[Document],
    held_out: Sequence[int],
    types: tuple[str, ...] | None,
) -> Split:
    present = learnable_types(name, training, types)
    wanted = labels(tested[place].entities for place in held_out)
    if absent := ", ".join(sorted(wanted.intersection(types or wanted).difference(present))):
        log.warning("%s has no %s to train on, so every model misses them there.", name, absent)
    return Split(name, training, held_out, types and present)


def fold_splits(
    documents: Sequence[Document], fold_of: Sequence[int], types: tuple[str, ...] | None
) -> list[Split]:
    splits = []
    for fold in sorted(set(fold_of)):
        training = [each for each, own in zip(documents, fold_of, strict=True) if own != fold]
        held_out = [place for place, own in enumerate(fold_of) if own == fold]
        splits.append(split(f"Fold {fold}", training, documents, held_out, types))
    return splits


def learnable_types(
    name: str, training: Sequence[Document], types: tuple[str, ...] | None
) -> tuple[str, ...]:
    present = labels(document.entities for document in training)
    if not (present := present.intersection(types or present)):
        raise PicrfError(
            f"{name} has no entities to train on. Give a corpus in which more notes are annotated."
        )
    return tuple(sorted(present))


def entities_only(options: Options) -> Options:
    """The options without the stages that only describe the entities that others found."""
    return replace(options, cues=False, attributes=(), codes=(), relations=())


def run(
    models: Sequence[Options],
    splits: Sequence[Split],
    tested: Sequence[Document],
    threads: int,
    title: str,
    *,
    quiet: bool = False,
) -> list[Trial]:
    """Each training would give its account of the corpus. The first does, unless `quiet`."""
    jobs = list(product(splits, range(len(models))))
    predicted: list[list[list[Entity]]] = [[[] for _ in tested] for _ in models]
    summaries: list[list[Summary]] = [[] for _ in models]
    share = max(1, threads // len(jobs))

    def train_and_tag(split: Split, number: int) -> None:
        first = split is splits[0] and number == 0
        model, summary = _fit(split, models[number], share, muted=quiet or not first)
        summaries[number].append(summary)
        found = model.tag_many([tested[place] for place in split.held_out], threads=share)
        for place, entities in zip(split.held_out, found, strict=True):
            predicted[number][place] = entities

    with progress(title, len(jobs)) as update:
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
            documents=round(fmean(len(split.training) for split in splits)),
            iterations=round(fmean(summary.iterations for summary in folds)),
            converged=all(summary.converged for summary in folds),
            states=round(fmean(summary.states for summary in folds)),
            weights=round(fmean(summary.weights for summary in folds)),
        )
        for found, folds in zip(predicted, summaries, strict=True)
    ]


def seconds_per_iteration(options: Options, split: Split) -> float:
    """From a short run alone on one thread, since trainings side by side slow each other."""
    brief = replace(
        entities_only(options),
        max_iterations=_TIMED_ITERATIONS,
        tune=False,
        evidence=False,
        calibrate=False,
    )
    return _fit(split, brief, 1, muted=True)[1].seconds_per_iteration


def _fit(split: Split, options: Options, threads: int, *, muted: bool) -> tuple[Model, Summary]:
    before = _muted.set(muted)
    try:
        return fit(split.training, replace(options, types=split.types), threads)
    finally:
        _muted.reset(before)
