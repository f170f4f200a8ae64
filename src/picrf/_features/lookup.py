"""From features' keys to their weights, for tagging."""

from typing import NamedTuple

import numpy as np

from picrf._crf.weights import FeatureWeights
from picrf._runtime.hash_tables import (
    LOOK_AHEAD,
    VALUE,
    as_float,
    empty_table,
    expect,
    slot_of,
    value_of,
)
from picrf._runtime.jit import F32, I32, U64, F32s, allocating_helper, helper, kernel
from picrf._runtime.simd import LANES, load, padded, prefetch, store, table

_ONE, _HALF, _BIT = map(np.uint64, (1, 32, 63))
_WHOLE_ROW = np.uint32(2**31)
_TO_NEXT_ENTRY = np.uint64(2**32 - 1)  # Added to a place: one more entry done, one fewer left.


class Lookup(NamedTuple):
    bloom: U64
    """A Bloom filter that fits in the cache. Most keys of a new text get no further."""
    places: U64
    """By key, a *place* of two halves: its first entry, and how many it has. If it has many, the
    halves are instead its row of `dense`, and _WHOLE_ROW."""
    entries: U64
    """Two halves: the bits of a weight, and its column."""
    dense: F32s

    @classmethod
    def of(cls, keys: U64, features: FeatureWeights, columns: int) -> "Lookup":
        size, many = 1 << len(keys).bit_length(), 5 + padded(columns) // LANES
        lookup = cls(
            np.zeros(-(-size // 8), np.uint64),
            empty_table(len(keys) + 1),
            np.empty(len(features.values), np.uint64),
            table(int((np.diff(features.bounds) >= many).sum()), columns),
        )
        _fill(lookup, keys, features, many)
        return lookup


@helper
def _bits_of(key: np.uint64, size: int) -> tuple[np.uint64, np.uint64]:
    """A key's word in a Bloom filter of that size, and its two bits in the word."""
    bits = _ONE << (key >> np.uint64(26) & _BIT) | _ONE << (key >> _HALF & _BIT)
    return key >> np.uint64(38) & np.uint64(size - 1), bits


@kernel
def _fill(lookup: Lookup, keys: U64, features: FeatureWeights, many: int) -> None:
    (bloom, index, entries, dense), (bounds, columns, weights) = lookup, features
    for entry, bits in enumerate(weights.view(np.uint32)):
        entries[entry] = np.uint64(bits) << _HALF | np.uint64(columns[entry])
    row = 0
    for n, key in enumerate(keys):
        expect(index, keys[min(n + LOOK_AHEAD, len(keys) - 1)])
        word, marks = _bits_of(key, len(bloom))
        bloom[word] |= marks
        slot, count = slot_of(index, key), bounds[n + 1] - bounds[n]
        index[slot], index[slot + VALUE] = key, np.uint64(bounds[n]) << _HALF | np.uint64(count)
        if count >= many:
            for entry in range(bounds[n], bounds[n + 1]):
                dense[row, columns[entry]] += weights[entry]
            index[slot + VALUE] = np.uint64(row) << _HALF | _WHOLE_ROW
            row += 1


@allocating_helper
def add_weights(lookup: Lookup, keys: U64, rows: I32, emissions: F32s) -> None:
    """Add each key's weights to its row of `emissions`, in an order set by that row's keys alone.
    A row that is not padded has zeros added to what follows it, to the end of a vector.

    No CPU can predict whether a key is known, or how many entries it has. So nothing branches on
    that: each step writes every item to a list, and keeps it by adding one to the list's length.
    """
    bloom, index, entries, dense = lookup
    likely, count = np.zeros(len(keys) + LOOK_AHEAD, np.uint32), np.uint64(0)
    for n in range(len(keys)):
        word, bits = _bits_of(keys[n], len(bloom))
        likely[count] = n
        count += np.uint64(bloom[word] & bits == bits)

    places, starts = np.empty((2, count), np.uint64), np.empty((2, count), np.uint64)
    wholes = partials = np.uint64(0)
    for each in range(count):
        expect(index, keys[likely[each + np.uint64(LOOK_AHEAD)]])
        place = value_of(index, keys[likely[each]])
        prefetch(entries, place >> _HALF)
        places[0, wholes] = places[1, partials] = place
        starts[0, wholes] = starts[1, partials] = rows[likely[each]] * emissions.shape[1]
        wholes += np.uint64(np.uint32(place) == _WHOLE_ROW)
        partials += np.uint64(np.int32(place) > 0)
    _add_rows(dense, places[0], starts[0], wholes, emissions)
    _add_entries(entries, places[1], starts[1], partials, emissions.ravel())


@helper
def _add_rows(dense: F32s, places: U64, starts: U64, count: np.uint64, emissions: F32s) -> None:
    width = dense.shape[1]
    for n in range(count):
        source, target = np.int64(places[n] >> _HALF) * width, np.int64(starts[n])
        for chunk in range(0, width, LANES):
            total = load(emissions, target + chunk) + load(dense, source + chunk)
            store(emissions, target + chunk, total)


@helper
def _add_entries(entries: U64, places: U64, starts: U64, count: np.uint64, emissions: F32) -> None:
    """The first entry of every place, then the second of those that have one, and so on."""
    while count:
        left = np.uint64(0)
        for n in range(count):
            place, start = places[n], starts[n]
            entry = entries[place >> _HALF]
            emissions[start + np.uint32(entry)] += as_float(entry >> _HALF)
            places[left], starts[left] = place + _TO_NEXT_ENTRY, start
            left += np.uint64(np.uint32(place) > 1)
        count = left
