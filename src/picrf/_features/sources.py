"""Sources: each gives every token a string, which is empty where it has nothing to say."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picrf._errors import PicrfError
from picrf._jit import I32, U32
from picrf._text.alphabet import ALPHABET, SYLLABLE, to_codes
from picrf._text.tokenizer import JOINED, NEW_LINE
from picrf._text.tokens import Tokens, given_tokens, token_rows

_LONGEST_WORD = 40
_LONGEST_HEADING = 8


class Strings(NamedTuple):
    codes: U32
    starts: I32
    ends: I32

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        bounds = np.cumsum([0, *map(len, strings)], dtype=np.int32)
        return cls(to_codes("".join(strings)), bounds[:-1], bounds[1:])

    def pick(self, numbers: NDArray[Any]) -> "Strings":
        return Strings(self.codes, self.starts.take(numbers), self.ends.take(numbers))


def _token(tokens: Tokens) -> Strings:
    return Strings(tokens.codes, tokens.starts, tokens.ends)


def _word(tokens: Tokens) -> Strings:
    """The letters, digits and syllables around the token, where they are more than the token
    itself: `spotting으로`, `HbA1c`."""
    alphanumeric = ALPHABET.kind.take(tokens.codes.take(tokens.starts)) >= SYLLABLE
    joined = (tokens.gaps == JOINED) & alphanumeric
    joined[1:] &= alphanumeric[:-1]
    opens = (~joined).nonzero()[0]
    sizes = np.append(opens[1:], len(tokens)) - opens
    starts, ends = tokens.starts[opens], tokens.ends[opens + sizes - 1]
    ends = np.where((sizes > 1) & (ends - starts <= _LONGEST_WORD), ends, starts)
    return Strings(tokens.codes, starts.repeat(sizes), ends.repeat(sizes))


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
    return _gap_pictures().pick(
        tokens.gaps * 3 + np.append(tokens.gaps[1:], NEW_LINE)[: len(tokens)]
    )


def _heading(tokens: Tokens) -> Strings:
    """The note's latest heading: a few tokens that open a line and end in a colon."""
    lines = (tokens.gaps == NEW_LINE).nonzero()[0]
    colons = np.append((tokens.codes.take(tokens.starts) == ord(":")).nonzero()[0], len(tokens))
    ends = colons[colons.searchsorted(lines)]
    is_heading = (ends > lines) & (ends - lines <= _LONGEST_HEADING)
    is_heading &= ends < np.append(lines[1:], len(tokens))
    firsts, ends = lines[is_heading], ends[is_heading]
    # From each of these tokens on, the string is a heading's, or empty at a note's start.
    changes = np.concatenate([[0], tokens.note_bounds[:-1], ends])
    order = changes.argsort(kind="stable")
    sizes = np.diff(changes[order], append=len(tokens))
    blank = np.zeros(len(tokens.note_bounds), np.int32)
    starts = np.concatenate([blank, tokens.starts[firsts]])[order]
    stops = np.concatenate([blank, tokens.ends[ends - 1]])[order]
    return Strings(tokens.codes, starts.repeat(sizes), stops.repeat(sizes))


def column(tokens: Tokens, number: int) -> Strings:
    """A column of the user's own file, with `null` left out."""
    values: list[str] = []
    for note in tokens.notes:
        given = given_tokens(note)
        if given is None or len(given.columns) <= number:
            raise PicrfError(
                "The `columns` features are read from a column file, so raw text will not do. "
                "Give a column file with the columns of the training file."
            )
        values += [given.columns[number - 1][row] for row in token_rows(given)]
    return Strings.of(["" if value == "null" else value for value in values])


SOURCES: dict[str, Callable[[Tokens], Strings]] = {
    "token": _token,
    "word": _word,
    "head": _head,
    "tail": _tail,
    "gaps": _gaps,
    "heading": _heading,
}
