"""Computing the span features of one note's candidates."""

from typing import NamedTuple

import numpy as np

from picrf._features.abbreviations import find_definitions
from picrf._features.sources import SOURCES, Strings
from picrf._runtime.hash_tables import expect
from picrf._runtime.hashing import mix
from picrf._runtime.jit import F64, I32, U8, U64, F32s, I32s, U64s, allocating_helper, helper
from picrf._runtime.simd import LANES, splat, store
from picrf._stages.reranker.lexicon_statistics import (
    CANDIDATES_AHEAD,
    expect_words,
    of_phrase,
    of_words,
)
from picrf._stages.reranker.mentions import Definitions, by_note, mentions
from picrf._stages.reranker.span_features import PART_COUNT, F, P
from picrf._stages.reranker.surroundings import neighbours, overlaps, shape
from picrf._text.alphabet import ALPHABET, Alphabet
from picrf._text.phrases import phrase_key
from picrf._text.tokenizer import JOINED
from picrf._text.tokens import Tokens

_LONGEST_COUNTED = 6
_LONGEST_HEAD, _LONGEST_TAIL = 4, 6


class SpanFeatures(NamedTuple):
    dense: F32s
    """By candidate, in the order of `span_features.NAMES`."""
    sparse: U64s
    """By candidate, the key of each conjunction."""


class Notes(NamedTuple):
    """A batch of notes, as the kernels take it."""

    tokens: Strings
    keys: U64
    gaps: U8
    sequence_bounds: I32
    note_bounds: I32
    first_sequences: I32
    """By note."""
    alphabet: Alphabet
    definitions: Definitions


def notes_of(tokens: Tokens) -> Notes:
    strings, sequences, notes = SOURCES["token"](tokens), tokens.sequence_bounds, tokens.note_bounds
    found = find_definitions(strings, sequences, ALPHABET, tokens.rules > 1)
    bounds = sequences, notes, sequences.searchsorted(notes).astype(np.int32)
    definitions = by_note(found, tokens.keys, notes)
    return Notes(strings, tokens.keys, tokens.gaps, *bounds, ALPHABET, definitions)


@helper
def cuts_of(spans: I32s, note_bounds: I32) -> I32:
    """The row at which each note's spans begin, and then the number of rows."""
    cuts, row = np.empty(len(note_bounds), np.int32), 0
    for note in range(len(cuts)):
        while row < len(spans) and spans[row, 0] < note_bounds[note]:
            row += 1
        cuts[note] = row
    return cuts


@allocating_helper
def describe(
    notes: Notes,
    note: int,
    lexicon: U64,
    conjunctions: I32s,
    spans: I32s,
    probabilities: F64,
    found: SpanFeatures,
) -> None:
    """Fill in the features of one note's candidates."""
    tokens, keys, gaps, sequences, _, first_sequences, alphabet, definitions = notes
    dense, sparse = found
    for place in range(0, dense.size, LANES):
        store(dense, place, splat(0.0))
    overlaps(spans, probabilities, dense)
    beside = neighbours(keys, sequences[first_sequences[note] :], spans, probabilities, dense)
    phrases = np.empty(len(spans), np.uint64)
    _look_at_each(tokens, keys, gaps, alphabet, lexicon, spans, beside, phrases, dense)
    mentions(definitions, note, spans, phrases, probabilities, dense)
    _conjoin(conjunctions, keys, gaps, spans, phrases, beside, dense, sparse)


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
    dense: F32s,
) -> None:
    """The loops over a candidate's tokens follow each other, so the CPU predicts their length.
    Phrases are looked up last, once their buckets have reached the cache."""
    for n in range(np.uint32(len(spans))):
        later = np.uint32(min(n + CANDIDATES_AHEAD, len(spans) - 1))
        expect_words(lexicon, keys, spans[later], beside[later])
        phrases[n] = phrase_key(keys, spans[n, 0], spans[n, 1])
        expect(lexicon, phrases[n])
        shape(tokens, gaps, alphabet, spans[n], dense[n])
        of_words(lexicon, keys, spans[n], beside[n], dense[n])
    for n in range(np.uint32(len(spans))):
        of_phrase(lexicon, spans[n], phrases[n], dense[n])


@allocating_helper
def _conjoin(
    conjunctions: I32s,
    keys: U64,
    gaps: U8,
    spans: I32s,
    phrases: U64,
    beside: U64s,
    dense: F32s,
    found: U64s,
) -> None:
    parts = np.empty(PART_COUNT, np.uint64)
    for n in range(len(spans)):
        first, last = np.uint32(spans[n, 0]), np.uint32(spans[n, 1])
        parts[P.type], parts[P.length] = spans[n, 2] + 1, min(int(last - first), _LONGEST_COUNTED)
        parts[P.phrase], parts[P.first], parts[P.last] = phrases[n], keys[first], keys[last]
        parts[P.before], parts[P.after] = beside[n, 0], beside[n, 1]
        parts[P.follows] = dense[n, F.type_before] > 0.5
        parts[P.precedes] = dense[n, F.type_after] > 0.5
        starts_inside, ends_inside = dense[n, F.starts_in_word], dense[n, F.ends_in_word]
        parts[P.head] = _joined(gaps, spans[n, 0], -1, _LONGEST_HEAD) if starts_inside else 0
        parts[P.tail] = _joined(gaps, spans[n, 1] + 1, 1, _LONGEST_TAIL) if ends_inside else 0
        for place in range(len(conjunctions)):
            left, right = np.uint32(conjunctions[place, 0]), np.uint32(conjunctions[place, 1])
            found[n, place] = mix(parts[left] + np.uint64(place << 32), parts[right])


@helper
def _joined(gaps: U8, token: int, step: int, most: int) -> int:
    """How many tokens in a row, from `token` on, have no space before them."""
    count = 0
    while count < most and token < len(gaps) and gaps[token] == JOINED:
        count, token = count + 1, token + step
    return count
