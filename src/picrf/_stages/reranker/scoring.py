"""A batch's span features, for training, and the regression's verdict on them, for tagging."""

from typing import NamedTuple

import numpy as np

from picrf._runtime.hash_tables import as_float, expect, value_of
from picrf._runtime.jit import F32, F64, U64, I32s, helper, kernel
from picrf._runtime.simd import LANES, add_lanes, fma, if_less, load, splat
from picrf._stages.reranker.describing import Notes, SpanFeatures, describe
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
def span_features(
    notes: Notes, lexicon: U64, conjunctions: I32s, spans: I32s, probabilities: F64
) -> SpanFeatures:
    """`spans` are in order of their first tokens. Nothing outside its note bears on a span."""
    dense = np.empty((len(spans), COUNT), np.float32)
    sparse = np.empty((len(spans), len(conjunctions)), np.uint64)
    cuts = np.searchsorted(spans[:, 0], notes.note_bounds)
    for note in np.flatnonzero(np.diff(cuts)):
        some = slice(cuts[note], cuts[note + 1])
        found = SpanFeatures(dense[some], sparse[some])
        describe(notes, int(note), lexicon, conjunctions, spans[some], probabilities[some], found)
    return SpanFeatures(dense, sparse)


@kernel
def confidences(
    notes: Notes, lexicon: U64, conjunctions: I32s, spans: I32s, probabilities: F64, by: Regression
) -> F64:
    """Of the same features:

        confidence = sigmoid(bias[type] + sum_f weight[f] * min(dense[f], ceiling[f])
                                        + sum_k weight[sparse[k]])

    Every note's features go in the same place, which so stays in the CPU's cache.
    """
    cuts = np.searchsorted(spans[:, 0], notes.note_bounds)
    counts, log_odds = np.diff(cuts), np.empty(len(spans))
    dense = np.empty((np.append(counts, 0).max(), COUNT), np.float32)
    sparse = np.empty((len(dense), len(conjunctions)), np.uint64)
    for note in np.flatnonzero(counts):
        some = slice(cuts[note], cuts[note + 1])
        found = SpanFeatures(dense[: counts[note]], sparse[: counts[note]])
        describe(notes, int(note), lexicon, conjunctions, spans[some], probabilities[some], found)
        _weigh(by, spans[some], found, log_odds[some])
    return 1 / (1 + np.exp(-log_odds))


@helper
def _weigh(by: Regression, spans: I32s, found: SpanFeatures, log_odds: F64) -> None:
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
        log_odds[n] = total
