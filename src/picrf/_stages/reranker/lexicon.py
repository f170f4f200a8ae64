"""The words of the training notes and the phrases that they annotate, and how often they do."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.hash_tables import float_table
from picrf._runtime.hashing import mix
from picrf._runtime.jit import F32, U64, I32s, U64s, helper, kernel
from picrf._text.phrases import LONGEST_PHRASE, Phrases, phrase_key
from picrf._text.tokens import Tokens

if TYPE_CHECKING:
    from picrf._stages.min_documents import MinDocuments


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
        cls, tokens: Tokens, gold: I32s, among: NDArray[np.bool_], min_documents: "MinDocuments"
    ) -> Self:
        """Count among the chosen tokens."""
        counted = [each(tokens, gold, among, min_documents) for each in (_phrases, _words)]
        distinct, counts = np.unique(np.concatenate(counted), return_counts=True)
        return cls(distinct, counts.astype(np.float32))


def _phrases(
    tokens: Tokens, gold: I32s, among: NDArray[np.bool_], min_documents: "MinDocuments"
) -> U64:
    keys, (firsts, lasts, _) = tokens.keys, gold.T
    whole = tokens.sequence_of[firsts] == tokens.sequence_of[lasts]
    gold = gold[among[firsts] & whole & (lasts - firsts < LONGEST_PHRASE)]
    gold = gold[min_documents.allows_keys(_span_keys(keys, gold)[:, 0], gold[:, 0])]
    found = Phrases(keys, gold[:, 0].copy(), gold[:, 1] - gold[:, 0] + 1).find(tokens)
    return np.append(
        _span_keys(keys, found[among[found[:, 0]]])[:, 0], _span_keys(keys, gold)[:, 1]
    )


def _words(
    tokens: Tokens, gold: I32s, among: NDArray[np.bool_], min_documents: "MinDocuments"
) -> U64:
    """A word inside several entities counts for the longest."""
    typed = _typed_words(tokens.keys, gold[(gold[:, 1] - gold[:, 0]).argsort(kind="stable")])
    kept = []
    for keys in (tokens.keys, typed):
        seen_at = np.flatnonzero(among & (keys > 0))
        kept.append(keys[seen_at][min_documents.allows_keys(keys[seen_at], seen_at)])
    return np.concatenate(kept)
