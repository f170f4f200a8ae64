"""The n most probable ways to read a whole note."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from picrf._crf.chain import Chain
from picrf._crf.nbest import best_paths
from picrf._crf.tags import Scheme
from picrf._runtime.jit import F64, I32, F32s, I32s


def best_readings(
    chain: Chain, scheme: Scheme, scores: F32s, bounds: I32, n: int
) -> Iterator[tuple[float, I32s, F64]]:
    """Each reading's probability, its spans, and theirs. Sequences are independent, so the best
    readings of a note are combinations of the best of each sequence."""
    posterior, log_z = chain.posterior(scores, bounds)
    totals, history = np.zeros(1), list[tuple[Any, ...]]()
    for (first, stop), normaliser in zip(pairwise(bounds), log_z, strict=True):
        tags, own = best_paths(chain, scores[first:stop], n)
        combined = totals[:, None] + (own - normaliser)
        kept = (-combined).argsort(axis=None, kind="stable")[:n]
        totals = combined.ravel()[kept]
        history.append((slice(first, stop), tags, *np.unravel_index(kept, combined.shape)))
    for rank, total in enumerate(totals):
        path, way = np.empty(len(scores), np.int32), rank
        for place, tags, parents, choices in reversed(history):
            path[place], way = tags[choices[way]], parents[way]
        spans = scheme.decode(path, bounds)
        yield (
            min(float(np.exp(total)), 1.0),
            spans,
            chain.span_probabilities(posterior, scheme.spelling, spans),
        )
