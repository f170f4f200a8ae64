"""A user's list of terms, as a source of features."""

from functools import cache
from pathlib import Path

import numpy as np

from picrf._errors import PicrfError
from picrf._features.sources import Strings
from picrf._runtime.container import Arrays, take
from picrf._runtime.jit import I32, U64
from picrf._text.phrases import LONGEST_PHRASE, Phrases
from picrf._text.tokens import Tokens, tokenize


class Dictionary:
    """Terms as their tokens' keys. They match across tokens, and so inside a Korean word too."""

    def __init__(self, keys: U64, lengths: I32) -> None:
        self.keys, self.lengths = keys, lengths
        self._phrases = Phrases.end_to_end(keys, lengths)

    @classmethod
    def read(cls, path: str) -> "Dictionary":
        """One term a line. What follows a tab, such as a code, is ignored."""
        try:
            lines = Path(path).read_bytes().decode("utf-8-sig").splitlines()
        except OSError as error:
            raise PicrfError(
                f"{path}: cannot be read ({error.strerror}). Check the path."
            ) from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise PicrfError(f"{path}, line {line}: not UTF-8. Save the terms as UTF-8.") from None
        if any("\0" in line for line in lines):
            raise PicrfError(f"{path}: not UTF-8 text. Save the terms as UTF-8, one a line.")
        tokens = tokenize(
            [line.strip().partition("\t")[0].strip('"') for line in lines], "document"
        )
        lengths = np.diff(tokens.note_bounds)
        if not len(tokens):
            raise PicrfError(f"{path}: holds no terms. Write one term a line.")
        if lengths.max() > LONGEST_PHRASE:
            raise PicrfError(
                f"{path}, line {lengths.argmax() + 1}: a term may have up to {LONGEST_PHRASE} "
                "tokens. Write one term a line, or remove this one."
            )
        return cls(tokens.keys, lengths[lengths > 0])

    def to_stored(self) -> Arrays:
        return {"keys": self.keys, "lengths": self.lengths}

    @classmethod
    def from_stored(cls, arrays: Arrays) -> "Dictionary":
        lengths = take(arrays, "lengths", np.int32, None, low=1, high=LONGEST_PHRASE + 1)
        return cls(take(arrays, "keys", np.uint64, lengths.sum()), lengths)

    def marks(self, tokens: Tokens) -> Strings:
        """Each token's place in the longest term that covers it."""
        firsts, lasts, _ = self._phrases.find(tokens).T
        lengths = lasts - firsts + 1
        marks = np.zeros(len(tokens), np.int32)
        for length in np.unique(lengths):
            chosen = firsts[lengths == length]
            for place in range(length):
                marks[chosen + place] = 1 + 2 * (place > 0) + (place < length - 1)
        return _mark_names().pick(marks)


@cache
def _mark_names() -> Strings:
    return Strings.of(["", "whole", "first", "last", "middle"])
