"""Refactoring a design, so that a pass over it takes fewer operations. Its matrix stays the same.

A feature with w weights, mentioned by m tokens and bundles, costs m * w scalar additions. As a
bundle by itself it costs w additions to fill a row of v SIMD vectors, v for each mention, and
about six mentions' worth to clear and revisit the row. So it is *common*, and becomes a bundle, if

    m * w  >  (m + 6) * v + w

Conversely, a bundle that no more than two tokens use saves nothing, and is multiplied out.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picrf._crf.design import Design
from picrf._runtime.jit import F32
from picrf._runtime.matrices import (
    Matrix,
    added,
    numbering,
    one_hot,
    ones,
    product,
    renumbered,
    rows_of,
    slim,
    stacked,
)
from picrf._runtime.simd import LANES, padded

_TOKENS_AT_ONCE = 2**13
_SELDOM = 2
_MENTIONS_A_ROW_COSTS = 6


def arranged(design: Design, pairs: Matrix) -> Design:
    """`pairs` are a `Layout`'s. They bear on speed alone, so one arrangement serves every fold."""
    (tokens, features), (uses, bundles) = design.direct.shape, design.bundled
    times_used = _column_counts(uses)
    reused, seldom = np.flatnonzero(times_used > _SELDOM), np.flatnonzero(times_used <= _SELDOM)
    mentions = _column_counts(design.direct) + _column_counts(bundles)
    is_common = _are_common(mentions, pairs)
    common = np.flatnonzero(is_common)

    # New numbers for columns, with -1 for those left out.
    count = len(common) + len(reused)
    of_common = numbering(common, features)
    of_rare = np.where(is_common, -1, np.arange(features, dtype=np.int32))
    of_reused = numbering(reused, len(times_used), len(common))
    of_seldom, seldom_bundles = numbering(seldom, len(times_used)), rows_of(bundles, seldom)
    new_uses, new_direct = [], []
    for start in range(0, tokens, _TOKENS_AT_ONCE):
        some = np.arange(start, min(start + _TOKENS_AT_ONCE, tokens))
        direct, used = rows_of(design.direct, some), rows_of(uses, some)
        direct = added(direct, product(renumbered(used, of_seldom, len(seldom)), seldom_bundles))
        used = added(renumbered(direct, of_common, count), renumbered(used, of_reused, count))
        new_uses.append(slim(used))
        new_direct.append(slim(renumbered(direct, of_rare, features)))
    return replace(
        design,
        direct=stacked(new_direct),
        uses=stacked(new_uses),
        bundles=stacked([one_hot(common, features), rows_of(bundles, reused)]),
        common_features=len(common),
    )


def _are_common(mentions: F32, pairs: Matrix) -> NDArray[np.bool_]:
    weights, vectors = np.diff(pairs.indptr), padded(pairs.shape[1]) // LANES
    as_bundle = (mentions + _MENTIONS_A_ROW_COSTS) * vectors + weights
    common: NDArray[np.bool_] = mentions * weights > as_bundle
    return common


def _column_counts(matrix: Matrix) -> F32:
    pattern = ones(matrix.indices, matrix.indptr, matrix.shape[1])
    counts: F32 = np.ones(matrix.shape[0], np.float32) @ pattern
    return counts
