"""Training data as the engine takes it, and its weights: which there are, and where each counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._engine.matrices import Matrix, added, product
from picrf._engine.sums import Recipe
from picrf._engine.vectors import LANES, padded
from picrf._jit import I32, F32s


@dataclass(frozen=True)
class Design:
    """Token t has the attributes `(direct + uses @ bundles)[t]`, and perhaps a dense vector.

    A bundle is all that one word says from one offset. Its weights are summed once a pass, not
    once for each token, so a token adds a few rows instead of dozens of attributes.
    """

    bounds: I32
    tags: I32
    direct: Matrix
    uses: Matrix | None = None
    bundles: Matrix | None = None
    vectors: F32s | None = None

    def only(self, chosen: NDArray[np.bool_]) -> "Design":
        """The chosen tokens, which must be whole sequences."""
        lengths = np.diff(self.bounds)[chosen[self.bounds[:-1]]]
        return Design(
            np.append(0, lengths.cumsum()).astype(np.int32),
            self.tags[chosen],
            self.direct[chosen],
            None if self.uses is None else self.uses[chosen],
            self.bundles,
            None if self.vectors is None else self.vectors[chosen],
        )

    def attributes(self, tokens: NDArray[Any]) -> Matrix:
        if self.uses is None:
            return self.direct[tokens]
        return added(self.direct[tokens], product(self.uses[tokens], self.bundles))


def ones(columns: NDArray[Any], bounds: NDArray[Any], width: int, kind: Any = np.float32) -> Matrix:
    """A matrix with ones in `columns[bounds[row] : bounds[row + 1]]`."""
    places = (each.astype(np.int32, copy=False) for each in (columns, bounds))
    return sparse.csr_array((np.ones(len(columns), kind), *places), shape=(len(bounds) - 1, width))


def one_hot(columns: NDArray[Any], width: int) -> Matrix:
    return ones(columns, np.arange(len(columns) + 1), width)


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int32]:
    """The ranges, one after another."""
    ends = lengths.cumsum(dtype=np.int32)
    shifts = (starts - ends + lengths).astype(np.int32).repeat(lengths)
    shifts += np.arange(len(shifts), dtype=np.int32)
    return shifts


def make_recipe(links: Matrix, loose: Matrix, slots: Matrix) -> Recipe:
    """The rows `links @ table + loose @ weights`, where `slots[attribute, column]` numbers the
    weights."""
    firsts = slots.indptr[loose.indices]
    counts = slots.indptr[loose.indices + 1] - firsts
    entries = ranges(firsts, counts)
    rows = np.arange(loose.shape[0]).repeat(np.diff(loose.indptr)) * padded(slots.shape[1])
    return Recipe(
        links.indptr.astype(np.uint32),
        links.indices.astype(np.uint32),
        _unless_ones(links.data),
        (rows.repeat(counts) + slots.indices[entries]).astype(np.uint32),
        slots.data[entries].astype(np.uint32),
        _unless_ones(loose.data.repeat(counts)),
    )


def _unless_ones(values: NDArray[Any]) -> NDArray[np.float32]:
    return np.empty(0, np.float32) if (values == 1).all() else values.astype(np.float32)


def worth_a_row(mentions: NDArray[Any], slots: Matrix) -> NDArray[np.bool_]:
    """Which attributes are cheaper to add as a whole row than weight by weight."""
    weights, vectors = np.diff(slots.indptr), padded(slots.shape[1]) // LANES
    worth: NDArray[np.bool_] = mentions * weights > (mentions + 6) * vectors + weights
    return worth
