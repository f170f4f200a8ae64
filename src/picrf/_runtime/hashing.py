"""64-bit keys for strings and features.

Saved models hold these keys, so `mix` and `hash_codes` never change. A million features and a
billion look-ups meet a false match with a chance of 1 in 18,000. The key 0 means "nothing".
"""

import numpy as np

from picrf._runtime.jit import I32, U32, U64, helper, kernel

UNHASHED = _ODD = np.uint64(0x9E3779B97F4A7C15)
_PRIME = np.uint64(0x100000001B3)
_ZERO, _ONE, _HALF = np.uint64(0), np.uint64(1), np.uint64(32)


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
