"""A whole batch's span features, for training and explaining. Tagging never compiles this."""

import numpy as np

from picrf._runtime.jit import F64, U64, I32s, kernel
from picrf._stages.reranker.describing import Notes, SpanFeatures, cuts_of, describe
from picrf._stages.reranker.span_features import COUNT


@kernel
def span_features(
    notes: Notes, lexicon: U64, conjunctions: I32s, spans: I32s, probabilities: F64
) -> SpanFeatures:
    """`spans` are in order of their first tokens. Nothing outside its note bears on a span."""
    dense = np.empty((len(spans), COUNT), np.float32)
    sparse = np.empty((len(spans), len(conjunctions)), np.uint64)
    cuts = cuts_of(spans, notes.note_bounds)
    for note in range(len(cuts) - 1):
        if cuts[note] < cuts[note + 1]:
            some = slice(cuts[note], cuts[note + 1])
            found = SpanFeatures(dense[some], sparse[some])
            describe(notes, note, lexicon, conjunctions, spans[some], probabilities[some], found)
    return SpanFeatures(dense, sparse)
