"""The same design, with whatever is cheaper to add as a whole row made a bundle."""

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


def arranged(design: Design, slots: Matrix) -> Design:
    """A common attribute becomes a bundle of its own, and a bundle that is seldom used is undone.
    `slots` are a `Layout`'s. They bear on speed alone, so one arrangement serves every fold."""
    (tokens, attributes), (uses, bundles) = design.direct.shape, design.bundled
    times_used = _column_counts(uses)
    reused, seldom = np.flatnonzero(times_used > _SELDOM), np.flatnonzero(times_used <= _SELDOM)
    mentions = _column_counts(design.direct) + _column_counts(bundles)
    is_common = _worth_a_row(mentions, slots)
    common = np.flatnonzero(is_common)

    rows = len(common) + len(reused)
    attribute_row = numbering(common, attributes)
    bundle_row = numbering(reused, len(times_used), len(common))
    loose = np.where(is_common, -1, np.arange(attributes, dtype=np.int32))
    lone, lone_bundles = numbering(seldom, len(times_used)), rows_of(bundles, seldom)
    new_uses, new_direct = [], []
    for start in range(0, tokens, _TOKENS_AT_ONCE):
        some = np.arange(start, min(start + _TOKENS_AT_ONCE, tokens))
        own, used = rows_of(design.direct, some), rows_of(uses, some)
        own = added(own, product(renumbered(used, lone, len(seldom)), lone_bundles))
        links = added(renumbered(own, attribute_row, rows), renumbered(used, bundle_row, rows))
        new_uses.append(slim(links))
        new_direct.append(slim(renumbered(own, loose, attributes)))
    return replace(
        design,
        direct=stacked(new_direct),
        uses=stacked(new_uses),
        bundles=stacked([one_hot(common, attributes), rows_of(bundles, reused)]),
        singles=len(common),
    )


def _worth_a_row(mentions: F32, slots: Matrix) -> NDArray[np.bool_]:
    weights, vectors = np.diff(slots.indptr), padded(slots.shape[1]) // LANES
    worth: NDArray[np.bool_] = mentions * weights > (mentions + 6) * vectors + weights
    return worth


def _column_counts(matrix: Matrix) -> F32:
    pattern = ones(matrix.indices, matrix.indptr, matrix.shape[1])
    counts: F32 = np.ones(matrix.shape[0], np.float32) @ pattern
    return counts
