"""Columns of numbers and strings, spelled byte for byte as Python, `json` and `csv` spell them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picrf._notes.strings import I64, Strings
from picrf._runtime.jit import F64, U8, helper, kernel

_WIDEST = 20
"""The characters of a 64-bit whole number, or of "0.0" and 17 digits."""
_LEAST_FRACTION = 2.0**-6
_ZERO, _POINT, _QUOTE, _BACKSLASH, _COMMA, _CR, _LF, _U = b'0."\\,\r\nu'
_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)
_ESCAPE = np.zeros(256, np.uint8)
"""For each byte that JSON escapes, what follows the backslash."""
_ESCAPE[:32] = _U
_ESCAPE[list(b'"\\\b\f\n\r\t')] = list(b'"\\bfnrt')


def integers(numbers: NDArray[Any]) -> Strings:
    """None may be negative."""
    return Strings(*_digits(np.ascontiguousarray(numbers, np.int64)))


def floats(numbers: NDArray[Any]) -> Strings:
    """With the fewest digits that read back exactly, like `repr`. NaN is empty."""
    numbers = np.ascontiguousarray(numbers, np.float64)
    usual = Strings(*_fractions(numbers))
    (others,) = (~usual.filled & ~np.isnan(numbers)).nonzero()
    distinct, rows = np.unique(numbers[others], return_inverse=True)
    return usual.with_rows(others, Strings.of(map(repr, distinct.tolist()))[rows])


def json_strings(strings: Strings) -> Strings:
    return Strings(*_json_strings(strings.data, strings.starts, strings.ends))


def csv_fields(strings: Strings) -> Strings:
    return Strings(*_csv_fields(strings.data, strings.starts, strings.ends))


@kernel
def _digits(numbers: I64) -> tuple[U8, I64, I64]:
    data = np.empty(_WIDEST * len(numbers), np.uint8)
    ends = np.arange(1, len(numbers) + 1) * _WIDEST
    starts = ends.copy()
    for row, number in enumerate(numbers):
        while number > 0 or starts[row] == ends[row]:
            starts[row] -= 1
            data[starts[row]] = _ZERO + number % 10
            number //= 10
    return data, starts, ends


# Steele and White's free-format algorithm. A number from 1/64 up to 1 is `rest / whole` in 64-bit
# integers, and all within `margin / whole` of it reads back as the same float. Digits are made
# until what is left over, or its complement, lies within that margin. Other numbers stay empty.
@kernel
def _fractions(numbers: F64) -> tuple[U8, I64, I64]:
    data = np.empty(_WIDEST * len(numbers), np.uint8)
    starts = np.arange(len(numbers)) * _WIDEST
    ends = starts.copy()
    for row, number in enumerate(numbers):
        if not _LEAST_FRACTION <= number < 1:
            continue
        bits = 54
        while number * (1 << (bits - 54)) < 0.5:
            bits += 1
        whole, margin, end = 1 << bits, 1, starts[row] + 2
        rest = int(number * whole)
        data[end - 2], data[end - 1] = _ZERO, _POINT
        may_stop = may_round_up = False
        while not (may_stop or may_round_up):
            rest, margin = 10 * rest, 10 * margin
            digit, rest = rest >> bits, rest & (whole - 1)
            may_stop, may_round_up = rest < margin, whole - rest < margin
            is_nearer_up = 2 * rest + digit % 2 > whole  # A tie goes to the even digit.
            data[end] = _ZERO + digit + (may_round_up and (is_nearer_up or not may_stop))
            end += 1
        ends[row] = end
    return data, starts, ends


@kernel
def _json_strings(source: U8, starts: I64, ends: I64) -> tuple[U8, I64, I64]:
    data = np.empty(6 * (ends - starts).sum() + 2 * len(starts), np.uint8)
    bounds, end = np.zeros(len(starts) + 1, np.int64), 0
    for row in range(len(starts)):
        data[end] = _QUOTE
        end += 1
        for byte in source[starts[row] : ends[row]]:
            escape = _ESCAPE[byte]
            if escape == _U:
                end = _write_code_point(byte, data, end)
            elif escape:
                data[end], data[end + 1] = _BACKSLASH, escape
                end += 2
            # Some programs also break lines at U+0085, U+2028 and U+2029, which end in these bytes.
            elif byte == 0x85 and data[end - 1] == 0xC2:
                end = _write_code_point(0x85, data, end - 1)
            elif byte | 1 == 0xA9 and data[end - 1] == 0x80 and data[end - 2] == 0xE2:
                end = _write_code_point(0x2028 + byte % 2, data, end - 2)
            else:
                data[end] = byte
                end += 1
        data[end] = _QUOTE
        end += 1
        bounds[row + 1] = end
    return data[:end], bounds[:-1], bounds[1:]


@helper
def _write_code_point(code: int, data: U8, end: int) -> int:
    data[end], data[end + 1] = _BACKSLASH, _U
    for place in range(4):
        data[end + 5 - place] = _HEX[(code >> (4 * place)) & 15]
    return end + 6


@kernel
def _csv_fields(source: U8, starts: I64, ends: I64) -> tuple[U8, I64, I64]:
    data = np.empty(2 * (ends - starts).sum() + 2 * len(starts), np.uint8)
    new_starts, new_ends, end = np.empty_like(starts), np.empty_like(ends), 0
    for row in range(len(starts)):
        opening, needs_quotes = end, False
        data[end] = _QUOTE
        end += 1
        for byte in source[starts[row] : ends[row]]:
            needs_quotes |= byte in (_QUOTE, _COMMA, _CR, _LF)
            data[end] = data[end + 1] = byte
            end += 2 if byte == _QUOTE else 1
        data[end] = _QUOTE
        end += 1
        new_starts[row], new_ends[row] = (opening, end) if needs_quotes else (opening + 1, end - 1)
    return data[:end], new_starts, new_ends
