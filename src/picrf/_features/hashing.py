"""64-bit keys for strings and attributes, and tables of them.

Saved models hold these keys, so `mix` and `hash_codes` never change. A million attributes and a
billion look-ups meet a false match with a chance of 1 in 18,000. The key 0 means "nothing".
"""

import numpy as np

from picrf._engine.vectors import prefetch
from picrf._jit import I32, U32, U64, U64s, helper, kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
_PRIME = np.uint64(0x100000001B3)
_ZERO, _ONE, _HALF = np.uint64(0), np.uint64(1), np.uint64(32)
LOOK_AHEAD = 16


@helper
def mix(a: np.uint64, b: np.uint64) -> np.uint64:
    mixed = (a * _PRIME + b) * _ODD
    mixed = (mixed ^ (mixed >> _HALF)) * _ODD
    return (mixed ^ (mixed >> _HALF)) | (_ONE << np.uint64(63))


@helper
def hash_codes(codes: U32, start: int, end: int) -> np.uint64:
    key = _ODD
    for place in range(start, end):
        key = (key ^ np.uint64(codes[np.uint64(place)])) * _ODD
        key ^= key >> _HALF
    return mix(key, _ONE)


@kernel
def hash_spans(codes: U32, starts: I32, ends: I32) -> U64:
    keys = np.empty(len(starts), np.uint64)
    key, start, end = _ZERO, -1, -1
    for n in range(len(starts)):
        if starts[n] != start or ends[n] != end:  # Neighbours often share a word or a heading.
            start, end = starts[n], ends[n]
            key = hash_codes(codes, start, end)
        keys[n] = key
    return keys


@helper
def slot_of(table: U64s, key: np.uint64) -> np.uint64:
    """The row of (key, value) that holds `key`, or the empty one where it would go."""
    mask = np.uint64(len(table) - 1)
    slot = key & mask
    while table[slot, 0] != key and table[slot, 0] != _ZERO:
        slot = (slot + _ONE) & mask
    return slot


@helper
def expect(table: U64s, key: np.uint64) -> None:
    prefetch(table, (key & np.uint64(len(table) - 1)) << _ONE)


@kernel
def _number(
    table: U64s, count: int, keys: U64, numbers: I32, firsts: I32, done: int
) -> tuple[int, int]:
    """Number the keys from `done` on, until the table is half full."""
    while done < len(keys) and 2 * count < len(table):
        expect(table, keys[min(done + LOOK_AHEAD, len(keys) - 1)])
        slot = slot_of(table, keys[done])
        firsts[done] = table[slot, 0] == _ZERO
        if firsts[done]:
            table[slot, 0], table[slot, 1] = keys[done], count
            count += 1
        numbers[done] = table[slot, 1]
        done += 1
    return count, done


@kernel
def _enlarged(table: U64s) -> U64s:
    larger = np.zeros((2 * len(table), 2), np.uint64)
    for old in range(len(table)):
        if table[old, 0] != _ZERO:
            slot = slot_of(larger, table[old, 0])
            larger[slot, 0], larger[slot, 1] = table[old, 0], table[old, 1]
    return larger


class Numbering:
    """Numbers keys in the order in which they first come."""

    def __init__(self, expected: int = 256) -> None:
        self.table = np.zeros((2 << expected.bit_length(), 2), np.uint64)
        self.count = 0

    def add(self, keys: U64) -> tuple[I32, I32]:
        """Each key's number, and the places in `keys` of those that are new."""
        numbers, firsts, done = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32), 0
        while True:
            self.count, done = _number(self.table, self.count, keys, numbers, firsts, done)
            if done == len(keys):
                return numbers, firsts.nonzero()[0].astype(np.int32)
            self.table = _enlarged(self.table)
