"""64-bit keys for strings and attributes, and tables of them.

Saved models hold these keys, so `mix` and `hash_codes` never change. A million attributes and a
billion look-ups meet a false match with a chance of 1 in 18,000. The key 0 means "nothing".
"""

from typing import Any

import numpy as np

from picrf._engine.vectors import prefetch
from picrf._jit import F32, I32, U32, U64, U64s, allocating_helper, helper, kernel

UNHASHED = _ODD = np.uint64(0x9E3779B97F4A7C15)
_PRIME = np.uint64(0x100000001B3)
_ZERO, _ONE, _HALF = np.uint64(0), np.uint64(1), np.uint64(32)
_RECENT_SPANS = 32
LOOK_AHEAD = 16


@helper
def mix(a: np.uint64, b: np.uint64) -> np.uint64:
    mixed = (a * _PRIME + b) * _ODD
    mixed = (mixed ^ (mixed >> _HALF)) * _ODD
    return (mixed ^ (mixed >> _HALF)) | (_ONE << np.uint64(63))


@helper
def hash_more(partial: np.uint64, code: np.uint32) -> np.uint64:
    """A string's key is made from UNHASHED by this for each code, and then by `hash_end`."""
    partial = (partial ^ np.uint64(code)) * _ODD
    return partial ^ partial >> _HALF


@helper
def hash_end(partial: np.uint64) -> np.uint64:
    return mix(partial, _ONE)


@helper
def hash_codes(codes: U32, start: int, end: int) -> np.uint64:
    partial = UNHASHED
    for place in range(np.uint32(start), np.uint32(end)):
        partial = hash_more(partial, codes[place])
    return hash_end(partial)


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


@helper
def find_values(table: U64s, keys: U64, values: U64, waiting: U32) -> None:
    """Each key's value, or 0. All keys try their first slots, then those that met another key try
    their next, and so on: with no branch to mispredict, many look-ups are under way at once."""
    for n in range(len(keys)):
        waiting[n] = n
        expect(table, keys[n])
    count, step = np.uint64(len(keys)), _ZERO
    while count:
        left = _ZERO
        for each in range(count):
            n = waiting[left] = waiting[each]
            key = keys[n]
            slot = (key + step) & np.uint64(len(table) - 1)
            left += np.uint64((table[slot, 0] != key) & (table[slot, 0] != _ZERO))
            values[n] = table[slot, 1]
        count, step = left, step + _ONE


@helper
def _enlarged(table: U64s) -> U64s:
    larger = np.zeros((2 * len(table), 2), np.uint64)
    for old in range(len(table)):
        if table[old, 0] != _ZERO:
            slot = slot_of(larger, table[old, 0])
            larger[slot, 0], larger[slot, 1] = table[old, 0], table[old, 1]
    return larger


@helper
def _fill(table: U64s, count: int, keys: U64, numbers: I32, done: int) -> tuple[int, int]:
    """Number the keys from `done` on, until the table is half full."""
    while done < len(keys) and 2 * count < len(table):
        n = np.uint64(done)
        expect(table, keys[np.uint64(min(done + LOOK_AHEAD, len(keys) - 1))])
        slot = slot_of(table, keys[n])
        if table[slot, 0] == _ZERO:
            table[slot, 0], table[slot, 1] = keys[n], count
            count += 1
        numbers[n] = table[slot, 1]
        done += 1
    return count, done


@allocating_helper
def _numbered(table: U64s, known: int, keys: U64) -> tuple[U64s, I32, I32]:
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
def _number(table: U64s, known: int, keys: U64) -> tuple[U64s, I32, I32]:
    return _numbered(table, known, keys)


@kernel
def _number_spans(
    table: U64s, known: int, codes: U32, starts: I32, ends: I32
) -> tuple[U64s, I32, I32]:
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


class Numbering:
    """Numbers keys in the order in which they first come."""

    def __init__(self, expected: int = 256) -> None:
        self.table = np.zeros((2 << expected.bit_length(), 2), np.uint64)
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


def float_table(keys: U64, floats: F32) -> U64s:
    """A table of distinct keys, whose values are the bits of their floats. Read with `as_float`."""
    numbering = Numbering(len(keys))
    numbering.add(keys)
    used = numbering.table[:, 0].nonzero()[0]
    numbering.table[used, 1] = floats.view(np.uint32)[numbering.table[used, 1]]
    return numbering.table


@helper
def as_float(bits: Any) -> np.float32:
    return np.uint32(bits).view(np.float32)
