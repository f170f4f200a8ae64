"""From candidate spans, which may overlap, to entities."""

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.jit import F64, I32, U8, I32s, kernel


def likeliest(spans: I32s, confidence: F64, threshold: float, tokens: int) -> NDArray[np.intp]:
    """The rows of the spans that reach the threshold, less any that a likelier one overlaps."""
    (likely,) = (confidence >= threshold).nonzero()
    best_first = likely[(-confidence[likely]).argsort(kind="stable")].astype(np.int32)
    return _without_overlaps(spans, best_first, tokens).view(bool).nonzero()[0]


@kernel
def _without_overlaps(spans: I32s, order: I32, tokens: int) -> U8:
    """Mark each span of `order` in turn, unless a marked one overlaps it."""
    kept, taken = np.zeros(len(spans), np.uint8), np.zeros(tokens, np.uint8)
    for n in order:
        clashes = 0
        for token in range(spans[n, 0], spans[n, 1] + 1):
            clashes += taken[token]
        if not clashes:
            kept[n] = 1
            for token in range(spans[n, 0], spans[n, 1] + 1):
                taken[token] = 1
    return kept
