"""How the training notes annotate a candidate's phrase, and its words."""

from typing import Any

import numpy as np

from picrf._runtime.hash_tables import as_float, expect, value_of
from picrf._runtime.jit import F32, I32, U64, helper
from picrf._stages.reranker.lexicon import with_type
from picrf._stages.reranker.span_features import LEXICON, OWN, WORDS, rough_log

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
def expect_words(lexicon: U64, keys: U64, span: I32, beside: U64) -> None:
    for key in (beside[0], keys[np.uint32(span[0])], beside[1]):
        expect(lexicon, key)
        expect(lexicon, with_type(key, span[2]))


@helper
def of_phrase(lexicon: U64, span: I32, phrase: np.uint64, facts: F32) -> None:
    if value_of(lexicon, phrase):
        seen, hits = _counts(lexicon, phrase, span[2])
        facts[LEXICON] = 1
        facts[LEXICON + 1] = np.log(np.float32((hits + 0.5) / (seen - hits + 0.5)))
        facts[LEXICON + 2] = hits / seen
        facts[LEXICON + 3] = hits / seen * (span[0] < span[1])
        facts[LEXICON + 4] = (hits > 0) * facts[OWN]
        facts[WORDS + 10] = facts[OWN]


@helper
def of_words(lexicon: U64, keys: U64, span: I32, beside: U64, facts: F32) -> None:
    """The log odds that a word lies in an entity of its type: for its least likely word, its last,
    and the two beside it. Then how well its words are known, which says how far to trust the CRF.
    """
    kind, most, never = span[2], np.float32(0), False
    odds = lowest = fewest = np.float32(np.inf)
    for token in range(np.uint32(span[0]), np.uint32(span[1] + 1)):
        seen, hits = _counts(lexicon, keys[token], kind)
        odds = _rough_odds(seen, hits)
        lowest, fewest, most = min(lowest, odds), min(fewest, seen), max(most, seen)
        never |= (seen > 0) & (hits == 0)
    facts[WORDS], facts[WORDS + 1] = lowest, odds
    for side in range(2):
        facts[WORDS + 2 + side] = _rough_odds(*_counts(lexicon, beside[side], kind))
    facts[WORDS + 4] = never
    facts[WORDS + 5] = rough_log(fewest + np.float32(1))
    facts[WORDS + 6], facts[WORDS + 7] = fewest == 0, most == 0
    facts[WORDS + 8] = (fewest == 0) * facts[OWN]
    facts[WORDS + 9] = (most == 0) * facts[OWN]
