"""The optimiser's first guess at the inverse Hessian.

It shapes the path alone: the penalties and the stopping rule see the true weights.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from picrf._runtime.jit import F32, F64, I32, helper, summing_kernel


def triangle(size: int) -> F64:
    """Zeros for the lower triangle of a matrix, row after row."""
    return np.zeros(size * (size + 1) // 2)


@helper
def row_of(lower: F64, row: int) -> F64:
    return lower[row * (row + 1) // 2 :]


@summing_kernel
def cholesky(lower: F64, size: int) -> None:
    """Overwrite a symmetric matrix's `triangle` with L, where L @ L.T is the matrix. LAPACK would
    do it, but its last bits change with its thread count."""
    for row in range(size):
        own = row_of(lower, row)
        for column in range(row + 1):
            other, total = row_of(lower, column), 0.0
            for k in range(column):
                total += own[k] * other[k]
            rest = own[column] - total
            own[column] = rest / other[column] if column < row else math.sqrt(rest)


@summing_kernel
def _solve(lower: F64, a: F64, b: F64) -> None:
    """Multiply both vectors, in place, by the inverse of L @ L.T."""
    for row in range(len(a)):
        own, with_a, with_b = row_of(lower, row), 0.0, 0.0
        for k in range(row):
            with_a += own[k] * a[k]
            with_b += own[k] * b[k]
        a[row], b[row] = (a[row] - with_a) / own[row], (b[row] - with_b) / own[row]
    for row in range(len(a) - 1, -1, -1):
        own = row_of(lower, row)
        a[row] = of_a = a[row] / own[row]
        b[row] = of_b = b[row] / own[row]
        for k in range(row):
            a[k] -= own[k] * of_a
            b[k] -= own[k] * of_b


@dataclass(frozen=True)
class Metric:
    """A diagonal for most weights, and one full block for the few `stiff` ones."""

    scale: F32
    """The diagonal, which is zero for the stiff weights."""
    stiff: I32 = field(default_factory=lambda: np.empty(0, np.int32))
    lower: F64 = field(default_factory=lambda: triangle(0))
    """The Cholesky factor of their block of the Hessian."""

    def solve(self, a: F32, b: F32) -> tuple[F64, F64]:
        """The block's inverse times two vectors of the stiff weights."""
        x, y = a.astype(np.float64), b.astype(np.float64)
        _solve(self.lower, x, y)
        return x, y
