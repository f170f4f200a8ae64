"""Sources: each gives every token a string, which is empty where it has nothing to say."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from picrf._errors import PicrfError
from picrf._runtime.jit import I32, U8, U32, kernel
from picrf._text.alphabet import to_codes
from picrf._text.tokenizer import NEW_LINE
from picrf._text.tokens import Tokens, given_tokens, token_rows

_LONGEST_HEADING = 8
_COLON = ord(":")


class Strings(NamedTuple):
    """String n is the code points `codes[starts[n] : ends[n]]`."""

    codes: U32
    starts: I32
    ends: I32

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        bounds = np.cumsum([0, *map(len, strings)], dtype=np.int32)
        return cls(to_codes("".join(strings)), bounds[:-1], bounds[1:])

    def pick(self, numbers: NDArray[Any]) -> "Strings":
        return Strings(self.codes, self.starts.take(numbers), self.ends.take(numbers))

    def run(self, start: int, stop: int) -> "Strings":
        return Strings(self.codes, self.starts[start:stop], self.ends[start:stop])


def _token(tokens: Tokens) -> Strings:
    return Strings(tokens.codes, tokens.starts, tokens.ends)


def _word(tokens: Tokens) -> Strings:
    """The letters, digits and syllables around the token, where they are more than the token
    itself: `spotting으로`, `HbA1c`."""
    return Strings(tokens.codes, *tokens.words)


def _head(tokens: Tokens) -> Strings:
    """The word up to the token's end."""
    codes, starts, ends = _word(tokens)
    return Strings(codes, starts, np.minimum(ends, tokens.ends))


def _tail(tokens: Tokens) -> Strings:
    """The word from the token on. In Korean it is often the particle."""
    codes, _, ends = _word(tokens)
    return Strings(codes, np.minimum(ends, tokens.starts), ends)


@cache
def _gap_pictures() -> Strings:
    return Strings.of(
        [f"{before}x{after}" for before in ("", "_", "¶") for after in ("", "_", "¶")]
    )


def _gaps(tokens: Tokens) -> Strings:
    """The spacing around the token, drawn as `_x` or `x¶`."""
    pictures = tokens.gaps * 3
    pictures[:-1] += tokens.gaps[1:]
    pictures[-1:] += NEW_LINE
    return _gap_pictures().pick(pictures.astype(np.intp))


@kernel
def _find_headings(codes: U32, starts: I32, ends: I32, gaps: U8, notes: I32) -> tuple[I32, I32]:
    heading_starts, heading_ends = np.empty_like(starts), np.empty_like(starts)
    for note in range(len(notes) - 1):
        start = end = 0
        line = -1  # The first token of the line, until a colon has been met in it.
        for token in range(notes[note], notes[note + 1]):
            if gaps[token] == NEW_LINE:
                line = token
            if codes[starts[token]] == _COLON and line >= 0:
                if 0 < token - line <= _LONGEST_HEADING:
                    start, end = starts[line], ends[token - 1]
                line = -1
            heading_starts[token], heading_ends[token] = start, end
    return heading_starts, heading_ends


def _heading(tokens: Tokens) -> Strings:
    """The note's latest heading: a few tokens that open a line and end in a colon."""
    arrays = tokens.codes, tokens.starts, tokens.ends, tokens.gaps, tokens.note_bounds
    return Strings(tokens.codes, *_find_headings(*arrays))


def column(tokens: Tokens, number: int) -> Strings:
    """For `--features columns`: a column of the user's file, from 1, with `null` left out."""
    return Strings.of(["" if cell == "null" else cell for cell in _cells(tokens, number - 1)])


def crfpp_column(tokens: Tokens, number: int) -> Strings:
    """For `--template`: a column, from 0, in which `null` is a value like any other."""
    return Strings.of([normalize("NFC", cell) for cell in _cells(tokens, number)])


def _cells(tokens: Tokens, number: int) -> list[str]:
    cells: list[str] = []
    for note in tokens.notes:
        given = given_tokens(note)
        if given is None:
            raise PicrfError(
                "The model's features are read from a column file, so raw text will not do. "
                "Give a column file with the columns of the training file."
            )
        if number >= len(given.columns) - 1:
            raise PicrfError(
                f"The model reads {number + 1} columns or more, and this file has "
                f"{len(given.columns) - 1} besides its tags. Give it the columns of the training "
                "file. If the last of those looks like tags, add a column of O after it."
            )
        cells += [given.columns[number][row] for row in token_rows(given)]
    return cells


SOURCES: dict[str, Callable[[Tokens], Strings]] = {
    "token": _token,
    "word": _word,
    "head": _head,
    "tail": _tail,
    "gaps": _gaps,
    "heading": _heading,
}
