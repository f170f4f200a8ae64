"""From rows of attributes to flat lists of what to add, which `gather` follows without a search.

The recipes of a whole corpus would be larger than the corpus, so each is written when it is used.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picrf._engine.matrices import Matrix
from picrf._engine.sums import Recipe
from picrf._engine.vectors import LANES, padded, prefetch
from picrf._engine.weights import Layout
from picrf._jit import F32, I32, U32, helper, kernel

Size = tuple[int, int]
"""How many links and cells a recipe has."""

_LOOK_AHEAD = 32
_ONE, _TWO = np.uint64(1), np.uint64(2)


class _Sparse(NamedTuple):
    bounds: U32
    columns: U32
    values: F32
    """Left empty when all are 1."""

    @classmethod
    def of(cls, matrix: Matrix | None) -> "_Sparse":
        if matrix is None:
            return cls(*np.empty((2, 0), np.uint32), np.empty(0, np.float32))
        values = np.empty(0) if (matrix.data == 1).all() else matrix.data
        places = (_unsigned(each) for each in (matrix.indptr, matrix.indices))
        return cls(*places, values.astype(np.float32, copy=False))


class _Places(NamedTuple):
    attribute_row: I32
    bundle_row: I32
    slot_bounds: U32
    slot_column: U32
    first_weight: int
    width: int


class Cookbook:
    """Writes recipes for rows of `direct + uses @ bundles`. An attribute or a bundle is added as
    its row of the table or, if that is numbered -1, weight by weight."""

    def __init__(
        self,
        layout: Layout,
        attribute_row: I32,
        bundle_row: I32,
        direct: Matrix,
        uses: Matrix | None = None,
        bundles: Matrix | None = None,
    ) -> None:
        slots = layout.slots
        self._matrices = tuple(map(_Sparse.of, (direct, uses, bundles)))
        self._places = _Places(
            attribute_row,
            bundle_row,
            _unsigned(slots.indptr),
            _unsigned(slots.indices if slots.nnz else np.zeros(1)),
            layout.edge_place.stop,
            padded(slots.shape[1]),
        )

    def size(self, rows: I32) -> Size:
        return self._write(rows, 0, 0)[1]

    def recipe(self, rows: I32, size: Size | None = None) -> Recipe:
        links, cells = size or self.size(rows)
        bounds, *lists = self._write(rows, links, cells)[0]
        return Recipe(bounds, *(a[:links] for a in lists[:2]), *(a[:cells] for a in lists[2:]))

    def _write(self, rows: I32, links: int, cells: int) -> tuple[Recipe, Size]:
        real = len(self._matrices[0].values) > 0
        room = Recipe(
            np.zeros(len(rows) + 1, np.uint32),
            np.empty(links + 1, np.uint32),
            np.empty((links + 1) * real, np.float32),
            *np.empty((2, cells + 1), np.uint32),
            np.empty((cells + 1) * real, np.float32),
        )
        return room, _write(*self._matrices, self._places, rows, room)


def worth_a_row(mentions: NDArray[Any], slots: Matrix) -> NDArray[np.bool_]:
    """Which attributes are cheaper to add as a whole row than weight by weight."""
    weights, vectors = np.diff(slots.indptr), padded(slots.shape[1]) // LANES
    worth: NDArray[np.bool_] = mentions * weights > (mentions + 6) * vectors + weights
    return worth


def _unsigned(numbers: NDArray[Any]) -> U32:
    return numbers.astype(np.int32, copy=False).view(np.uint32)


@kernel
def _write(
    direct: _Sparse, uses: _Sparse, bundles: _Sparse, places: _Places, rows: I32, room: Recipe
) -> Size:
    """What does not fit goes to the last place of its list, and is counted all the same."""
    return _write_rows(direct, uses, bundles, places, rows, room)


@helper
def _write_rows(
    direct: _Sparse, uses: _Sparse, bundles: _Sparse, places: _Places, rows: I32, room: Recipe
) -> Size:
    links = cells = np.uint64(0)
    one, last = np.float32(1), np.uint64(max(len(direct.columns) - 1, 0))
    for n in range(len(rows)):
        row, start = np.uint64(rows[n]), n * places.width
        for entry in range(direct.bounds[row], direct.bounds[row + _ONE]):
            coming = direct.columns[min(np.uint64(entry + _LOOK_AHEAD), last)]
            prefetch(places.attribute_row, coming)
            prefetch(places.slot_bounds, coming)
            value = direct.values[entry] if len(direct.values) else one
            links, cells = _add(direct.columns[entry], value, start, places, room, links, cells)
        if len(uses.bounds):
            for use in range(uses.bounds[row], uses.bounds[row + _ONE]):
                bundle = np.uint64(uses.columns[use])
                links = _link(places.bundle_row[bundle], one, room, links)
                if places.bundle_row[bundle] < 0:
                    for entry in range(bundles.bounds[bundle], bundles.bounds[bundle + _ONE]):
                        attribute = bundles.columns[entry]
                        links, cells = _add(attribute, one, start, places, room, links, cells)
        room.link_bounds[n + 1] = links
    return np.int64(links), np.int64(cells)


@helper
def _link(row: Any, value: np.float32, room: Recipe, links: np.uint64) -> Any:
    place = min(links, np.uint64(len(room.link_row) - 1))
    room.link_row[place] = row
    if len(room.link_value):
        room.link_value[place] = value
    return links + np.uint64(row >= 0)


@helper
def _add(
    attribute: np.uint32,
    value: np.float32,
    start: int,
    places: _Places,
    room: Recipe,
    links: np.uint64,
    cells: np.uint64,
) -> tuple[np.uint64, np.uint64]:
    """No CPU can predict whether an attribute has a row, one weight or two. So a link and two
    cells are always written, and are kept by counting them."""
    row, first = places.attribute_row[attribute], np.uint64(places.slot_bounds[attribute])
    count = (places.slot_bounds[attribute + _ONE] - first) * np.uint64(row < 0)
    _cell(first, value, start, places, room, cells)
    _cell(first + _ONE, value, start, places, room, cells + _ONE)
    for n in range(_TWO, count):
        _cell(first + n, value, start, places, room, cells + n)
    return _link(row, value, room, links), cells + count


@helper
def _cell(slot: Any, value: np.float32, start: int, places: _Places, room: Recipe, n: Any) -> None:
    column = places.slot_column[min(slot, np.uint64(len(places.slot_column) - 1))]
    place = min(n, np.uint64(len(room.cell) - 1))
    room.cell[place], room.cell_weight[place] = start + column, places.first_weight + np.int64(slot)
    if len(room.cell_value):
        room.cell_value[place] = value
