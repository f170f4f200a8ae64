"""A note as a row of units: its entities, the cues between them, and the other words."""

from typing import NamedTuple

import numpy as np

from picrf._runtime.jit import I32, U8, U32, I32s, helper, kernel
from picrf._stages.qualifiers.table import (
    ENDS_WORD,
    ENTITY,
    FIRST_CUE,
    HAS_SPACE,
    HEADING,
    RESULT,
    STARTS_LINE,
    STARTS_WORD,
    WORD,
    Cues,
)
from picrf._text.alphabet import DIGIT, LINE_BREAK, SYLLABLE, SYMBOL
from picrf._text.tokenizer import JOINED, NEW_LINE

# What lies before a token, beyond the tokenizer's JOINED and SPACED.
SENTENCE, LINE, INDENTED, PARAGRAPH, NOTE = range(2, 7)

COLON, COMMA, SLASH, HYPHEN, PERIOD, OPEN, CLOSE = map(ord, ":,/-.()")
_HEADING_CLOSERS = tuple(map(ord, "]>】》〉"))
_DASHES = tuple(map(ord, "-–—;=*#"))
_CR, _LF = map(ord, "\r\n")
_LONGEST_GLOSS = 8
_LONGEST_BULLET = 6


class Text(NamedTuple):
    """By token, and one more that opens a note."""

    gaps: U8
    kinds: U8
    characters: U32
    """The first of each."""


class Units(NamedTuple):
    """By unit, and one more that opens a note. Spans that overlap are one entity."""

    first: I32
    """Its first token."""
    cue: I32
    scopes: I32
    """Those of its cue's scopes that hold where it stands."""
    heading: I32
    """The cue of the heading that begins with it, or WORD. An entity can be a heading too."""
    row: I32
    """An entity's first row among the spans."""
    gap: U8
    kind: U8
    character: U32


@helper
def has(units: Units, unit: int, scope: int) -> bool:
    return bool(units.scopes[unit] >> scope & 1)


@kernel
def read_text(
    codes: U32, kinds: U8, starts: I32, ends: I32, gaps: U8, sentences: I32, notes: I32
) -> Text:
    size = len(starts) + 1
    text = Text(np.empty(size, np.uint8), np.zeros(size, np.uint8), np.zeros(size, np.uint32))
    for token in range(len(starts)):
        text.gaps[token], text.characters[token] = gaps[token], codes[starts[token]]
        text.kinds[token] = kinds[codes[starts[token]]]
    for token in sentences[1:-1]:
        breaks = 0
        for place in range(ends[token - 1], starts[token]):
            is_half = codes[place] == _CR and codes[place + 1] == _LF
            breaks += kinds[codes[place]] == LINE_BREAK and not is_half
        is_indented = kinds[codes[starts[token] - 1]] != LINE_BREAK
        line = PARAGRAPH if breaks > 1 else INDENTED if is_indented else LINE
        text.gaps[token] = line if gaps[token] == NEW_LINE else SENTENCE
    for token in notes:
        text.gaps[token] = NOTE
    return text


@kernel
def find_units(text: Text, matches: I32s, spans: I32s, cues: Cues) -> Units:
    """Of the cues that begin at a token, the longest is taken. One that touches an entity is none,
    as in `migraine without aura`."""
    size = len(text.gaps)
    first, cue, scopes = (
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
    )
    heading, row = np.empty(size, np.int32), np.empty(size, np.int32)
    count = token = match = span = 0
    while token < size:
        entity = spans[span, 0] if span < len(spans) else size
        first[count], cue[count], heading[count], row[count] = token, WORD, WORD, span
        follows_entity = count > 0 and cue[count - 1] == ENTITY
        stop = heading_stop = token + 1
        is_result = False
        while match < len(matches) and matches[match, 0] <= token:
            start, last, found = matches[match, 0], matches[match, 1], FIRST_CUE + matches[match, 2]
            match += 1
            if last < token:
                continue
            if start < token:  # As in `[blood culture] negative`, where the culture was done.
                if follows_entity and last < entity and cues.scopes[found] >> RESULT & 1:
                    cue[count], stop, is_result = found, last + 1, True
                continue
            traits, may_head = cues.traits[found], cues.scopes[found] >> HEADING & 1
            if may_head and _is_heading(text, token, last, traits, follows_entity):
                heading[count], heading_stop = found, last + 1
            is_inline = cues.scopes[found] & ~(1 << HEADING | 1 << RESULT)
            is_clear = is_inline and last < entity and (last >= stop or not is_result)
            if is_clear and _fits(text, token, last, traits, follows_entity):
                cue[count], stop = found, last + 1
        if token == entity:
            cue[count] = ENTITY
            while span < len(spans) and spans[span, 0] < stop:
                stop, span = max(stop, spans[span, 1] + 1), span + 1
        elif heading[count] != WORD and heading_stop >= stop:
            cue[count], stop = WORD, min(heading_stop, entity)
        else:
            heading[count] = WORD
        scopes[count] = cues.scopes[cue[count]]
        token, count = stop, count + 1

    gap, kind = np.empty(count, np.uint8), np.empty(count, np.uint8)
    character = np.empty(count, np.uint32)
    for unit in range(count):
        token = first[unit]
        gap[unit], kind[unit] = text.gaps[token], text.kinds[token]
        character[unit] = 0 if cue[unit] == ENTITY else text.characters[token]
    return Units(
        first[:count],
        cue[:count],
        scopes[:count],
        heading[:count],
        row[:count],
        gap,
        kind,
        character,
    )


@helper
def _fits(text: Text, first: int, last: int, traits: int, follows_entity: bool) -> bool:
    """Syllables are tokens, so a Korean cue is also found inside words, and across them."""
    is_inside = text.gaps[first] == JOINED and text.kinds[first - 1] >= SYLLABLE
    if traits & STARTS_WORD and is_inside:
        return False
    if traits & ENDS_WORD and text.gaps[last + 1] == JOINED and text.kinds[last + 1] >= SYLLABLE:
        return False
    if is_inside and text.kinds[first] == SYLLABLE and not (follows_entity or traits & HAS_SPACE):
        for token in range(first + 1, last + 1):  # `복부 인대` has no `부인`.
            if text.gaps[token] != JOINED:
                return False
    return True


@helper
def _is_heading(text: Text, first: int, last: int, traits: int, follows_entity: bool) -> bool:
    """A heading's words stand before a colon, in brackets, or alone at the start of a line."""
    gaps, kinds, characters = text
    after = last + 1
    if characters[after] == OPEN and gaps[after] < LINE:  # `과거력(past history):`
        for token in range(after + 2, min(after + 2 + _LONGEST_GLOSS, len(gaps) - 1)):
            if gaps[token] >= LINE or (kinds[token - 1] == SYMBOL and token == after + 2):
                break
            if characters[token] == CLOSE:
                after = token + 1
                break
    after += characters[after] == PERIOD and gaps[after] == JOINED and gaps[last] == JOINED
    ends_line, start = gaps[after] >= LINE, first
    while gaps[start] < SENTENCE and first - start < _LONGEST_BULLET:
        if kinds[start - 1] not in (SYMBOL, DIGIT) and not (
            characters[start] in (PERIOD, CLOSE) and gaps[start - 1] >= LINE
        ):
            break
        start -= 1
    if traits & STARTS_LINE and gaps[start] < LINE:
        return False
    if gaps[start] < SENTENCE:
        if ends_line:
            return False
        if characters[after] == COLON:
            return gaps[first] != JOINED or kinds[first - 1] == SYMBOL or follows_entity
        return characters[after] in _HEADING_CLOSERS and kinds[first - 1] == SYMBOL
    if ends_line or characters[after] == COLON or characters[after] in _HEADING_CLOSERS:
        return not ends_line or gaps[start] >= LINE
    is_dash = characters[after] in _DASHES and (gaps[after] != JOINED or gaps[after + 1] != JOINED)
    return is_dash or (characters[after] == CLOSE and gaps[start] >= LINE)
