"""How the scores grow with the number of notes that are trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from picrf._documents import Document
from picrf._errors import PicrfError
from picrf._evaluation import bootstrap, trials
from picrf._evaluation.bootstrap import Counts, Difference, Interval
from picrf._evaluation.folds import shuffled_groups
from picrf._evaluation.results import Scores
from picrf._options import Options
from picrf._progress import log

_DIVISORS = (8, 4, 2)
"""Each size is twice the last, so the whole curve costs less than one more full training."""


@dataclass(frozen=True)
class Step(Scores):
    """A point of the curve. Every point is scored on the same notes."""

    documents: int
    """Trained on, as the mean over the folds."""
    intervals: dict[str, Interval] | None
    difference: Difference | None
    """In F1, from the point before."""


def smaller_trials(
    models: Sequence[Options],
    splits: Sequence[trials.Split],
    tested: Sequence[Document],
    group_by: str | None,
    seed: int,
    threads: int,
) -> list[dict[Options, trials.Trial]]:
    """The models trained on an eighth, a quarter and a half of each split's training notes.

    Each share holds the one before it, as a corpus does while it grows.
    """
    orders = [
        [place for group in shuffled_groups(split.training, group_by, seed) for place in group]
        for split in splits
    ]
    tagging_only = [trials.entities_only(options) for options in models]
    results = []
    for divisor in _DIVISORS:
        title = f"Training on 1/{divisor} of the notes"
        try:
            shares = [
                _narrowed(split, sorted(order[: len(order) // divisor]))
                for split, order in zip(splits, orders, strict=True)
            ]
            found = trials.run(tagging_only, shares, tested, threads, title, quiet=True)
        except PicrfError as error:
            log.warning("The learning curve leaves out 1/%d of the notes. %s", divisor, error)
        else:
            results.append(dict(zip(models, found, strict=True)))
    return results


def _narrowed(split: trials.Split, places: list[int]) -> trials.Split:
    training = [split.training[place] for place in places]
    present = trials.learnable_types(split.name, training, split.types)
    return replace(split, training=training, types=split.types and present)


def steps(sizes: Sequence[int], counts: Sequence[Counts]) -> list[Step]:
    """From each point's number of training notes, and its hits in each resampled unit."""
    return [
        Step.of(
            *own.sum(axis=0).tolist(),
            documents=size,
            intervals=bootstrap.intervals(own),
            difference=None if before is None else bootstrap.difference(own, before),
        )
        for size, own, before in zip(sizes, counts, [None, *counts], strict=False)
    ]
