"""The regression's verdict on a batch's candidates."""

import math
from typing import NamedTuple

import numpy as np

from picrf._runtime.hash_tables import as_float, expect, value_of
from picrf._runtime.jit import F32, F64, U64, I32s, helper, kernel
from picrf._runtime.simd import LANES, add_lanes, fma, if_less, load, splat
from picrf._stages.reranker.describing import Notes, SpanFeatures, cuts_of, describe
from picrf._stages.reranker.lexicon_statistics import CANDIDATES_AHEAD
from picrf._stages.reranker.span_features import COUNT


class Regression(NamedTuple):
    biases: F32
    """One for each type."""
    dense: F32
    ceilings: F32
    """Each dense feature's weight, and the value past which it counts no further."""
    sparse: U64
    """A `float_table` from a conjunction's key to its weight."""


@kernel
def confidences(
    notes: Notes, lexicon: U64, conjunctions: I32s, spans: I32s, probabilities: F64, by: Regression
) -> F64:
    """`spans` are in order of their first tokens.

        confidence = sigmoid(bias[type] + sum_f weight[f] * min(dense[f], ceiling[f])
                                        + sum_k weight[sparse[k]])

    Every note's features go in the same place, which so stays in the CPU's cache.
    """
    cuts, most = cuts_of(spans, notes.note_bounds), 0
    for note in range(len(cuts) - 1):
        most = max(most, cuts[note + 1] - cuts[note])
    dense = np.empty((most, COUNT), np.float32)
    sparse, result = np.empty((most, len(conjunctions)), np.uint64), np.empty(len(spans))
    for note in range(len(cuts) - 1):
        some, count = slice(cuts[note], cuts[note + 1]), cuts[note + 1] - cuts[note]
        if count:
            found = SpanFeatures(dense[:count], sparse[:count])
            describe(notes, note, lexicon, conjunctions, spans[some], probabilities[some], found)
            _weigh(by, spans[some], found, result[some])
    return result


@helper
def _weigh(by: Regression, spans: I32s, found: SpanFeatures, confidence: F64) -> None:
    dense, sparse = found
    for n in range(len(spans)):
        terms = splat(0.0)
        for chunk in range(0, len(by.dense), LANES):
            values, ceilings = load(dense, n * COUNT + chunk), load(by.ceilings, chunk)
            terms = fma(if_less(values, ceilings, values, ceilings), load(by.dense, chunk), terms)
        total = by.biases[spans[n, 2]] + add_lanes(terms)
        later = np.uint64(min(n + CANDIDATES_AHEAD, len(spans) - 1))
        for place in range(sparse.shape[1]):
            expect(by.sparse, sparse[later, place])
            total += as_float(value_of(by.sparse, sparse[n, place]))
        confidence[n] = 1 / (1 + math.exp(-total))
