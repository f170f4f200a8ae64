"""Schemes: how entities are spelled as tags, and which tag may follow which."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from picrf._runtime.jit import I32, I32s


class Tag(NamedTuple):
    letter: str
    type: str | None

    def __str__(self) -> str:
        return f"{self.letter}-{self.type}" if self.type else self.letter


OUTSIDE = Tag("O", None)

# The letter of a one-token entity, and of a longer one's first, middle and last tokens.
SINGLE, BEGIN, INSIDE, END = range(4)
_SPELLINGS = {"io": "IIII", "iob2": "BBII", "bioes": "SBIE"}


@dataclass(frozen=True)
class Scheme:
    name: str
    types: Sequence[str]

    @cached_property
    def tags(self) -> list[Tag]:
        letters = dict.fromkeys(_SPELLINGS[self.name])
        return [OUTSIDE, *(Tag(letter, kind) for kind in self.types for letter in letters)]

    @cached_property
    def spelling(self) -> I32s:
        """`spelling[type, SINGLE | BEGIN | INSIDE | END]` is a tag's number."""
        number = {tag: n for n, tag in enumerate(self.tags)}
        letters = _SPELLINGS[self.name]
        return np.array([[number[Tag(c, kind)] for c in letters] for kind in self.types], np.int32)

    def allows(self, before: Tag | None, after: Tag | None) -> bool:
        """Whether `after` may follow `before`. `None` is the sequence's start or end."""
        if self.name == "io":
            return True
        before, after = before or OUTSIDE, after or OUTSIDE
        if after.letter in "IE":
            return before.letter in "BI" and before.type == after.type
        return self.name == "iob2" or before.letter not in "BI"

    def encode(self, spans: I32s, token_count: int) -> I32:
        """Tags for spans that do not overlap. A span is (first token, last token, type)."""
        firsts, lasts, kinds = spans.T
        lengths = lasts - firsts + 1
        tags = np.zeros(token_count, np.int32)
        covered = np.arange(lengths.sum()) + (firsts - lengths.cumsum() + lengths).repeat(lengths)
        tags[covered] = self.spelling[kinds, INSIDE].repeat(lengths)
        tags[lasts] = self.spelling[kinds, END]
        tags[firsts] = self.spelling[kinds, np.where(lengths == 1, SINGLE, BEGIN)]
        return tags

    def decode(self, tags: I32, sequence_bounds: I32) -> I32s:
        """The spans that a legal run of tags spells."""
        letters = len(set(_SPELLINGS[self.name]))
        kinds = (tags - 1) // letters
        continuing = np.zeros(len(self.tags), bool)
        continuing[self.spelling[:, INSIDE:]] = True
        joined = np.zeros(len(tags) + 1, bool)  # Whether a token goes on from the one before.
        joined[1:-1] = continuing[tags[1:]] & (kinds[1:] == kinds[:-1])
        joined[sequence_bounds] = False
        firsts = np.flatnonzero((tags > 0) & ~joined[:-1])
        lasts = np.flatnonzero((tags > 0) & ~joined[1:])
        return np.column_stack([firsts, lasts, kinds[firsts]]).astype(np.int32)
