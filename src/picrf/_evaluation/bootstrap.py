"""How much scores would change with another sample of documents.

A system is an array with a row for each document: its correct, predicted and gold entities.
Plain percentile intervals are too narrow for a few dozen documents, so the percentiles are moved
out as far as Student's t lies beyond the normal (the expanded percentile interval).
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtr, stdtrit

Counts = NDArray[np.int64]
Interval = tuple[float, float]

RESAMPLES = 2000
LEAST_DOCUMENTS = 5
"""With fewer, chance alone makes all of them favour one system well over 5% of the time."""

_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Difference:
    """A system's score minus a baseline's. Too few documents leave the rest `None`."""

    value: float
    interval: Interval | None
    p_value: float | None
    within_noise: bool | None


def intervals(system: Counts) -> dict[str, Interval] | None:
    """95% intervals of precision, recall and F1."""
    if len(system) < LEAST_DOCUMENTS:
        return None
    correct, predicted, gold = (totals := _resampled_totals(system)).T
    return {
        "precision": _interval(correct / np.maximum(predicted, 1), len(system)),
        "recall": _interval(correct / np.maximum(gold, 1), len(system)),
        "f1": _interval(_f1(totals), len(system)),
    }


def difference(system: Counts, baseline: Counts) -> Difference:
    """The paired test of F1: both systems are scored on the same resamples."""
    value = float(_f1(system.sum(axis=0)) - _f1(baseline.sum(axis=0)))
    n = len(system)
    if n < LEAST_DOCUMENTS:
        return Difference(value, None, None, None)
    totals = _resampled_totals(np.hstack([system, baseline]))
    gains = _f1(totals[:, :3]) - _f1(totals[:, 3:])
    low, high = _interval(gains, n)
    # The p-value is the level at which the interval would just reach zero.
    tail = (min((gains <= 0).sum(), (gains >= 0).sum()) + 1) / (RESAMPLES + 1)
    p_value = min(1.0, 2 * float(stdtr(n - 1, ndtri(tail) * sqrt((n - 1) / n))))
    return Difference(value, (low, high), p_value, low <= 0 <= high)


def _resampled_totals(counts: Counts) -> Counts:
    """Column sums over each resample of the rows.

    Equal rows are drawn as one, so a million sentences cost no more than their distinct counts,
    and the order of the documents does not matter.
    """
    rows, copies = np.unique(counts, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    step = max(1, _CELLS_AT_ONCE // len(rows))
    sizes = [min(step, RESAMPLES - done) for done in range(0, RESAMPLES, step)]
    shares = copies / len(counts)
    return np.vstack([random.multinomial(len(counts), shares, size) @ rows for size in sizes])


def _f1(totals: Counts) -> NDArray[np.float64]:
    correct, predicted, gold = totals.T
    return np.asarray(2 * correct / np.maximum(predicted + gold, 1))


def _interval(values: NDArray[np.float64], n: int) -> Interval:
    tail = ndtr(stdtrit(n - 1, 0.025) * sqrt(n / (n - 1)))
    low, high = np.quantile(values, [tail, 1 - tail])
    return float(low), float(high)
