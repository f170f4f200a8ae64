"""Training data as the engine takes it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._runtime.jit import I32, F32s
from picrf._runtime.matrices import Matrix, added, product, rows_of


@dataclass(frozen=True)
class Design:
    """Token t has the attributes `(direct + uses @ bundles)[t]`, and perhaps a dense vector.

    A bundle is all that one word says from one offset. Its weights are summed once a pass, not
    once for each token, so a token adds a few rows instead of dozens of attributes. `bundles`
    holds only ones.
    """

    bounds: I32
    tags: I32
    direct: Matrix
    uses: Matrix | None = None
    bundles: Matrix | None = None
    vectors: F32s | None = None
    singles: int = 0
    """So many of the first bundles are one attribute each, which later bundles add as a row."""
    chosen: NDArray[np.bool_] | None = None
    """The tokens to train on, if not all. They are whole sequences."""

    def only(self, chosen: NDArray[np.bool_]) -> "Design":
        return replace(self, chosen=chosen)

    @property
    def bundled(self) -> tuple[Matrix, Matrix]:
        """`uses` and `bundles`, which are empty if there are none."""
        if self.uses is not None:
            return self.uses, self.bundles
        tokens, attributes = self.direct.shape
        return sparse.csr_array((tokens, 0)), sparse.csr_array((0, attributes))

    @property
    def counted(self) -> NDArray[np.bool_]:
        return np.ones(len(self.tags), bool) if self.chosen is None else self.chosen

    @property
    def counted_bounds(self) -> I32:
        """The bounds that the counted tokens would have on their own."""
        lengths = np.diff(self.bounds)[self.counted[self.bounds[:-1]]]
        return np.append(0, lengths.cumsum()).astype(np.int32)

    def attributes(self, tokens: NDArray[Any]) -> Matrix:
        direct = rows_of(self.direct, tokens)
        if self.uses is None:
            return direct
        return added(direct, product(rows_of(self.uses, tokens), self.bundles))
