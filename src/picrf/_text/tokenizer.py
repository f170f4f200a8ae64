"""The tokenizer and version 1 of the sentence splitter.

Saved models depend on these rules. A change to them needs a new `VERSION`, with the old rules
kept for the models that name the old one.
"""

import numpy as np

from picrf._runtime.jit import I32, U8, U32, helper, kernel
from picrf._text.alphabet import (
    DIGIT,
    INSEPARABLE,
    LATIN,
    LINE_BREAK,
    SYLLABLE,
    SYMBOL,
    Alphabet,
)

VERSION = 2
"""Version 2 has the same tokens. It reads across soft hyphens and hard wraps (`wraps.py`), and has
its own splitter (`splitter.py`)."""

# What lies before a token.
JOINED, SPACED, NEW_LINE = range(3)

_LONGEST_WORD = 40
_STOP, _CAPITAL, _SMALL = ord("."), ord("A"), ord("a")
TERMINATORS = tuple(map(ord, ".!?。"))
CLOSERS = tuple(map(ord, ")]\"'”’"))
_ABBREVIATIONS = tuple(ord(a) << 32 | ord(b) for a, b in ("vs", "cf", "dr", "pt"))


@kernel
def find_tokens(codes: U32, alphabet: Alphabet) -> tuple[I32, I32]:
    """A token is a run of letters of one script, a number such as `3.5`, a syllable or a symbol."""
    starts = np.empty(len(codes), np.int32)
    ends = np.empty(len(codes), np.int32)
    count = place = 0
    while place < len(codes):
        kind = alphabet.kind[codes[place] & ~INSEPARABLE]
        starts[count] = place
        place += 1
        if kind < SYMBOL:
            continue
        while place < len(codes):
            code = codes[place]
            same_run = code & INSEPARABLE or (kind >= DIGIT and alphabet.kind[code] == kind)
            if not same_run and not (
                kind == DIGIT
                and code == _STOP
                and place + 1 < len(codes)
                and alphabet.kind[codes[place + 1] & ~INSEPARABLE] == DIGIT
            ):
                break
            place += 1
        ends[count] = place
        count += 1
    return starts[:count].copy(), ends[:count].copy()


@kernel
def find_gaps(codes: U32, alphabet: Alphabet, starts: I32, ends: I32) -> U8:
    """What lies before each token: JOINED, SPACED or NEW_LINE."""
    gaps = np.empty(len(starts), np.uint8)
    for token in range(len(starts)):
        gap = JOINED if token else NEW_LINE
        for place in range(ends[token - 1] if token else starts[0], starts[token]):
            gap = max(gap, NEW_LINE if alphabet.kind[codes[place]] == LINE_BREAK else SPACED)
        gaps[token] = gap
    return gaps


@kernel
def find_words(codes: U32, kinds: U8, starts: I32, ends: I32, gaps: U8) -> tuple[I32, I32]:
    """For each token, the span of the word that it is a part of, or 0 to 0 if there is none."""
    word_starts, word_ends = np.zeros(len(starts), np.int32), np.zeros(len(starts), np.int32)
    first = 0
    for token in range(1, len(starts) + 1):
        if (
            token < len(starts)
            and gaps[token] == JOINED
            and min(kinds[codes[starts[token - 1]]], kinds[codes[starts[token]]]) >= SYLLABLE
        ):
            continue
        if token - first > 1 and ends[token - 1] - starts[first] <= _LONGEST_WORD:
            for inside in range(first, token):
                word_starts[inside], word_ends[inside] = starts[first], ends[token - 1]
        first = token
    return word_starts, word_ends


@kernel
def find_sentences(codes: U32, alphabet: Alphabet, starts: I32, ends: I32, gaps: U8) -> U8:
    """Whether each token opens a sentence.

    In doubt it does not: a missed break costs little, and a wrong one can cut an entity in two.
    """
    opens = np.empty(len(starts), np.uint8)
    for token in range(len(starts)):
        opens[token] = gaps[token] == NEW_LINE
        stop = token - 1
        if stop > 0 and gaps[stop] == JOINED and codes[starts[stop]] in CLOSERS:
            stop -= 1
        if stop < 1 or opens[token] or opens[stop] or codes[starts[stop]] not in TERMINATORS:
            continue
        start, end, first = starts[stop - 1], ends[stop - 1], codes[starts[token]]
        after_syllable = alphabet.kind[codes[start]] == SYLLABLE
        if alphabet.kind[first] == SYLLABLE and after_syllable and not opens[stop - 1]:
            opens[token] = True
        elif gaps[token] == JOINED:
            continue
        elif after_syllable:
            opens[token] = not opens[stop - 1]  # `가.` numbers a list.
        elif alphabet.kind[first] == SYLLABLE or alphabet.shape[first] == _CAPITAL:
            opens[token] = codes[starts[stop]] != _STOP or not is_short_form(
                codes, alphabet, start, end, gaps[stop - 1]
            )
    return opens


@helper
def is_short_form(codes: U32, alphabet: Alphabet, start: int, end: int, gap: int) -> bool:
    """Whether a token is a list's `1`, an initial as in `p.o`, or short like `Dr` and `Avda`."""
    kind, length = alphabet.kind[codes[start]], end - start
    if kind == DIGIT:
        return length <= 2 and gap != JOINED
    if kind < LATIN or length > 4:
        return False
    if length == 1 or (length == 2 and (codes[start] << 32 | codes[end - 1]) in _ABBREVIATIONS):
        return True
    return bool(
        alphabet.shape[codes[start]] == _CAPITAL and alphabet.shape[codes[end - 1]] == _SMALL
    )
