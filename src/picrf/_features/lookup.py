"""From features' keys to their weights, for tagging."""

from typing import NamedTuple

import numpy as np

from picrf._engine.vectors import LANES, load, padded, prefetch, store, table
from picrf._features.hashing import LOOK_AHEAD, as_float, expect, find_values, slot_of
from picrf._jit import F32, I32, U32, U64, F32s, I32s, U64s, allocating_helper, helper, kernel

_ONE, _HALF, _BIT = map(np.uint64, (1, 32, 63))
_WHOLE_ROW = np.uint32(2**31)
_TO_NEXT_ENTRY = np.uint64(2**32 - 1)  # Added to a place: one more entry done, one fewer left.


class AttributeScores(NamedTuple):
    """Attribute n adds `scores[bounds[n] : bounds[n + 1]]` to the same run of `columns`."""

    keys: U64
    bounds: I32
    columns: I32
    scores: F32


class Lookup(NamedTuple):
    sieve: U64
    """A Bloom filter that fits in the cache. Most keys of a new text get no further."""
    places: U64s
    """By key, a *place* of two halves: its first entry, and how many it has. If it has many, the
    halves are instead its row of `dense`, and _WHOLE_ROW."""
    entries: I32s
    """A column, and the bits of a score."""
    dense: F32s

    @classmethod
    def of(cls, attributes: AttributeScores, columns: int) -> "Lookup":
        size, many = 1 << len(attributes.keys).bit_length(), 5 + padded(columns) // LANES
        lookup = cls(
            np.zeros(-(-size // 8), np.uint64),
            np.zeros((2 * size, 2), np.uint64),
            np.column_stack([attributes.columns, attributes.scores.view(np.int32)]),
            table(int((np.diff(attributes.bounds) >= many).sum()), columns),
        )
        _fill(lookup, attributes, many)
        return lookup

    def add(self, keys: U64, rows: I32, scores: F32s) -> None:
        """Add the weights of each key to its row of `scores`."""
        _add(self, keys, rows, scores)


@helper
def _bits_of(key: np.uint64, size: int) -> tuple[np.uint64, np.uint64]:
    """A key's word in a sieve of that size, and its two bits in the word."""
    bits = _ONE << (key >> np.uint64(26) & _BIT) | _ONE << (key >> _HALF & _BIT)
    return key >> np.uint64(38) & np.uint64(size - 1), bits


@kernel
def _fill(lookup: Lookup, attributes: AttributeScores, many: int) -> None:
    (sieve, index, _, dense), (keys, bounds, columns, scores) = lookup, attributes
    row = 0
    for n, key in enumerate(keys):
        expect(index, keys[min(n + LOOK_AHEAD, len(keys) - 1)])
        word, bits = _bits_of(key, len(sieve))
        sieve[word] |= bits
        slot, count = slot_of(index, key), bounds[n + 1] - bounds[n]
        index[slot, 0], index[slot, 1] = key, np.uint64(bounds[n]) << _HALF | np.uint64(count)
        if count >= many:
            for entry in range(bounds[n], bounds[n + 1]):
                dense[row, columns[entry]] += scores[entry]
            index[slot, 1] = np.uint64(row) << _HALF | _WHOLE_ROW
            row += 1


@kernel
def _add(lookup: Lookup, keys: U64, rows: I32, scores: F32s) -> None:
    add_weights(lookup, keys, rows, scores)


@allocating_helper
def add_weights(lookup: Lookup, keys: U64, rows: I32, scores: F32s) -> None:
    """`Lookup.add`, for kernels. The order of a row's sum depends on its own keys alone.

    No CPU can predict whether a key is known, or how many entries it has. So nothing branches on
    that: each step writes every item to a list, and keeps it by adding one to the list's length.
    """
    sieve, index, entries, dense = lookup
    likely, places = np.empty(len(keys), np.uint64), np.empty(len(keys), np.uint64)
    targets, spare = np.empty(len(keys), np.uint32), np.empty(len(keys), np.uint32)
    count = wholes = partials = np.uint64(0)
    for n in range(len(keys)):
        word, bits = _bits_of(keys[n], len(sieve))
        likely[count], targets[count] = keys[n], rows[n]
        count += np.uint64(sieve[word] & bits == bits)
    find_values(index, likely[:count], places, spare)

    whole_places, whole_targets = likely, spare
    for n in range(count):
        place, target = places[n], targets[n]
        prefetch(entries, 2 * np.int64(place >> _HALF))
        whole_places[wholes], whole_targets[wholes] = place, target
        places[partials], targets[partials] = place, target
        wholes += np.uint64(np.uint32(place) == _WHOLE_ROW)
        partials += np.uint64(np.int32(place) > 0)
    _add_rows(dense, whole_places, whole_targets, wholes, scores)
    _add_entries(entries, places, targets, partials, scores)


@helper
def _add_rows(dense: F32s, places: U64, rows: U32, count: np.uint64, scores: F32s) -> None:
    width = dense.shape[1]
    for n in range(count):
        source, target = np.int64(places[n] >> _HALF) * width, rows[n] * width
        for chunk in range(0, width, LANES):
            total = load(scores, target + chunk) + load(dense, source + chunk)
            store(scores, target + chunk, total)


@helper
def _add_entries(entries: I32s, places: U64, rows: U32, count: np.uint64, scores: F32s) -> None:
    """The first entry of every place, then the second of those that have one, and so on."""
    while count:
        left = np.uint64(0)
        for n in range(count):
            place, row = places[n], rows[n]
            entry = place >> _HALF
            scores[row, np.uint32(entries[entry, 0])] += as_float(entries[entry, 1])
            places[left], rows[left] = place + _TO_NEXT_ENTRY, row
            left += np.uint64(np.uint32(place) > 1)
        count = left
