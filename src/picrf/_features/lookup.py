"""From features' keys to their weights, for tagging."""

from typing import NamedTuple

import numpy as np

from picrf._engine.vectors import prefetch
from picrf._features.hashing import LOOK_AHEAD, expect, slot_of
from picrf._jit import F32, I32, U8, U64, F32s, U64s, helper, kernel

_STRIDE = 256
_OWN_ROWS = np.empty(0, np.int32)
_HALF, _THREE, _SEVEN = np.uint64(32), np.uint64(3), np.uint64(7)


class AttributeScores(NamedTuple):
    """Attribute n adds `scores[bounds[n] : bounds[n + 1]]` to the same run of `columns`."""

    keys: U64
    bounds: I32
    columns: I32
    scores: F32


@helper
def _bit_of(key: np.uint64, size: int) -> tuple[np.uint64, np.uint64]:
    """A key's byte in a sieve of that size, and its bit in the byte."""
    return (key >> _HALF >> _THREE) & np.uint64(size - 1), (key >> _HALF) & _SEVEN


@kernel
def _fill(keys: U64, bounds: I32, sieve: U8, index: U64s) -> None:
    for n, key in enumerate(keys):
        expect(index, keys[min(n + LOOK_AHEAD, len(keys) - 1)])
        byte, bit = _bit_of(key, len(sieve))
        sieve[byte] |= np.uint8(np.uint64(1) << bit)
        slot = slot_of(index, key)
        index[slot, 0] = key
        index[slot, 1] = np.uint64(bounds[n]) << _HALF | np.uint64(bounds[n + 1])


@kernel
def _add(sieve: U8, index: U64s, entries: F32s, all_keys: U64s, rows: I32, scores: F32s) -> None:
    """The index holds where a key's entries, which are (column, score), begin and end.

    Most keys of a new text are unknown, and the sieve, which fits in the cache, stops them with no
    branch. For the rest both look-ups miss the cache, so each is started for a stride of keys
    before any is needed.
    """
    passed, places = np.empty(_STRIDE, np.uint32), np.empty(_STRIDE, np.uint64)
    for start in range(0, all_keys.shape[1], _STRIDE):
        for kind in range(len(all_keys)):
            count = np.uint64(0)
            for n in range(np.uint32(start), np.uint32(min(start + _STRIDE, all_keys.shape[1]))):
                byte, bit = _bit_of(all_keys[kind, n], len(sieve))
                passed[count] = n
                count += np.uint64(sieve[byte]) >> bit & np.uint64(1)
            for each in range(count):
                expect(index, all_keys[kind, passed[each]])
            for each in range(count):
                places[each] = place = index[slot_of(index, all_keys[kind, passed[each]]), 1]
                prefetch(entries, 2 * np.int64(place >> _HALF))
            for each in range(count):
                row = np.uint32(rows[passed[each]]) if len(rows) else passed[each]
                for entry in range(np.uint32(places[each] >> _HALF), np.uint32(places[each])):
                    scores[row, np.uint32(entries[entry, 0])] += entries[entry, 1]


class Lookup:
    def __init__(self, attributes: AttributeScores) -> None:
        size = 1 << len(attributes.keys).bit_length()
        self._sieve, self._index = np.zeros(size, np.uint8), np.zeros((2 * size, 2), np.uint64)
        _fill(attributes.keys, attributes.bounds, self._sieve, self._index)
        self._entries = np.empty((len(attributes.scores), 2), np.float32)
        self._entries[:, 0], self._entries[:, 1] = attributes.columns, attributes.scores

    def add(self, keys: U64s, scores: F32s, rows: I32 = _OWN_ROWS) -> None:
        """Add the weights of each of `keys[:, n]` to the row `rows[n]`, or by default to row n."""
        _add(self._sieve, self._index, self._entries, keys, rows, scores)
