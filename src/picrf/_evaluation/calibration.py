"""Whether confidence means what it says, and what a threshold on it would do."""

from collections.abc import Sequence

import numpy as np

from picrf._evaluation.results import Bin, Calibration, Cut, Goal

_BINS = 10
_THRESHOLDS = (*(step / 20 for step in range(20)), 0.98, 0.99)
_FINE_THRESHOLDS = tuple(step / 1000 for step in range(1001))
_PRECISIONS = (0.8, 0.9, 0.95, 0.99)


def calibration(
    confidences: Sequence[float | None], right: Sequence[bool], gold: int, least: float
) -> Calibration | None:
    """From each prediction's confidence and fate. Those below `least` were already dropped."""
    if not confidences or None in confidences:
        return None
    confidence, correct = np.array(confidences, float), np.array(right)
    if not ((confidence >= 0) & (confidence <= 1)).all():
        return None
    places = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    bins = []
    for place in np.unique(places).tolist():
        inside = places == place
        means = float(confidence[inside].mean()), float(correct[inside].mean())
        bins.append(Bin(place / _BINS, (place + 1) / _BINS, int(inside.sum()), *means))
    gaps = sum(each.predicted * abs(each.confidence - each.precision) for each in bins)
    order = confidence.argsort()
    rising, correct_below = confidence[order], np.append(0, correct[order].cumsum())

    def cuts(steps: Sequence[float]) -> list[Cut]:
        thresholds = [least, *(step for step in steps if step > least)]
        dropped = rising.searchsorted(thresholds)
        hits, kept = correct_below[-1] - correct_below[dropped], len(rising) - dropped
        rows = zip(hits.tolist(), kept.tolist(), thresholds, strict=True)
        return [Cut.of(hit, size, gold, threshold=threshold) for hit, size, threshold in rows]

    fine = cuts(_FINE_THRESHOLDS)
    goals = [
        Goal(wanted, next((cut for cut in fine if cut.precision >= wanted), None))
        for wanted in _PRECISIONS
    ]
    return Calibration(gaps / len(confidence), bins, cuts(_THRESHOLDS), goals)
