"""From users' Python values to numbered features.

An *entry* is a feature's number and its value, packed in eight bytes. Reading the dictionaries is
most of the cost of predicting, so no Python code runs for a feature that has been met before: a
memo holds its entry, and a sequence's entries are one `join`.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from picrf import _limits
from picrf._errors import PicrfError
from picrf._runtime.jit import F32, U32

_entry = struct.Struct("=If").pack

_LARGEST_VALUE = 1e12
_COLLECTIONS = (Mapping, list, set, frozenset, tuple)

Numberer = Callable[[str], int | None]


class _Unreadable(Exception):
    """What is wrong with a token, in words that do not quote it."""


def text(value: str | bytes) -> str:
    return value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else str(value)


def _name(key: object) -> str:
    if not isinstance(key, str | bytes):
        raise _Unreadable(
            f"has a feature whose name is {type(key).__name__}, not a string. "
            'Name each feature, as in {"length": 5}.'
        )
    return text(key)


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise _Unreadable(
            f"has a feature whose value is {type(value).__name__}. Give a string, a number or a "
            "bool, or a dictionary, list or set of features."
        ) from None
    if not abs(number) <= _LARGEST_VALUE:
        raise _Unreadable(
            f"has a feature whose value is {number}. Give a number within ±{_LARGEST_VALUE:g}, "
            "or leave the feature out."
        )
    return number


def _flattened(token: Any, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, float]]:
    """The name and value of each feature of a token of any form."""
    if depth > _limits.NESTING:
        raise _Unreadable(f"is nested over {_limits.NESTING} deep. Flatten its features.")
    if isinstance(token, str | bytes) or not isinstance(token, Iterable):
        raise _Unreadable(
            f"is {type(token).__name__}, not a token's features. Give each token as a dictionary "
            "or a list of strings, and each sequence as a list of tokens."
        )
    if not isinstance(token, Mapping):
        yield from ((prefix + _name(key), 1.0) for key in token)
        return
    for key, value in token.items():
        name = prefix + _name(key)
        if isinstance(value, str | bytes):
            yield f"{name}:{text(value)}", 1.0
        elif isinstance(value, _COLLECTIONS):
            yield from _flattened(value, f"{name}:", depth + 1)
        else:
            yield name, _number(value)


class _Memo(dict[Any, bytes]):
    """The entries of features. It keeps none of an unknown feature or of a value other than 0
    or 1, so it grows no larger than the model, and holds no word of the notes that it reads."""

    def __init__(self, number_of: Numberer, unknown: int) -> None:
        self._number_of, self._unknown = number_of, _entry(unknown, 0)

    def _learn(self, feature: object, name: str, value: float) -> bytes:
        number = self._number_of(name)
        if number is None:
            return self._unknown
        entry = _entry(number, value)
        if value in (0, 1):
            self[feature] = entry
        return entry


class _Items(_Memo):
    def __missing__(self, item: tuple[Any, Any]) -> bytes:
        key, value = item
        if type(key) is not str:
            key = _name(key)
        if isinstance(value, str):
            return self._learn(item, key + ":" + value, 1)
        if isinstance(value, bytes):
            return self._learn(item, f"{key}:{text(value)}", 1)
        return self._learn(item, key, _number(value))


class _Strings(_Memo):
    def __missing__(self, key: object) -> bytes:
        return self._learn(key, _name(key), 1)


class Reader:
    """`number_of` gives a feature's number, or None for one that is to get `unknown`."""

    def __init__(self, number_of: Numberer, unknown: int = 0) -> None:
        self._of_items = partial(map, _Items(number_of, unknown).__getitem__)
        self._of_strings = partial(map, _Strings(number_of, unknown).__getitem__)

    def read(self, sequence: Any, place: str) -> tuple[bytes, list[int]]:
        """A sequence's entries, and how many each token has."""
        tokens = sequence if type(sequence) is list else listed(sequence, place, "tokens")
        try:
            if tokens and type(tokens[0]) is list:
                counts = list(map(list.__len__, tokens))
                return b"".join(self._of_strings(chain.from_iterable(tokens))), counts
            items = chain.from_iterable(map(dict.items, tokens))
            return b"".join(self._of_items(items)), list(map(len, tokens))
        except (TypeError, _Unreadable):  # Nested or mixed features, or a mistake.
            flat = []
        for n, token in enumerate(tokens):
            try:
                flat.append(list(_flattened(token)))
            except _Unreadable as fault:
                raise PicrfError(f"{place}[{n}] {fault}") from None
        return b"".join(self._of_items(chain.from_iterable(flat))), list(map(len, flat))


def numbers_and_values(entries: bytes | bytearray) -> tuple[U32, F32]:
    words = np.frombuffer(entries, np.uint32)
    return words[0::2].copy(), words[1::2].copy().view(np.float32)


def iterated(values: Any, place: str, of: str) -> Iterator[Any]:
    try:
        return iter(values)
    except TypeError:
        raise PicrfError(f"{place} is {type(values).__name__}. Give a list of {of}.") from None


def listed(values: Any, place: str, of: str) -> list[Any]:
    return list(iterated(values, place, of))
