"""The evidence for one note's candidates."""

from typing import NamedTuple

import numpy as np

from picrf._features.abbreviations import find_definitions
from picrf._features.sources import SOURCES, Strings
from picrf._runtime.hash_tables import expect
from picrf._runtime.hashing import mix
from picrf._runtime.jit import F64, I32, U8, U64, F32s, I32s, U64s, allocating_helper, helper
from picrf._stages.reranker.lexicon import phrase_key
from picrf._stages.reranker.lexicon_statistics import (
    CANDIDATES_AHEAD,
    expect_words,
    of_phrase,
    of_words,
)
from picrf._stages.reranker.mentions import Definitions, by_note, mentions
from picrf._stages.reranker.span_features import NEIGHBOURS
from picrf._stages.reranker.surroundings import neighbours, rivals, shape
from picrf._text.alphabet import ALPHABET, Alphabet
from picrf._text.tokens import Tokens

PARTS = ("type", "length", "phrase", "first", "last", "before", "after", "follows", "precedes")
"""Of pairs. The last two say whether a likely candidate of its type lies one token away."""


class Evidence(NamedTuple):
    facts: F32s
    """`FACTS` numbers for each candidate. The first is the log odds that the CRF gives it."""
    words: U64s
    """For each candidate, the key of each pair."""


class Text(NamedTuple):
    tokens: Strings
    keys: U64
    gaps: U8
    sequences: I32
    notes: I32
    alphabet: Alphabet
    definitions: Definitions


def text_of(tokens: Tokens, keys: U64) -> Text:
    strings, sequences, notes = SOURCES["token"](tokens), tokens.sequence_bounds, tokens.note_bounds
    definitions = by_note(find_definitions(strings, sequences, ALPHABET), keys, notes)
    return Text(strings, keys, tokens.gaps, sequences, notes, ALPHABET, definitions)


@allocating_helper
def describe(
    text: Text, note: int, lexicon: U64, pairs: I32s, spans: I32s, own: F64, found: Evidence
) -> None:
    """Fill in the evidence of one note's candidates."""
    (tokens, keys, gaps, sequences, _, alphabet, definitions), (facts, words) = text, found
    facts.ravel()[:] = 0
    rivals(spans, own, facts)
    beside = neighbours(keys, sequences, spans, own, facts)
    phrases = np.empty(len(spans), np.uint64)
    _look_at_each(tokens, keys, gaps, alphabet, lexicon, spans, beside, phrases, facts)
    mentions(definitions, note, spans, phrases, own, facts)
    _pair_keys(pairs, keys, spans, phrases, beside, facts, words)


@helper
def _look_at_each(
    tokens: Strings,
    keys: U64,
    gaps: U8,
    alphabet: Alphabet,
    lexicon: U64,
    spans: I32s,
    beside: U64s,
    phrases: U64,
    facts: F32s,
) -> None:
    """The loops over a candidate's tokens follow each other, so the CPU predicts their length.
    Phrases are looked up last, once their buckets have reached the cache."""
    for n in range(np.uint32(len(spans))):
        later = np.uint32(min(n + CANDIDATES_AHEAD, len(spans) - 1))
        expect_words(lexicon, keys, spans[later], beside[later])
        phrases[n] = phrase_key(keys, spans[n, 0], spans[n, 1])
        expect(lexicon, phrases[n])
        shape(tokens, gaps, alphabet, spans[n], facts[n])
        of_words(lexicon, keys, spans[n], beside[n], facts[n])
    for n in range(np.uint32(len(spans))):
        of_phrase(lexicon, spans[n], phrases[n], facts[n])


@allocating_helper
def _pair_keys(
    pairs: I32s, keys: U64, spans: I32s, phrases: U64, beside: U64s, facts: F32s, found: U64s
) -> None:
    parts = np.empty(len(PARTS), np.uint64)
    for n in range(len(spans)):
        first, last = np.uint32(spans[n, 0]), np.uint32(spans[n, 1])
        parts[0], parts[1], parts[2] = spans[n, 2] + 1, min(int(last - first), 6), phrases[n]
        parts[3], parts[4] = keys[first], keys[last]
        for side in range(2):
            parts[5 + side], parts[7 + side] = beside[n, side], facts[n, NEIGHBOURS + side] > 0.5
        for place in range(len(pairs)):
            left, right = parts[np.uint32(pairs[place, 0])], parts[np.uint32(pairs[place, 1])]
            found[n, place] = mix(left + np.uint64(place << 32), right)
