"""The n most probable ways to read a whole note."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from picrf._crf.nbest import best_paths
from picrf._stages.spans import Spans
from picrf._stages.tagger.stage import Tagger
from picrf._text.tokens import Tokens


def best_readings(tagger: Tagger, tokens: Tokens, n: int) -> Iterator[tuple[float, Spans]]:
    """Each reading's probability and spans. Sequences are independent, so the best
    readings of a note are combinations of the best of each sequence."""
    chain, scheme, bounds = tagger.weights.chain, tagger.scheme, tokens.sequence_bounds
    emissions = tagger.emissions(tokens)
    posterior, log_z = chain.posterior(emissions, bounds)
    totals, history = np.zeros(1), list[tuple[Any, ...]]()
    for (first, stop), normaliser in zip(pairwise(bounds), log_z, strict=True):
        tags, path_scores = best_paths(chain, emissions[first:stop], n)
        combined = totals[:, None] + (path_scores - normaliser)
        kept = (-combined).argsort(axis=None, kind="stable")[:n]
        totals = combined.ravel()[kept]
        history.append((slice(first, stop), tags, *np.unravel_index(kept, combined.shape)))
    for rank, total in enumerate(totals):
        path, way = np.empty(len(emissions), np.int32), rank
        for place, tags, parents, choices in reversed(history):
            path[place], way = tags[choices[way]], parents[way]
        spans = scheme.decode(path, bounds)
        probabilities = chain.span_probabilities(posterior, scheme.spelling, spans)
        yield min(float(np.exp(total)), 1.0), Spans(spans, probabilities, tagger.types)
