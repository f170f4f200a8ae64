"""Sparse matrices of few rows and very many columns.

SciPy's sums, products and choices of columns each take time for every column, which for a block of
tokens is most of their work. These take time for the entries alone. They may leave several entries
in one cell, which stand for their sum.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._jit import I32

Matrix = Any
"""A SciPy CSR array."""


def added(a: Matrix, b: Matrix) -> Matrix:
    both = sparse.hstack([a, b], "csr", np.float32)
    both.indices[both.indices >= a.shape[1]] -= a.shape[1]
    return sparse.csr_array((both.data, both.indices, both.indptr), a.shape)


def product(a: Matrix, b: Matrix) -> Matrix:
    rows = b[a.indices]
    values = rows.data * a.data.repeat(np.diff(rows.indptr))
    return sparse.csr_array((values, rows.indices, rows.indptr[a.indptr]), (a.shape[0], b.shape[1]))


def renumbered(matrix: Matrix, numbers: NDArray[Any], width: int) -> Matrix:
    """The matrix with its columns renumbered, less those numbered -1."""
    columns = numbers.take(matrix.indices)
    kept = np.flatnonzero(columns >= 0)
    bounds = kept.searchsorted(matrix.indptr)
    parts = (matrix.data.take(kept), columns.take(kept).astype(np.int32), bounds.astype(np.int32))
    return sparse.csr_array(parts, shape=(matrix.shape[0], width))


def numbering(chosen: NDArray[Any], size: int, first: int = 0) -> I32:
    """For `renumbered`: the chosen columns count from `first`, and the others are -1."""
    numbers = np.full(size, -1, np.int32)
    numbers[chosen] = np.arange(first, first + len(chosen))
    return numbers
