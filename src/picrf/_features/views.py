"""Views of a string, and the keys of the features that they make."""

from typing import NamedTuple

import numpy as np

from picrf._features.sources import Strings
from picrf._runtime.hashing import UNHASHED, hash_end, hash_more, mix
from picrf._runtime.jit import I32, U32, U64, I32s, U64s, allocating_helper, kernel
from picrf._text.alphabet import Alphabet

VIEWS = ("bias", "exact", "lower", "shape", "pattern", "prefix", "suffix", "gram")
_BIAS, _EXACT, _LOWER, _SHAPE, _PATTERN, _PREFIX, _SUFFIX, _GRAM = range(len(VIEWS))

_GRAMS_REACH = 40
_NO_CODE = np.uint32(2**32 - 1)


class Values(NamedTuple):
    """What views made of some strings. Value n is spelled `codes[bounds[n] : bounds[n + 1]]`."""

    string: I32
    viewed: I32
    """By value: the number of its string, and of its view."""
    key: U64
    codes: U32
    bounds: I32


@kernel
def apply_views(strings: Strings, views: I32s, alphabet: Alphabet) -> Values:
    """A view is (kind, size). Each gives one value, but `gram` gives one for each distinct n-gram,
    and an empty string gives none.

    `shape` turns letters into `A` or `a` and digits into `0`, and collapses repeats; `pattern`
    does not collapse. Prefixes, suffixes and grams are in lower case.
    """
    codes, starts, ends = strings
    most_values = most_codes = 0
    for string in range(len(starts)):
        length = ends[string] - starts[string]
        for view in range(len(views)):
            count = min(length, _GRAMS_REACH) if views[view, 0] == _GRAM else 1
            most_values += count
            most_codes += count * (views[view, 1] or length)
    of_string, of_view = np.empty(most_values, np.int32), np.empty(most_values, np.int32)
    keys, bounds = np.empty(most_values, np.uint64), np.zeros(most_values + 1, np.int32)
    spelled = np.empty(most_codes, np.uint32)

    count, one = np.uint64(0), np.uint64(1)
    for string in range(len(starts)):
        length = ends[string] - starts[string]
        for view in range(len(views) if length else 0):
            kind, size = views[view, 0], min(views[view, 1] or length, length)
            first_value, start = count, ends[string] - size if kind == _SUFFIX else starts[string]
            pieces = min(length, _GRAMS_REACH) - views[view, 1] + 1 if kind == _GRAM else 1
            for piece in range(start, start + pieces):
                end, partial, before = np.uint64(bounds[count]), UNHASHED, _NO_CODE
                for place in range(np.uint32(piece), np.uint32(piece + size * (kind != _BIAS))):
                    code = codes[place]
                    if kind in (_SHAPE, _PATTERN):
                        code = alphabet.shape[code]
                    elif kind != _EXACT:
                        code = alphabet.lower[code]
                    if kind != _SHAPE or code != before:
                        spelled[end], partial, before = code, hash_more(partial, code), code
                        end += one
                key, earlier = hash_end(partial), first_value
                while earlier < count and keys[earlier] != key:
                    earlier += one
                if earlier == count:
                    of_string[count], of_view[count], keys[count] = string, view, key
                    count += one
                    bounds[count] = end
    return Values(of_string[:count], of_view[:count], keys[:count], spelled, bounds[: count + one])


@kernel
def single_keys(values: Values, readers: I32s, seeds: U64) -> tuple[U64, I32, I32, I32]:
    """The features of one-term templates. `readers[view, position]` is the template that reads a
    view from a position, or -1. Return their keys, and the bundle, template and value of each.
    """
    return single_keys_of(values, 0, len(values.key), readers, seeds)


@allocating_helper
def single_keys_of(
    values: Values, first: int, stop: int, readers: I32s, seeds: U64
) -> tuple[U64, I32, I32, I32]:
    """`single_keys` of a run of the values, for kernels."""
    positions, count = readers.shape[1], np.uint64(0)
    keys = np.empty((stop - first) * positions, np.uint64)
    origins = np.empty((3, len(keys)), np.int32)
    for value in range(np.uint32(first), np.uint32(stop)):
        view, key, bundle = (
            np.uint32(values.viewed[value]),
            values.key[value],
            values.string[value] * positions,
        )
        for position in range(positions):
            template = readers[view, position]
            if template >= 0:
                keys[count], origins[0, count] = (
                    mix(seeds[np.uint32(template)], key),
                    bundle + position,
                )
                origins[1, count], origins[2, count] = template, value
                count += np.uint64(1)
    return keys[:count], origins[0][:count], origins[1][:count], origins[2][:count]


@kernel
def keep_values(values: Values, views: I32, kept: U64s) -> None:
    """`kept[string, n]` gets the string's value under `views[n]`."""
    for value in range(len(values.key)):
        for n in range(len(views)):
            if values.viewed[value] == views[n]:
                kept[values.string[value], n] = values.key[value]


@kernel
def read_values(kept: U64s, strings: I32, viewed: U64s) -> None:
    """`viewed = kept[strings].T`"""
    for view in range(len(viewed)):
        for token in range(len(strings)):
            viewed[view, token] = kept[np.uint32(strings[token]), view]
