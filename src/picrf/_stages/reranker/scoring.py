"""What speaks for a candidate entity, beyond its own probability.

Saved models depend on these rules. A new version may add facts at the end of the row, and choose
other pairs. What a fact or a part of a pair means never changes.
"""

from typing import NamedTuple

import numpy as np

from picrf._runtime.hash_tables import as_float, expect, value_of
from picrf._runtime.jit import F32, F64, U64, I32s, helper, kernel
from picrf._runtime.simd import LANES, add_lanes, fma, load, splat
from picrf._stages.reranker.describing import PARTS, Evidence, Text, describe, text_of
from picrf._stages.reranker.lexicon import Lexicon
from picrf._stages.reranker.lexicon_statistics import CANDIDATES_AHEAD
from picrf._stages.reranker.span_features import FACTS, WORDS
from picrf._text.tokens import Tokens


class Rules(NamedTuple):
    facts: int
    """So many of a row's first facts have weights."""
    pairs: I32s


def _rules(facts: int, pairs: str) -> Rules:
    numbers = [[PARTS.index(part) for part in pair.split("&")] for pair in pairs.split()]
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


class Weights(NamedTuple):
    """Of a logistic regression over the evidence."""

    biases: F32
    """One for each type."""
    facts: F32
    words: U64
    """A `float_table`."""


def gather(
    tokens: Tokens, keys: U64, spans: I32s, own: F64, lexicon: Lexicon, version: int = VERSION
) -> Evidence:
    """`spans` are in order of their first tokens, `own` are their probabilities, and `keys` are
    the tokens'. Nothing outside a candidate's note bears on it."""
    return _gather(text_of(tokens, keys), lexicon.index, RULES[version].pairs, spans, own)


def confidence(
    tokens: Tokens, keys: U64, spans: I32s, own: F64, lexicon: Lexicon, version: int, by: Weights
) -> F64:
    """What a regression makes of what `gather` would give."""
    return _confidence(text_of(tokens, keys), lexicon.index, RULES[version].pairs, spans, own, by)


@kernel
def _gather(text: Text, lexicon: U64, pairs: I32s, spans: I32s, own: F64) -> Evidence:
    facts = np.empty((len(spans), FACTS), np.float32)
    words = np.empty((len(spans), len(pairs)), np.uint64)
    cuts = np.searchsorted(spans[:, 0], text.notes)
    for note in np.flatnonzero(np.diff(cuts)):
        some = slice(cuts[note], cuts[note + 1])
        found = Evidence(facts[some], words[some])
        describe(text, int(note), lexicon, pairs, spans[some], own[some], found)
    return Evidence(facts, words)


@kernel
def _confidence(
    text: Text, lexicon: U64, pairs: I32s, spans: I32s, own: F64, weights: Weights
) -> F64:
    """Every note's evidence goes in the same place, which so stays in the cache."""
    cuts = np.searchsorted(spans[:, 0], text.notes)
    counts, odds = np.diff(cuts), np.empty(len(spans))
    facts = np.empty((np.append(counts, 0).max(), FACTS), np.float32)
    words = np.empty((len(facts), len(pairs)), np.uint64)
    for note in np.flatnonzero(counts):
        some = slice(cuts[note], cuts[note + 1])
        found = Evidence(facts[: counts[note]], words[: counts[note]])
        describe(text, int(note), lexicon, pairs, spans[some], own[some], found)
        _weigh(weights, spans[some], found, odds[some])
    return 1 / (1 + np.exp(-odds))


@helper
def _weigh(weights: Weights, spans: I32s, found: Evidence, odds: F64) -> None:
    facts, words = found
    for n in range(len(spans)):
        terms = splat(0.0)
        for chunk in range(0, len(weights.facts), LANES):
            terms = fma(load(facts, n * FACTS + chunk), load(weights.facts, chunk), terms)
        total = weights.biases[spans[n, 2]] + add_lanes(terms)
        later = np.uint64(min(n + CANDIDATES_AHEAD, len(spans) - 1))
        for place in range(words.shape[1]):
            expect(weights.words, words[later, place])
            total += as_float(value_of(weights.words, words[n, place]))
        odds[n] = total
