"""64-bit keys for strings and attributes, and tables of them.

Saved models hold these keys, so `mix` and `hash_codes` never change. A million attributes and a
billion look-ups meet a false match with a chance of 1 in 18,000. The key 0 means "nothing".
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from picrf._engine.vectors import prefetch
from picrf._jit import F32, I32, U32, U64, U64s, helper, kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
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
def _number_of(table: U64s, count: int, key: np.uint64) -> np.int64:
    """The key's number, which is `count` if it is new."""
    slot = slot_of(table, key)
    if table[slot, 0] == _ZERO:
        table[slot, 0], table[slot, 1] = key, count
    return np.int64(table[slot, 1])


@kernel
def _number(
    table: U64s, count: int, done: int, numbers: I32, firsts: I32, keys: U64
) -> tuple[int, int]:
    """Number the keys from `done` on, until the table is half full. List the new in `firsts`."""
    known = count
    while done < len(keys) and 2 * count < len(table):
        expect(table, keys[min(done + LOOK_AHEAD, len(keys) - 1)])
        numbers[done], firsts[count - known] = _number_of(table, count, keys[done]), done
        count += numbers[done] == count
        done += 1
    return count, done


@kernel
def _number_spans(
    table: U64s,
    count: int,
    done: int,
    numbers: I32,
    firsts: I32,
    codes: U32,
    starts: I32,
    ends: I32,
) -> tuple[int, int]:
    """`_number` for strings. Many tokens share one span, such as a heading or nothing, so the
    numbers of recent spans are kept at hand."""
    known, recent = count, np.full((_RECENT_SPANS, 2), -1)
    for n in range(np.uint32(done), np.uint32(len(starts))):
        span, place = np.int64(starts[n]) << 32 | ends[n], np.uint32(starts[n]) % _RECENT_SPANS
        if recent[place, 0] != span:
            if 2 * count >= len(table):
                return count, int(np.int64(n))
            number = _number_of(table, count, hash_codes(codes, starts[n], ends[n]))
            recent[place, 0], recent[place, 1] = span, number
            if number == count:
                firsts[count - known] = n
                count += 1
        numbers[n] = recent[place, 1]
    return count, len(starts)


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
        return self._add(_number, keys)

    def add_spans(self, codes: U32, starts: I32, ends: I32) -> tuple[I32, I32]:
        """`add` for what `hash_spans` gives."""
        return self._add(_number_spans, codes, starts, ends)

    def _add(self, number: Callable[..., tuple[int, int]], *items: Any) -> tuple[I32, I32]:
        numbers, firsts = np.empty(len(items[-1]), np.int32), np.empty(len(items[-1]), np.int32)
        known, done = self.count, 0
        while True:
            room = firsts[self.count - known :]
            self.count, done = number(self.table, self.count, done, numbers, room, *items)
            if done == len(numbers):
                return numbers, firsts[: self.count - known]
            self.table = _enlarged(self.table)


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
