"""What speaks for a candidate entity, beyond its own probability.

Saved models depend on these rules. A new version may add facts at the end of the row, and choose
other pairs. What a fact or a part of a pair means never changes.
"""

from typing import NamedTuple

import numpy as np

from picrf._features.abbreviations import find_definitions
from picrf._features.evidence.facts import FACTS, NEIGHBOURS, WORDS
from picrf._features.evidence.mentions import long_forms, mentions
from picrf._features.evidence.precedents import CANDIDATES_AHEAD, expect_words, of_phrase, of_words
from picrf._features.evidence.surroundings import neighbours, rivals, shape
from picrf._features.hashing import mix
from picrf._features.lexicon import Lexicon, phrase_key
from picrf._features.sources import SOURCES, Strings
from picrf._jit import F64, I32, U8, U64, F32s, I32s, U64s, allocating_helper, helper, kernel
from picrf._text.alphabet import ALPHABET, Alphabet
from picrf._text.tokens import Tokens

_PARTS = ("type", "length", "phrase", "first", "last", "before", "after", "follows", "precedes")
"""Of pairs. The last two say whether a likely candidate of its type lies one token away."""


class Rules(NamedTuple):
    facts: int
    """So many of a row's first facts have weights."""
    pairs: I32s


def _rules(facts: int, pairs: str) -> Rules:
    numbers = [[_PARTS.index(part) for part in pair.split("&")] for pair in pairs.split()]
    return Rules(facts, np.array(numbers, np.int32))


VERSION = 2
RULES = {
    1: _rules(
        WORDS,
        "type&first type&last type&phrase type&length before&first last&after "
        "before&before after&after first&first last&last",
    ),
    2: _rules(FACTS, "type&first type&last type&before type&after follows&before precedes&after"),
}


class Evidence(NamedTuple):
    facts: F32s
    """`FACTS` numbers for each candidate. The first is the log odds that the CRF gives it."""
    words: U64s
    """For each candidate, the key of each pair."""


def gather(
    tokens: Tokens, keys: U64, spans: I32s, own: F64, lexicon: Lexicon, version: int = VERSION
) -> Evidence:
    """`spans` are in order of their first tokens, `own` are their probabilities, and `keys` are
    the tokens'. Nothing outside a candidate's note bears on it."""
    strings = SOURCES["token"](tokens)
    definitions = find_definitions(strings, tokens.sequence_bounds, ALPHABET)
    text = strings, keys, tokens.gaps, tokens.sequence_bounds, tokens.note_bounds, definitions
    return Evidence(*_gather(*text, ALPHABET, lexicon.index, RULES[version].pairs, spans, own))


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
    pairs: I32s,
    all_spans: I32s,
    probabilities: F64,
) -> tuple[F32s, U64s]:
    """A note at a time, so that its facts stay in the cache."""
    all_facts = np.empty((len(all_spans), FACTS), np.float32)
    words = np.empty((len(all_spans), len(pairs)), np.uint64)
    long_firsts, shorts = long_forms(keys, definitions)
    cuts = np.searchsorted(all_spans[:, 0], notes)
    definition_cuts = np.searchsorted(definitions[:, 0], notes)
    for note in np.flatnonzero(np.diff(cuts)):
        some = slice(cuts[note], cuts[note + 1])
        spans, own, facts = all_spans[some], probabilities[some], all_facts[some]
        facts.ravel()[:] = 0
        rivals(spans, own, facts)
        beside = neighbours(keys, sequences, spans, own, facts)
        phrases = np.empty(len(spans), np.uint64)
        _look_at_each(tokens, keys, gaps, alphabet, lexicon, spans, beside, phrases, facts)
        defined = definitions[definition_cuts[note] : definition_cuts[note + 1]]
        mentions(defined, long_firsts, shorts, spans, phrases, own, facts)
        _pair_keys(pairs, keys, spans, phrases, beside, facts, words[some])
    return all_facts, words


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
    """The loops over a candidate's tokens follow each other, so the CPU predicts their length."""
    for n in range(np.uint32(len(spans))):
        later = np.uint32(min(n + CANDIDATES_AHEAD, len(spans) - 1))
        expect_words(lexicon, keys, spans[later], beside[later])
        phrases[n] = phrase_key(keys, spans[n, 0], spans[n, 1])
        shape(tokens, gaps, alphabet, spans[n], facts[n])
        of_phrase(lexicon, spans[n], phrases[n], facts[n])
        of_words(lexicon, keys, spans[n], beside[n], facts[n])


@allocating_helper
def _pair_keys(
    pairs: I32s, keys: U64, spans: I32s, phrases: U64, beside: U64s, facts: F32s, found: U64s
) -> None:
    parts = np.empty(len(_PARTS), np.uint64)
    for n in range(len(spans)):
        first, last = np.uint32(spans[n, 0]), np.uint32(spans[n, 1])
        parts[0], parts[1], parts[2] = spans[n, 2] + 1, min(int(last - first), 6), phrases[n]
        parts[3], parts[4] = keys[first], keys[last]
        for side in range(2):
            parts[5 + side], parts[7 + side] = beside[n, side], facts[n, NEIGHBOURS + side] > 0.5
        for place in range(len(pairs)):
            left, right = parts[np.uint32(pairs[place, 0])], parts[np.uint32(pairs[place, 1])]
            found[n, place] = mix(left + np.uint64(place << 32), right)
