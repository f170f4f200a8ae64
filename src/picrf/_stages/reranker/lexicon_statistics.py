"""How the training notes annotate a candidate's phrase, and its words."""

from typing import Any

import numpy as np

from picrf._runtime.hash_tables import as_float, expect, value_of
from picrf._runtime.jit import F32, I32, U64, helper
from picrf._stages.reranker.lexicon import with_type
from picrf._stages.reranker.logarithms import rough_log
from picrf._stages.reranker.span_features import F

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
def of_phrase(lexicon: U64, span: I32, phrase: np.uint64, features: F32) -> None:
    """Fill in one candidate's group `phrase`."""
    if value_of(lexicon, phrase):
        seen, hits = _counts(lexicon, phrase, span[2])
        features[F.is_known] = 1
        features[F.phrase_odds] = np.log(np.float32((hits + 0.5) / (seen - hits + 0.5)))
        features[F.phrase_share] = hits / seen
        features[F.long_phrase_share] = hits / seen * (span[0] < span[1])
        features[F.log_odds_if_annotated] = (hits > 0) * features[F.log_odds]
        features[F.log_odds_if_known] = features[F.log_odds]


@helper
def of_words(lexicon: U64, keys: U64, span: I32, beside: U64, features: F32) -> None:
    """Fill in one candidate's group `words`. `beside` holds the keys of the tokens around it."""
    kind, most, never = span[2], np.float32(0), False
    odds = lowest = fewest = np.float32(np.inf)
    for token in range(np.uint32(span[0]), np.uint32(span[1] + 1)):
        seen, hits = _counts(lexicon, keys[token], kind)
        odds = _rough_odds(seen, hits)
        lowest, fewest, most = min(lowest, odds), min(fewest, seen), max(most, seen)
        never |= (seen > 0) & (hits == 0)
    features[F.lowest_word_odds], features[F.last_word_odds] = lowest, odds
    features[F.word_before_odds] = _rough_odds(*_counts(lexicon, beside[0], kind))
    features[F.word_after_odds] = _rough_odds(*_counts(lexicon, beside[1], kind))
    features[F.has_outside_word] = never
    features[F.log_rarest_word] = rough_log(fewest + np.float32(1))
    features[F.has_new_word], features[F.all_words_new] = fewest == 0, most == 0
    features[F.log_odds_if_new_word] = (fewest == 0) * features[F.log_odds]
    features[F.log_odds_if_all_new] = (most == 0) * features[F.log_odds]
