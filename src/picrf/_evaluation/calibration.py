"""Whether confidence means what it says, and what a threshold on it would do."""

from collections.abc import Sequence

import numpy as np

from picrf._evaluation.results import Bin, Calibration, Cut

_BINS = 10
_THRESHOLDS = (*(step / 20 for step in range(20)), 0.98, 0.99)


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
    cuts = []
    for threshold in [least, *(step for step in _THRESHOLDS if step > least)]:
        kept = correct[confidence >= threshold]
        cuts.append(Cut.of(int(kept.sum()), len(kept), gold, threshold=threshold))
    return Calibration(gaps / len(confidence), bins, cuts)
