"""Sparse matrices of very many columns, whose entries are mostly ones.

SciPy's sums, products and choices of columns each take time for every column, which for a block of
tokens is most of their work. These take time for the entries alone, and store no ones: with
SciPy's, training on a large corpus takes a sixth more memory.

They may leave several entries in one cell, which stand for their sum.
"""

from typing import Any

import numpy as np
import scipy  # It loads `sparse` on first use, which tagging never makes.
from numpy.typing import NDArray

from picrf._runtime.jit import I32

Matrix = Any
"""A SciPy CSR array."""


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int32]:
    """`arange(start, start + length)` for each start and length, concatenated."""
    ends = lengths.cumsum(dtype=np.int32)
    shifts = (starts - ends + lengths).astype(np.int32).repeat(lengths)
    shifts += np.arange(len(shifts), dtype=np.int32)
    return shifts


def ones(columns: NDArray[Any], bounds: NDArray[Any], width: int) -> Matrix:
    """A matrix with ones in `columns[bounds[row] : bounds[row + 1]]`. The ones take no memory, and
    cannot be changed."""
    places = (each.astype(np.int32, copy=False) for each in (columns, bounds))
    values = np.broadcast_to(np.float32(1), len(columns))
    return scipy.sparse.csr_array((values, *places), shape=(len(bounds) - 1, width))


def one_hot(columns: NDArray[Any], width: int) -> Matrix:
    return ones(columns, np.arange(len(columns) + 1), width)


def ones_at(choices: NDArray[np.int32], width: int) -> Matrix:
    """A one in each row for each of its choices that is not -1."""
    present, bounds = choices >= 0, np.zeros(len(choices) + 1, np.int32)
    present.sum(axis=1, dtype=np.int32).cumsum(out=bounds[1:])
    return ones(choices[present], bounds, width)


def only_ones(matrix: Matrix) -> bool:
    return matrix.data.strides == (0,) or bool((matrix.data == 1).all())


def slim(matrix: Matrix) -> Matrix:
    """The same matrix, which stores no values if all of them are 1."""
    return ones(matrix.indices, matrix.indptr, matrix.shape[1]) if only_ones(matrix) else matrix


def stacked(parts: list[Matrix]) -> Matrix:
    """The parts' rows, one after another. It empties the list, to free their memory."""
    lengths = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)], dtype=np.int32)
    matrix = ones(
        np.concatenate([part.indices for part in parts]),
        lengths.cumsum(dtype=np.int32),
        parts[0].shape[1],
    )
    if not all(map(only_ones, parts)):
        matrix.data = np.concatenate([part.data for part in parts], dtype=np.float32)
    parts.clear()
    return matrix


def rows_of(matrix: Matrix, rows: NDArray[Any]) -> Matrix:
    """`matrix[rows]`, for which SciPy would first write out all of the `ones`."""
    firsts = matrix.indptr[rows]
    lengths = matrix.indptr[rows + 1] - firsts
    entries, bounds = ranges(firsts, lengths), np.append(0, lengths.cumsum()).astype(np.int32)
    parts = matrix.data[entries], matrix.indices.take(entries), bounds
    return scipy.sparse.csr_array(parts, shape=(len(rows), matrix.shape[1]))


def added(a: Matrix, b: Matrix) -> Matrix:
    """a + b"""
    both = scipy.sparse.hstack([a, b], "csr", np.float32)
    both.indices[both.indices >= a.shape[1]] -= a.shape[1]
    return scipy.sparse.csr_array((both.data, both.indices, both.indptr), a.shape)


def product(a: Matrix, b: Matrix) -> Matrix:
    """a @ b"""
    rows = rows_of(b, a.indices)
    values = rows.data * a.data.repeat(np.diff(rows.indptr))
    return scipy.sparse.csr_array(
        (values, rows.indices, rows.indptr[a.indptr]), (a.shape[0], b.shape[1])
    )


def renumbered(matrix: Matrix, numbers: NDArray[Any], width: int) -> Matrix:
    """The matrix with its columns renumbered, less those numbered -1."""
    columns = numbers.take(matrix.indices)
    kept = np.flatnonzero(columns >= 0)
    bounds = kept.searchsorted(matrix.indptr)
    parts = (matrix.data.take(kept), columns.take(kept).astype(np.int32), bounds.astype(np.int32))
    return scipy.sparse.csr_array(parts, shape=(matrix.shape[0], width))


def numbering(chosen: NDArray[Any], size: int, first: int = 0) -> I32:
    """For `renumbered`: the chosen columns count from `first`, and the others are -1."""
    numbers = np.full(size, -1, np.int32)
    numbers[chosen] = np.arange(first, first + len(chosen))
    return numbers
