"""Small fixed sets of words, which a kernel can test a token against."""

import numpy as np

from picrf._runtime.jit import U32, U64, helper
from picrf._text.alphabet import Alphabet

_BASE = 1_000_003


def short_words(words: str) -> U64:
    """The set of the lower-case words that spaces separate."""
    keys = [sum(ord(c) * _BASE**n for n, c in enumerate(word[::-1])) for word in words.split()]
    return np.array([key % 2**64 for key in keys], np.uint64)


@helper
def is_among(words: U64, codes: U32, alphabet: Alphabet, start: int, end: int) -> bool:
    """Whether `codes[start:end]` is one of the words, in any letter case."""
    key, found = np.uint64(0), False
    for place in range(start, end):
        key = key * np.uint64(_BASE) + np.uint64(alphabet.lower[codes[place]])
    for word in words:
        found |= word == key
    return found
