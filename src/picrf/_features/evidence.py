"""What speaks for a candidate entity, beyond its own probability.

Saved models depend on these rules. A change to them needs a new `VERSION`, with the old rules
kept for the models that name the old one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from picrf._features.abbreviations import find_definitions
from picrf._features.hashing import mix, slot_of
from picrf._features.lexicon import Lexicon, phrase_key
from picrf._features.sources import SOURCES, Strings
from picrf._jit import F32, F64, I32, U8, U64, F32s, I32s, U64s, helper, kernel
from picrf._text.alphabet import ALPHABET, SYLLABLE, Alphabet
from picrf._text.tokenizer import JOINED
from picrf._text.tokens import Tokens

VERSION = 1

# Where each group of facts begins in a candidate's row.
_OWN, _RIVALS, _SHAPE, _COPIES, _ABBREVIATION, _LEXICON, FACTS = 0, 2, 7, 14, 21, 27, 32
WORDS = 10

_COUNT, _TOTAL, _BEST, _SECOND = range(4)
_ANY_TYPE = -1
_CAPITAL = ord("A")
_OPENERS, _CLOSERS = (ord("("), ord("[")), (ord(")"), ord("]"))


class Evidence(NamedTuple):
    facts: F32s
    """`FACTS` numbers for each candidate. The first is the log odds that the CRF gives it."""
    words: U64s
    """A column of `WORDS` keys for each candidate, made of its type and the words at its edges."""


def gather(tokens: Tokens, keys: U64, spans: I32s, own: F64, lexicon: Lexicon) -> Evidence:
    """`spans` are in order of their first tokens, `own` are their probabilities, and `keys` are
    the tokens'. Nothing outside a candidate's note bears on it."""
    strings = SOURCES["token"](tokens)
    facts = np.zeros((len(spans), FACTS), np.float32)
    _rivals(spans, own, facts)
    _shapes(strings, tokens.gaps, ALPHABET, spans, facts)
    definitions = find_definitions(strings, tokens.sequence_bounds, ALPHABET)
    _mentions(keys, tokens.note_of, definitions, spans, own, facts)
    words = _words(keys, tokens.sequence_of, spans, lexicon.index, lexicon.counts, facts)
    return Evidence(facts, words)


@helper
def log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.005), 0.999)
    return math.log(bounded / (1 - bounded))


@kernel
def _rivals(spans: I32s, own: F64, facts: F32s) -> None:
    """How probable the candidates are that overlap it: those with its edges, those of its type
    with its start or its end, and over its length those of its type and of any."""
    for n in range(len(spans)):
        facts[n, _OWN], facts[n, _OWN + 1] = log_odds(own[n]), own[n]
        for other in range(n + 1, len(spans)):
            shared = min(spans[n, 1], spans[other, 1]) - spans[other, 0] + 1
            if shared <= 0:
                break
            starts, ends = spans[n, 0] == spans[other, 0], spans[n, 1] == spans[other, 1]
            typed = spans[n, 2] == spans[other, 2]
            for one, rival in ((n, other), (other, n)):
                part = shared / (spans[one, 1] - spans[one, 0] + 1)
                facts[one, _RIVALS] += own[rival] * (starts and ends)
                facts[one, _RIVALS + 1] += own[rival] * (starts and typed)
                facts[one, _RIVALS + 2] += own[rival] * (ends and typed)
                facts[one, _RIVALS + 3] += own[rival] * part * typed
                facts[one, _RIVALS + 4] += own[rival] * part


@kernel
def _shapes(tokens: Strings, gaps: U8, alphabet: Alphabet, spans: I32s, facts: F32s) -> None:
    """Its length, and whether it is in capitals, leaves a bracket open, or cuts a word."""
    (codes, starts, ends), (kinds, _, shapes) = tokens, alphabet
    for n in range(len(spans)):
        first, last = spans[n, 0], spans[n, 1]
        letters = capitals = depth = 0
        for token in range(first, last + 1):
            code = codes[starts[token]]
            depth += (code == _OPENERS[0]) + (code == _OPENERS[1])
            depth -= (code == _CLOSERS[0]) + (code == _CLOSERS[1])
            letters += ends[token] - starts[token]
            for place in range(np.uint32(starts[token]), np.uint32(ends[token])):
                capitals += shapes[codes[place]] == _CAPITAL
        facts[n, _SHAPE] = np.log(np.float32(last - first + 1))
        facts[n, _SHAPE + 1] = np.log(np.float32(max(letters, 1)))
        facts[n, _SHAPE + 2] = first == last
        facts[n, _SHAPE + 3] = 2 * capitals > letters
        facts[n, _SHAPE + 4] = depth != 0
        for side in range(2):
            token = last + 1 if side else first
            if 0 < token < len(gaps) and gaps[token] == JOINED:
                before, after = kinds[codes[starts[token - 1]]], kinds[codes[starts[token]]]
                facts[n, _SHAPE + 5 + side] = min(before, after) >= SYLLABLE


@helper
def _row(table: U64s, phrase: np.uint64, kind: Any, of_long_form: bool) -> np.uint64:
    """Where a phrase's mentions as one type are tallied, or those of its long form."""
    key = mix(phrase, np.uint64(2 * (kind + 1) + of_long_form))
    slot = slot_of(table, key)
    table[slot, 0] = key
    return slot


@kernel
def _mentions(keys: U64, notes: I32, definitions: I32s, spans: I32s, own: F64, facts: F32s) -> None:
    """What the CRF makes of the note's other copies of it, and of its long or short form."""
    size = 16
    while size < 8 * len(spans) + 2 * len(definitions):
        size *= 2
    table, tallies = np.zeros((size, 2), np.uint64), np.zeros((size, 4), np.float32)
    # For the last token of each long form: its first token plus one, and the short form.
    long_firsts, shorts = np.zeros(len(keys), np.int32), np.zeros(len(keys), np.uint64)
    for n in range(len(definitions)):
        first, bracket, last = definitions[n, 0], definitions[n, 1], definitions[n, 2]
        long_firsts[bracket - 1] = first + 1
        shorts[bracket - 1] = phrase_key(notes[first], keys, bracket + 1, last)
        tallies[_row(table, shorts[bracket - 1], _ANY_TYPE, True), _COUNT] = 1

    phrases = np.empty(len(spans), np.uint64)
    for n in range(len(spans)):
        first, last, probability = spans[n, 0], spans[n, 1], np.float32(own[n])
        phrases[n] = phrase_key(notes[first], keys, first, last)
        for kind in (spans[n, 2], np.int32(_ANY_TYPE)):
            row = _row(table, phrases[n], kind, False)
            best = tallies[row, _BEST]
            tallies[row, _COUNT] += 1
            tallies[row, _TOTAL] += probability
            tallies[row, _BEST] = max(best, probability)
            tallies[row, _SECOND] = max(tallies[row, _SECOND], min(best, probability))
            if long_firsts[last]:
                tallies[_row(table, shorts[last], kind, True), _TOTAL] += probability

    for n in range(len(spans)):
        first, last, kind, probability = spans[n, 0], spans[n, 1], spans[n, 2], np.float32(own[n])
        typed = _row(table, phrases[n], kind, False)
        copies, best = tallies[typed, _COUNT] - 1, tallies[typed, _BEST]
        if copies:
            best = tallies[typed, _SECOND] if best == probability else best
            total = tallies[_row(table, phrases[n], _ANY_TYPE, False), _TOTAL]
            facts[n, _COPIES] = 1
            facts[n, _COPIES + 1] = math.log(1 + copies)
            facts[n, _COPIES + 2] = (tallies[typed, _TOTAL] - probability) / copies - probability
            facts[n, _COPIES + 3] = best
            facts[n, _COPIES + 4] = log_odds(best) - facts[n, _OWN]
            facts[n, _COPIES + 5] = (total - tallies[typed, _TOTAL]) / (1 + copies)
            facts[n, _COPIES + 6] = best * facts[n, _SHAPE + 3]
        defined = slot_of(table, mix(phrases[n], np.uint64(1)))
        if tallies[defined, _COUNT]:
            agrees = tallies[_row(table, phrases[n], kind, True), _TOTAL]
            facts[n, _ABBREVIATION] = 1
            facts[n, _ABBREVIATION + 1] = min(agrees, 1)
            facts[n, _ABBREVIATION + 2] = min(tallies[defined, _TOTAL] - agrees, 1)
        if long_firsts[last]:
            short = _row(table, shorts[last], kind, False)
            facts[n, _ABBREVIATION + 3] = 1
            facts[n, _ABBREVIATION + 4] = long_firsts[last] == first + 1
            facts[n, _ABBREVIATION + 5] = tallies[short, _TOTAL] / max(tallies[short, _COUNT], 1)


@kernel
def _words(keys: U64, sequences: I32, spans: I32s, index: U64s, counts: F32, facts: F32s) -> U64s:
    """How the training notes annotate its phrase; and the keys of the words at its edges."""
    words = np.empty((WORDS, len(spans)), np.uint64)
    for n in range(len(spans)):
        first, last, kind = spans[n, 0], spans[n, 1], np.uint64(spans[n, 2] + 1)
        phrase = phrase_key(0, keys, first, last)
        known, typed = slot_of(index, phrase), slot_of(index, mix(phrase, kind))
        if index[known, 0]:
            seen = counts[index[known, 1]]
            hits = min(counts[index[typed, 1]], seen) if index[typed, 0] else 0
            facts[n, _LEXICON] = 1
            facts[n, _LEXICON + 1] = math.log((hits + 0.5) / (seen - hits + 0.5))
            facts[n, _LEXICON + 2] = hits / seen
            facts[n, _LEXICON + 3] = hits / seen * (first < last)
            facts[n, _LEXICON + 4] = (hits > 0) * facts[n, _OWN]

        before = after = np.uint64(0)
        if first > 0 and sequences[first - 1] == sequences[first]:
            before = keys[first - 1]
        if last + 1 < len(keys) and sequences[last + 1] == sequences[last]:
            after = keys[last + 1]
        opening, closing, length = keys[first], keys[last], np.uint64(min(last - first, 6))
        lefts = (kind, kind, kind, kind, before, closing, before, after, opening, closing)
        rights = (opening, closing, phrase, length, opening, after, before, after, opening, closing)
        for place in range(WORDS):
            words[place, n] = mix(lefts[place] + np.uint64(place << 32), rights[place])
    return words
