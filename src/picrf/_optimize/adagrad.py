"""AdaGrad (Duchi and colleagues, 2011) on the few weights that a mini-batch touches."""

import numpy as np

from picrf._runtime.jit import F32, U32, kernel
from picrf._runtime.simd import LANES, load, prefetch, splat, sqrt, store

_AHEAD = 8


@kernel
def adagrad_step(
    bounds: U32, groups: U32, penalties: F32, rate: float, weights: F32, gradient: F32, squares: F32
) -> None:
    """For each weight of each of the groups, where group n has those from `bounds[n]` on:

        g = gradient + penalties[group] * weight
        squares += g^2
        weight  -= rate * g / sqrt(squares)

    It leaves their gradient zero, for the next batch. A frequent feature has a weight for every
    column, so a group goes by whole SIMD vectors as far as it can.
    """
    last, step = len(groups) - 1, np.float32(rate)
    for n, group in enumerate(groups):
        later = groups[np.uint64(min(n + 2 * _AHEAD, last))]
        prefetch(bounds, later)
        prefetch(penalties, later)
        coming = bounds[groups[np.uint64(min(n + _AHEAD, last))]]
        for line in (coming, np.uint32(coming + LANES)):
            prefetch(squares, line)
            prefetch(weights, line)
            prefetch(gradient, line)
        penalty, first, stop = penalties[group], bounds[group], bounds[group + np.uint32(1)]
        while first + LANES <= stop:
            slopes = load(gradient, first) + load(weights, first) * penalty
            sums = load(squares, first) + slopes * slopes
            store(squares, first, sums)
            store(weights, first, load(weights, first) - slopes * step / sqrt(sums))
            store(gradient, first, splat(0.0))
            first = np.uint32(first + LANES)
        for place in range(first, stop):
            slope = gradient[place] + penalty * weights[place]
            squares[place] += slope * slope
            weights[place] -= step * slope / np.sqrt(squares[place])
            gradient[place] = 0
