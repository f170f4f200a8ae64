"""AdaGrad (Duchi and colleagues, 2011) on the few weights that a mini-batch touches."""

import numpy as np

from picrf._runtime.jit import F32, U32, kernel
from picrf._runtime.simd import prefetch

_AHEAD = 8


@kernel
def adagrad_step(
    bounds: U32, groups: U32, penalties: F32, rate: float, weights: F32, gradient: F32, squares: F32
) -> None:
    """For each weight of each of the groups, where group n has those from `bounds[n]` on:

        g = gradient + penalties[group] * weight
        squares += g^2
        weight  -= rate * g / sqrt(squares)

    It leaves their gradient zero, for the next batch.
    """
    last, step = len(groups) - 1, np.float32(rate)
    for n, group in enumerate(groups):
        later = groups[np.uint64(min(n + 2 * _AHEAD, last))]
        prefetch(bounds, later)
        prefetch(penalties, later)
        coming = bounds[groups[np.uint64(min(n + _AHEAD, last))]]
        prefetch(squares, coming)
        prefetch(weights, coming)
        prefetch(gradient, coming)
        penalty = penalties[group]
        for place in range(bounds[group], bounds[group + np.uint32(1)]):
            slope = gradient[place] + penalty * weights[place]
            squares[place] += slope * slope
            weights[place] -= step * slope / np.sqrt(squares[place])
            gradient[place] = 0
