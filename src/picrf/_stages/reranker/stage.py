"""A second look at what the CRF finds: a logistic regression over its candidate entities.

With document evidence, the candidates are all the spans that the CRF thinks possible. Without,
they are those of its best path, and the regression only calibrates their probabilities.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from picrf._errors import PicrfError
from picrf._runtime.container import NEWER, Arrays, require, take
from picrf._runtime.hash_tables import float_table
from picrf._runtime.jit import F32, F64, I32, U8, U64, I32s, kernel
from picrf._stages.reranker import scoring as evidence
from picrf._stages.reranker.lexicon import Lexicon
from picrf._text.tokens import Tokens


@dataclass(frozen=True)
class Reranker:
    least: float | None
    """How probable a candidate must be to the CRF. `None` takes those of its best path."""
    enough: float
    """The confidence at which a candidate becomes an entity."""
    lexicon: Lexicon
    fact_weights: F32
    biases: F32
    """One for each type."""
    word_keys: U64
    word_weights: F32
    version: int = evidence.VERSION

    @cached_property
    def _weights(self) -> evidence.Weights:
        words = float_table(self.word_keys, self.word_weights)
        return evidence.Weights(self.biases, self.fact_weights, words)

    def apply(self, tokens: Tokens, keys: U64, spans: I32s, own: F64) -> tuple[I32s, F64]:
        """The candidates that become entities, which do not overlap, and their confidence."""
        confidence = evidence.confidence(
            tokens, keys, spans, own, self.lexicon, self.version, self._weights
        )
        (likely,) = (confidence >= self.enough).nonzero()
        best_first = likely[(-confidence[likely]).argsort(kind="stable")].astype(np.int32)
        (kept,) = _without_overlaps(spans, best_first, len(tokens)).view(bool).nonzero()
        return spans.take(kept, axis=0), confidence[kept]

    def to_stored(self) -> tuple[dict[str, Any], Arrays]:
        header = {"version": self.version, "least": self.least, "enough": self.enough}
        return header, {
            "phrase_keys": self.lexicon.keys,
            "phrase_counts": self.lexicon.counts,
            "fact_weights": self.fact_weights,
            "biases": self.biases,
            "word_keys": self.word_keys,
            "word_weights": self.word_weights,
        }

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays, types: int) -> Self:
        version = header["version"]
        if version > evidence.VERSION:
            raise PicrfError(NEWER)
        least, enough = header["least"], header["enough"]
        require((least is None or 1e-3 <= least <= 1) and 0 <= enough <= 1)
        phrases, words = (take(arrays, f"{n}_keys", np.uint64, None) for n in ("phrase", "word"))
        require(all((keys[1:] > keys[:-1]).all() for keys in (phrases, words)))
        return cls(
            least,
            enough,
            Lexicon(phrases, take(arrays, "phrase_counts", np.float32, len(phrases), low=1)),
            take(arrays, "fact_weights", np.float32, evidence.RULES[version].facts),
            take(arrays, "biases", np.float32, types),
            words,
            take(arrays, "word_weights", np.float32, len(words)),
            version,
        )


@kernel
def _without_overlaps(spans: I32s, order: I32, tokens: int) -> U8:
    """Mark each span of `order` in turn, unless a marked one overlaps it."""
    kept, taken = np.zeros(len(spans), np.uint8), np.zeros(tokens, np.uint8)
    for n in order:
        clashes = 0
        for token in range(spans[n, 0], spans[n, 1] + 1):
            clashes += taken[token]
        if not clashes:
            kept[n] = 1
            for token in range(spans[n, 0], spans[n, 1] + 1):
                taken[token] = 1
    return kept
