"""The words of the training notes and the phrases that they annotate, and how often they do."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.hash_tables import float_table
from picrf._runtime.hashing import mix
from picrf._runtime.jit import F32, I32, U64, I32s, U64s, helper, kernel
from picrf._text.phrases import LONGEST_PHRASE, Phrases
from picrf._text.tokens import Tokens

Allowed = Callable[[U64, I32], NDArray[np.bool_]]
"""Which keys a model may hold, given the token at which each was seen."""


@helper
def phrase_key(keys: U64, first: int, last: int) -> np.uint64:
    key = np.uint64(0)
    for token in range(np.uint32(first), np.uint32(last + 1)):
        key = mix(key, keys[token])
    return key


@helper
def with_type(key: np.uint64, kind: Any) -> np.uint64:
    return mix(key, np.uint64(kind + 1))


@kernel
def _typed_words(keys: U64, spans: I32s) -> U64:
    """For each token, its key with the type of the last span over it, or 0."""
    found = np.zeros_like(keys)
    for first, last, kind in spans:
        for token in range(first, last + 1):
            found[token] = with_type(keys[token], kind)
    return found


@kernel
def _span_keys(keys: U64, spans: I32s) -> U64s:
    """The key of each span's phrase, alone and with the span's type."""
    found = np.empty((len(spans), 2), np.uint64)
    for n in range(len(spans)):
        found[n, 0] = phrase_key(keys, spans[n, 0], spans[n, 1])
        found[n, 1] = with_type(found[n, 0], spans[n, 2])
    return found


class Lexicon:
    """The key of a phrase or a word has the count of its occurrences, annotated or not. Its key
    with a type has the count of those that are annotated as that type, or inside one that is."""

    def __init__(self, keys: U64, counts: F32) -> None:
        self.keys, self.counts = keys, counts
        self.index = float_table(keys, counts)

    @classmethod
    def count(
        cls, tokens: Tokens, keys: U64, gold: I32s, among: NDArray[np.bool_], allowed: Allowed
    ) -> Self:
        """Count among the chosen tokens, whose keys are `keys`."""
        counted = _phrases(tokens, keys, gold, among, allowed), _words(keys, gold, among, allowed)
        distinct, counts = np.unique(np.concatenate(counted), return_counts=True)
        return cls(distinct, counts.astype(np.float32))


def _phrases(
    tokens: Tokens, keys: U64, gold: I32s, among: NDArray[np.bool_], allowed: Allowed
) -> U64:
    firsts, lasts, _ = gold.T
    whole = tokens.sequence_of[firsts] == tokens.sequence_of[lasts]
    gold = gold[among[firsts] & whole & (lasts - firsts < LONGEST_PHRASE)]
    gold = gold[allowed(_span_keys(keys, gold)[:, 0], gold[:, 0])]
    everywhere = np.zeros(len(keys), np.int32)
    phrases = Phrases(keys, everywhere, gold[:, 0].copy(), gold[:, 1] - gold[:, 0] + 1)
    found = phrases.find(keys, everywhere, tokens.sequence_bounds)
    return np.append(
        _span_keys(keys, found[among[found[:, 0]]])[:, 0], _span_keys(keys, gold)[:, 1]
    )


def _words(keys: U64, gold: I32s, among: NDArray[np.bool_], allowed: Allowed) -> U64:
    """A word inside several entities counts for the longest."""
    typed = _typed_words(keys, gold[(gold[:, 1] - gold[:, 0]).argsort(kind="stable")])
    kept = []
    for each in (keys, typed):
        tokens = np.flatnonzero(among & (each > 0)).astype(np.int32)
        kept.append(each[tokens][allowed(each[tokens], tokens)])
    return np.concatenate(kept)
