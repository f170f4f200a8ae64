"""Hash tables from keys to 64-bit values.

A table is one array of *buckets*, each a cache line of four keys and then their values. One vector
comparison searches a bucket, so nearly every look-up takes the same branches, hit or miss. A key's
*slot* is its index in the array.
"""

from typing import Any

import numpy as np

from picrf._runtime.hashing import hash_codes
from picrf._runtime.jit import F32, I32, U32, U64, allocating_helper, helper, kernel
from picrf._runtime.simd import equal_or_zero, lowest_bit, prefetch

VALUE = np.uint64(4)
"""From a key's slot to its value."""
LOOK_AHEAD = 32

_BUCKET = 8
_ZERO, _ONE = np.uint64(0), np.uint64(1)
_RECENT_SPANS = 32


@helper
def new_table(keys: int) -> U64:
    """A table that so many keys would half fill, or less."""
    size = _BUCKET
    while size < 4 * keys:
        size *= 2
    memory = np.zeros(size + _BUCKET, np.uint64)
    skip = -np.int64(memory.ctypes.data // 8) % _BUCKET
    return memory[skip : skip + size]


def empty_table(keys: int) -> U64:
    """`new_table`, for Python. NumPy asks for huge pages, which make a large table faster."""
    table: U64 = new_table.py_func(keys)  # type: ignore[attr-defined]
    return table


@helper
def slot_of(table: U64, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or the empty one where it would go."""
    mask = np.uint64(len(table) - _BUCKET)
    bucket = key & mask
    while True:
        found = equal_or_zero(table, bucket, key)
        if found:
            return np.uint64(bucket + lowest_bit(found))
        bucket = (bucket + np.uint64(_BUCKET)) & mask


@helper
def value_of(table: U64, key: np.uint64) -> Any:
    """Or 0, if the key is not there."""
    return table[slot_of(table, key) + VALUE]


@helper
def expect(table: U64, key: np.uint64) -> None:
    prefetch(table, key & np.uint64(len(table) - _BUCKET))


@helper
def _enlarged(table: U64) -> U64:
    larger = new_table(len(table) // 2)
    for bucket in range(0, len(table), _BUCKET):
        for old in range(np.uint64(bucket), np.uint64(bucket) + VALUE):
            slot = slot_of(larger, table[old])
            larger[slot], larger[slot + VALUE] = table[old], table[old + VALUE]
    return larger


@helper
def _fill(table: U64, count: int, keys: U64, numbers: I32, done: int) -> tuple[int, int]:
    """Number the keys from `done` on, until the table is half full."""
    while done < len(keys) and 4 * count < len(table):
        n = np.uint64(done)
        expect(table, keys[np.uint64(min(done + LOOK_AHEAD, len(keys) - 1))])
        slot = slot_of(table, keys[n])
        if table[slot] == _ZERO:
            table[slot], table[slot + VALUE] = keys[n], count
            count += 1
        numbers[n] = table[slot + VALUE]
        done += 1
    return count, done


@allocating_helper
def _numbered(table: U64, known: int, keys: U64) -> tuple[U64, I32, I32]:
    numbers = np.empty(len(keys), np.int32)
    count, done = _fill(table, known, keys, numbers, 0)
    while done < len(keys):
        table = _enlarged(table)
        count, done = _fill(table, count, keys, numbers, done)
    firsts, found = np.empty(count - known, np.int32), 0
    for n in range(len(keys)):
        if numbers[n] == known + found:
            firsts[found] = n
            found += 1
    return table, numbers, firsts


@kernel
def _number(table: U64, known: int, keys: U64) -> tuple[U64, I32, I32]:
    return _numbered(table, known, keys)


@kernel
def _number_spans(
    table: U64, known: int, codes: U32, starts: I32, ends: I32
) -> tuple[U64, I32, I32]:
    """Many tokens share one span, such as a heading or nothing, so a recent one is not hashed."""
    keys, origins = np.empty(len(starts), np.uint64), np.empty(len(starts), np.int32)
    numbers, recent, count = np.empty_like(origins), np.full(2 * _RECENT_SPANS, -1), np.uint64(0)
    for n in range(len(starts)):
        span, place = np.int64(starts[n]) << 32 | ends[n], np.uint32(starts[n]) % _RECENT_SPANS * 2
        if recent[place] != span:
            recent[place], recent[place + 1] = span, count
            keys[count], origins[count] = hash_codes(codes, starts[n], ends[n]), n
            count += _ONE
        numbers[n] = recent[place + 1]
    table, by_key, firsts = _numbered(table, known, keys[:count])
    for n in range(len(numbers)):
        numbers[n] = by_key[np.uint32(numbers[n])]
    return table, numbers, origins[firsts]


class Interner:
    """Numbers keys in the order in which they first come."""

    def __init__(self, expected: int = 256) -> None:
        self.table = empty_table(expected + 1)
        self.count = 0

    def add(self, keys: U64) -> tuple[I32, I32]:
        """Each key's number, and the places in `keys` of those that are new."""
        self.table, numbers, firsts = _number(self.table, self.count, keys)
        self.count += len(firsts)
        return numbers, firsts

    def add_spans(self, codes: U32, starts: I32, ends: I32) -> tuple[I32, I32]:
        """`add` for what `hash_spans` gives."""
        self.table, numbers, firsts = _number_spans(self.table, self.count, codes, starts, ends)
        self.count += len(firsts)
        return numbers, firsts


def float_table(keys: U64, floats: F32) -> U64:
    """A table of distinct keys, whose values are the bits of their floats. Read with `as_float`."""
    interner = Interner(len(keys))
    interner.add(keys)
    stored_keys, values = interner.table.reshape(-1, 2, VALUE).swapaxes(0, 1)
    used = stored_keys.nonzero()
    values[used] = floats.view(np.uint32)[values[used]]
    return interner.table


@helper
def as_float(bits: Any) -> np.float32:
    return np.uint32(bits).view(np.float32)
