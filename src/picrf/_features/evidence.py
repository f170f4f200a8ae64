"""What speaks for a candidate entity, beyond its own probability.

Saved models depend on these rules. A change to them needs a new `VERSION`, with the old rules
kept for the models that name the old one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from picrf._features.abbreviations import find_definitions
from picrf._features.hashing import mix
from picrf._features.lexicon import Lexicon, phrase_key
from picrf._features.sources import SOURCES, Strings
from picrf._features.tables import LOOK_AHEAD, as_float, expect, new_table, slot_of, value_of
from picrf._jit import F64, I32, U8, U64, F32s, I32s, U64s, allocating_helper, helper, kernel
from picrf._text.alphabet import ALPHABET, SYLLABLE, Alphabet
from picrf._text.tokenizer import JOINED
from picrf._text.tokens import Tokens

VERSION = 1

# Where each group of facts begins in a candidate's row.
_OWN, _RIVALS, _SHAPE, _COPIES, _ABBREVIATION, _LEXICON, FACTS = 0, 2, 7, 14, 21, 27, 32
WORDS = 10

_COUNT, _TOTAL, _BEST, _SECOND = range(4)
_ANY_TYPE = -1
_LOGS = np.log(np.arange(256).clip(1)).astype(np.float32)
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
    definitions = find_definitions(strings, tokens.sequence_bounds, ALPHABET)
    text = strings, keys, tokens.gaps, tokens.sequence_bounds, tokens.note_bounds, definitions
    return Evidence(*_gather(*text, ALPHABET, lexicon.index, spans, own))


@kernel
def _gather(
    tokens: Strings,
    keys: U64,
    gaps: U8,
    sequences: I32,
    notes: I32,
    definitions: I32s,
    alphabet: Alphabet,
    lexicon: U64,
    spans: I32s,
    own: F64,
) -> tuple[F32s, U64s]:
    facts, phrases = np.zeros((len(spans), FACTS), np.float32), np.empty(len(spans), np.uint64)
    for n in range(len(spans)):
        phrases[n] = phrase_key(keys, spans[n, 0], spans[n, 1])
    _rivals(spans, own, facts)
    _shapes(tokens, gaps, alphabet, spans, facts)
    _annotations(lexicon, spans, phrases, facts)

    # For the last token of each long form: its first token plus one, and the short form.
    long_firsts, shorts = np.zeros(len(keys), np.int32), np.empty(len(keys), np.uint64)
    for first, bracket, last in definitions:
        long_firsts[bracket - 1] = first + 1
        shorts[bracket - 1] = phrase_key(keys, bracket + 1, last)
    span_cuts = np.searchsorted(spans[:, 0], notes)
    definition_cuts = np.searchsorted(definitions[:, 0], notes)
    for note in range(len(notes) - 1):
        some = slice(span_cuts[note], span_cuts[note + 1])
        defined = definitions[definition_cuts[note] : definition_cuts[note + 1]]
        _mentions(defined, long_firsts, shorts, spans[some], phrases[some], own[some], facts[some])
    return facts, _words(keys, sequences, spans, phrases)


@helper
def _log(whole: Any) -> np.float32:
    return _LOGS[np.uint64(whole)] if whole < len(_LOGS) else np.log(np.float32(whole))


@helper
def log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.005), 0.999)
    return math.log(bounded / (1 - bounded))


@helper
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


@helper
def _shapes(tokens: Strings, gaps: U8, alphabet: Alphabet, spans: I32s, facts: F32s) -> None:
    """Its length, and whether it is in capitals, leaves a bracket open, or cuts a word."""
    (codes, starts, ends), (kinds, _, shapes) = tokens, alphabet
    for n in range(len(spans)):
        first, last = spans[n, 0], spans[n, 1]
        letters = capitals = depth = 0
        for token in range(np.uint32(first), np.uint32(last + 1)):
            code = codes[starts[token]]
            depth += (code == _OPENERS[0]) + (code == _OPENERS[1])
            depth -= (code == _CLOSERS[0]) + (code == _CLOSERS[1])
            letters += ends[token] - starts[token]
        place = np.uint64(starts[first])
        while place < np.uint64(ends[last]) and 2 * capitals <= letters:
            capitals += shapes[codes[place]] == _CAPITAL
            place += np.uint64(1)
        facts[n, _SHAPE], facts[n, _SHAPE + 1] = _log(last - first + 1), _log(letters)
        facts[n, _SHAPE + 2] = first == last
        facts[n, _SHAPE + 3] = 2 * capitals > letters
        facts[n, _SHAPE + 4] = depth != 0
        for side in range(2):
            token = last + 1 if side else first
            if 0 < token < len(gaps) and gaps[token] == JOINED:
                before, after = kinds[codes[starts[token - 1]]], kinds[codes[starts[token]]]
                facts[n, _SHAPE + 5 + side] = min(before, after) >= SYLLABLE


@helper
def _row(table: U64, phrase: np.uint64, kind: Any, of_long_form: bool, claim: bool) -> np.uint64:
    """Where a phrase's mentions as one type are tallied, or those of its long form. A row that
    has not been claimed is empty."""
    key = mix(phrase, np.uint64(2 * (kind + 1) + of_long_form))
    slot = slot_of(table, key)
    if claim:
        table[slot] = key
    return slot


@allocating_helper
def _mentions(
    definitions: I32s,
    long_firsts: I32,
    shorts: U64,
    spans: I32s,
    phrases: U64,
    own: F64,
    facts: F32s,
) -> None:
    """What the CRF makes of one note's other copies of it, and of its long or short form."""
    table = new_table(2 * len(spans) + len(definitions) + 1)  # A span claims at most four rows.
    tallies = np.zeros((len(table), 4), np.float32)
    for n in range(len(definitions)):
        tallies[_row(table, shorts[definitions[n, 1] - 1], _ANY_TYPE, True, True), _COUNT] = 1

    rows = np.empty((len(spans), 2), np.uint64)
    for n in range(len(spans)):
        last, probability = spans[n, 1], np.float32(own[n])
        for which, kind in enumerate((spans[n, 2], np.int32(_ANY_TYPE))):
            row = rows[n, which] = _row(table, phrases[n], kind, False, True)
            best = tallies[row, _BEST]
            tallies[row, _COUNT] += 1
            tallies[row, _TOTAL] += probability
            tallies[row, _BEST] = max(best, probability)
            tallies[row, _SECOND] = max(tallies[row, _SECOND], min(best, probability))
            if long_firsts[last]:
                tallies[_row(table, shorts[last], kind, True, True), _TOTAL] += probability

    for n in range(len(spans)):
        first, last, kind, probability = spans[n, 0], spans[n, 1], spans[n, 2], np.float32(own[n])
        typed = rows[n, 0]
        copies, best = tallies[typed, _COUNT] - 1, tallies[typed, _BEST]
        if copies:
            best = tallies[typed, _SECOND] if best == probability else best
            total = tallies[rows[n, 1], _TOTAL]
            facts[n, _COPIES] = 1
            facts[n, _COPIES + 1] = _log(1 + copies)
            facts[n, _COPIES + 2] = (tallies[typed, _TOTAL] - probability) / copies - probability
            facts[n, _COPIES + 3] = best
            facts[n, _COPIES + 4] = log_odds(best) - facts[n, _OWN]
            facts[n, _COPIES + 5] = (total - tallies[typed, _TOTAL]) / (1 + copies)
            facts[n, _COPIES + 6] = best * facts[n, _SHAPE + 3]
        defined = _row(table, phrases[n], _ANY_TYPE, True, False)
        if tallies[defined, _COUNT]:
            agrees = tallies[_row(table, phrases[n], kind, True, False), _TOTAL]
            facts[n, _ABBREVIATION] = 1
            facts[n, _ABBREVIATION + 1] = min(agrees, 1)
            facts[n, _ABBREVIATION + 2] = min(tallies[defined, _TOTAL] - agrees, 1)
        if long_firsts[last]:
            short = _row(table, shorts[last], kind, False, False)
            facts[n, _ABBREVIATION + 3] = 1
            facts[n, _ABBREVIATION + 4] = long_firsts[last] == first + 1
            facts[n, _ABBREVIATION + 5] = tallies[short, _TOTAL] / max(tallies[short, _COUNT], 1)


@helper
def _annotations(lexicon: U64, spans: I32s, phrases: U64, facts: F32s) -> None:
    """How the training notes annotate its phrase."""
    for n in range(len(spans)):
        expect(lexicon, phrases[min(n + LOOK_AHEAD, len(spans) - 1)])
        first, last, seen = spans[n, 0], spans[n, 1], as_float(value_of(lexicon, phrases[n]))
        if not seen:
            continue
        typed = value_of(lexicon, mix(phrases[n], np.uint64(spans[n, 2] + 1)))
        hits = np.float64(min(as_float(typed), seen))
        facts[n, _LEXICON] = 1
        facts[n, _LEXICON + 1] = math.log((hits + 0.5) / (seen - hits + 0.5))
        facts[n, _LEXICON + 2] = hits / seen
        facts[n, _LEXICON + 3] = hits / seen * (first < last)
        facts[n, _LEXICON + 4] = (hits > 0) * facts[n, _OWN]


@helper
def _words(keys: U64, sequences: I32, spans: I32s, phrases: U64) -> U64s:
    """The keys of the words at its edges."""
    words, sequence = np.empty((WORDS, len(spans)), np.uint64), 0
    for n in range(len(spans)):
        first, last, kind, phrase = spans[n, 0], spans[n, 1], np.uint64(spans[n, 2] + 1), phrases[n]
        while sequences[sequence + 1] <= first:
            sequence += 1
        before = keys[first - 1] if first > sequences[sequence] else np.uint64(0)
        after = keys[last + 1] if last + 1 < sequences[sequence + 1] else np.uint64(0)
        opening, closing, length = keys[first], keys[last], np.uint64(min(last - first, 6))
        lefts = (kind, kind, kind, kind, before, closing, before, after, opening, closing)
        rights = (opening, closing, phrase, length, opening, after, before, after, opening, closing)
        for place in range(WORDS):
            words[place, n] = mix(lefts[place] + np.uint64(place << 32), rights[place])
    return words
