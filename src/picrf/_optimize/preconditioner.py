"""The preconditioner: the guess at the inverse Hessian that L-BFGS starts from.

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
    """A `triangle` from the start of this row on."""
    return lower[row * (row + 1) // 2 :]


@summing_kernel
def cholesky(lower: F64, size: int) -> None:
    """Overwrite a symmetric matrix's `triangle` with L, where L @ L.T is the matrix.

    LAPACK's last bits change with its thread count, and then so would the model's bytes.
    """
    for row in range(size):
        line = row_of(lower, row)
        for column in range(row + 1):
            other, total = row_of(lower, column), 0.0
            for k in range(column):
                total += line[k] * other[k]
            rest = line[column] - total
            line[column] = rest / other[column] if column < row else math.sqrt(rest)


@summing_kernel
def _solve(lower: F64, a: F64, b: F64) -> None:
    """Multiply both vectors, in place, by the inverse of L @ L.T."""
    for row in range(len(a)):
        line, with_a, with_b = row_of(lower, row), 0.0, 0.0
        for k in range(row):
            with_a += line[k] * a[k]
            with_b += line[k] * b[k]
        a[row], b[row] = (a[row] - with_a) / line[row], (b[row] - with_b) / line[row]
    for row in range(len(a) - 1, -1, -1):
        line = row_of(lower, row)
        a[row] = of_a = a[row] / line[row]
        b[row] = of_b = b[row] / line[row]
        for k in range(row):
            a[k] -= line[k] * of_a
            b[k] -= line[k] * of_b


@dataclass(frozen=True)
class Preconditioner:
    """A diagonal for most weights, and a full matrix for the few in `block`."""

    scale: F32
    """The diagonal of the inverse Hessian. It is zero for the block's weights."""
    block: I32 = field(default_factory=lambda: np.empty(0, np.int32))
    """The numbers of those weights."""
    lower: F64 = field(default_factory=lambda: triangle(0))
    """The Cholesky factor of their part of the Hessian."""

    def solve(self, a: F32, b: F32) -> tuple[F64, F64]:
        """The inverse of the block's Hessian times each of two vectors, in one pass over it."""
        x, y = a.astype(np.float64), b.astype(np.float64)
        _solve(self.lower, x, y)
        return x, y
