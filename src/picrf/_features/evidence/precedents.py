"""How the training notes annotate a candidate's phrase, and its words."""

import math
from typing import Any

import numpy as np

from picrf._features.evidence.facts import LEXICON, OWN, WORDS, rough_log
from picrf._features.lexicon import with_type
from picrf._features.tables import LOOK_AHEAD, as_float, expect, value_of
from picrf._jit import U64, F32s, I32s, U64s, helper

CANDIDATES_AHEAD = 6
"""`LOOK_AHEAD`, where each candidate has several keys."""


@helper
def _counts(lexicon: U64, key: np.uint64, kind: Any) -> tuple[np.float32, np.float32]:
    """How often a phrase or a word was seen, and how often as that type."""
    seen = as_float(value_of(lexicon, key))
    return seen, min(as_float(value_of(lexicon, with_type(key, kind))), seen)


@helper
def _rough_odds(seen: np.float32, hits: np.float32) -> np.float32:
    half = np.float32(0.5)
    return rough_log(hits + half) - rough_log(seen - hits + half)


@helper
def of_phrases(lexicon: U64, spans: I32s, phrases: U64, facts: F32s) -> None:
    for n in range(len(spans)):
        expect(lexicon, phrases[min(n + LOOK_AHEAD, len(spans) - 1)])
        if not value_of(lexicon, phrases[n]):
            continue
        seen, hits = _counts(lexicon, phrases[n], spans[n, 2])
        facts[n, LEXICON] = 1
        facts[n, LEXICON + 1] = math.log((hits + 0.5) / (seen - hits + 0.5))
        facts[n, LEXICON + 2] = hits / seen
        facts[n, LEXICON + 3] = hits / seen * (spans[n, 0] < spans[n, 1])
        facts[n, LEXICON + 4] = (hits > 0) * facts[n, OWN]


@helper
def of_words(lexicon: U64, keys: U64, spans: I32s, beside: U64s, facts: F32s) -> None:
    """The log odds that a word lies in an entity of its type: for its least likely word, its last,
    and the two beside it. Then how well its words are known, which says how far to trust the CRF.
    """
    for n in range(len(spans)):
        later = min(n + CANDIDATES_AHEAD, len(spans) - 1)
        for key in (beside[later, 0], keys[spans[later, 0]], beside[later, 1]):
            expect(lexicon, key)
            expect(lexicon, with_type(key, spans[later, 2]))

        kind, most, never = spans[n, 2], np.float32(0), False
        odds = lowest = fewest = np.float32(np.inf)
        for token in range(np.uint32(spans[n, 0]), np.uint32(spans[n, 1] + 1)):
            seen, hits = _counts(lexicon, keys[token], kind)
            odds = _rough_odds(seen, hits)
            lowest, fewest, most = min(lowest, odds), min(fewest, seen), max(most, seen)
            never |= (seen > 0) & (hits == 0)
        facts[n, WORDS], facts[n, WORDS + 1] = lowest, odds
        for side in range(2):
            facts[n, WORDS + 2 + side] = _rough_odds(*_counts(lexicon, beside[n, side], kind))
        facts[n, WORDS + 4] = never
        facts[n, WORDS + 5] = rough_log(fewest + np.float32(1))
        facts[n, WORDS + 6], facts[n, WORDS + 7] = fewest == 0, most == 0
        facts[n, WORDS + 8] = (fewest == 0) * facts[n, OWN]
        facts[n, WORDS + 9] = (most == 0) * facts[n, OWN]
        facts[n, WORDS + 10] = facts[n, LEXICON] * facts[n, OWN]
