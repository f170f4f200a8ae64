"""Definitions such as `chronic kidney disease (CKD)`, after Schwartz and Hearst (2003)."""

import numpy as np

from picrf._features.sources import Strings
from picrf._runtime.jit import I32, I32s, kernel
from picrf._text.alphabet import DIGIT, Alphabet

_OPEN, _CAPITAL = ord("("), ord("A")
_CLOSERS = tuple(map(ord, ");,"))
_LONGEST = 10


@kernel
def find_definitions(tokens: Strings, bounds: I32, alphabet: Alphabet, in_any_case: bool) -> I32s:
    """Rows of (the long form's first token, the bracket, the short form's last token).

    The long form is the fewest tokens before the bracket that hold the short form's letters in
    order, the first of them at the start of a token. The short form needs a capital unless,
    given `in_any_case`, its sequence opens without one.
    """
    codes, starts, ends = tokens
    found, count = np.empty((len(starts) // 3 + 1, 3), np.int32), 0
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        for bracket in range(first + 1, stop - 2):
            if codes[starts[bracket]] != _OPEN:
                continue
            start, last = starts[bracket + 1], bracket + 1
            while last + 2 < stop and ends[last] - start <= _LONGEST:
                if codes[starts[last + 1]] in _CLOSERS:
                    break
                last += 1
            length = ends[last] - start
            capitals = int(in_any_case and alphabet.shape[codes[starts[first]]] != _CAPITAL)
            if not 2 <= length <= _LONGEST or codes[starts[last + 1]] not in _CLOSERS:
                continue
            for place in range(start, ends[last]):
                capitals += alphabet.shape[codes[place]] == _CAPITAL
            if not capitals or alphabet.kind[codes[start]] < DIGIT:
                continue

            letter, token = ends[last] - 1, bracket
            while letter >= start and token > max(first, bracket - 2 * length - 4):
                token -= 1
                for place in range(ends[token] - 1, starts[token] - 1, -1):
                    while letter > start and alphabet.kind[codes[letter]] < DIGIT:
                        letter -= 1
                    if alphabet.lower[codes[place]] == alphabet.lower[codes[letter]]:
                        letter -= letter > start or place == starts[token]
            if letter < start and count < len(found):
                found[count, 0], found[count, 1], found[count, 2] = token, bracket, last
                count += 1
    return found[:count]
