"""One relation type's logistic regression over pairs of entities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.hash_tables import LOOK_AHEAD, as_float, expect, float_table, value_of
from picrf._runtime.jit import F32, F64, I32, U64, F64s, kernel
from picrf._stages.relations.features import Group, features
from picrf._stages.relations.pairs import Pairs
from picrf._stages.relations.sentences import Sentences

_THRESHOLD = 0.5
_BEST_THRESHOLD = 0.3
"""For a source's best target. A dose nearly always has a drug, even when two share the odds."""


@dataclass(frozen=True)
class Classifier:
    joins: NDArray[np.bool_]
    """By source's type and target's type: whether training saw the relation between them."""
    keys: U64
    weights: F32
    bias: float

    @cached_property
    def _table(self) -> U64:
        return float_table(self.keys, self.weights)

    def find(self, sentences: Sentences) -> tuple[Pairs, F64s]:
        """The pairs that have the relation, and what each `Group` adds to each one's log odds."""
        none = np.empty(0, np.int32)
        found = [(none, none, np.empty((0, len(Group))))]
        for pairs in sentences.pairs(self.joins):
            parts = np.zeros((len(Group), len(pairs.source)))
            parts[Group.TYPES] = self.bias
            for group, owners, keys in features(sentences, pairs):
                _add_weights(self._table, owners, keys, parts[group])
            kept = _accepted(pairs.source, confidence(parts.T))
            found.append((pairs.source[kept], pairs.target[kept], parts.T[kept]))
        source, target, parts = map(np.concatenate, zip(*found, strict=True))
        return Pairs(source, target), parts


def confidence(parts: F64s) -> F64:
    """The sigmoid of each row's sum, in a form that cannot overflow."""
    probabilities: F64 = np.exp(-np.logaddexp(0, -sum(parts.T)))
    return probabilities


def _accepted(source: I32, confidences: F64) -> NDArray[np.bool_]:
    by_confidence = np.lexsort((-confidences, source))
    best = by_confidence[np.diff(source, prepend=-1) > 0]
    accepted = confidences >= _THRESHOLD
    accepted[best] = confidences[best] >= _BEST_THRESHOLD
    return accepted


@kernel
def _add_weights(table: U64, pairs: I32, keys: U64, scores: F64) -> None:
    for n in range(len(keys)):
        expect(table, keys[min(n + LOOK_AHEAD, len(keys) - 1)])
        scores[pairs[n]] += as_float(value_of(table, keys[n]))
