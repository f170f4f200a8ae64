"""From scores to spans of tokens, each with its probability."""

from collections.abc import Iterator

import numpy as np

from picrf._crf.chain import Chain
from picrf._crf.tags import Scheme
from picrf._runtime.jit import F64, I32, F32s, I32s

_CELLS_AT_ONCE = 2**20  # Bounds the marginals' memory, however long the note.


def decode(
    chain: Chain, scheme: Scheme, scores: F32s, bounds: I32, least: float | None = None
) -> tuple[I32s, F64]:
    """The entities of the best path; or, given `least`, all spans at least that probable."""
    tokens = _CELLS_AT_ONCE // len(chain.graph.states)
    if len(scores) <= tokens:
        return _decode_run(chain, scheme, scores, bounds, least)
    found = []
    for run in _runs(bounds, tokens):
        spans, own = _decode_run(chain, scheme, scores[run[0] : run[-1]], run - run[0], least)
        found.append((spans + np.array([run[0], run[0], 0], np.int32), own))
    spans, own = map(np.concatenate, zip(*found, strict=True))
    return spans, own


def at_least(least: float, spans: I32s, probabilities: F64) -> tuple[I32s, F64]:
    (likely,) = (probabilities >= least).nonzero()
    return spans.take(likely, axis=0), probabilities[likely]


def _decode_run(
    chain: Chain, scheme: Scheme, scores: F32s, bounds: I32, least: float | None
) -> tuple[I32s, F64]:
    if least is not None:
        return chain.likely_spans(scores, bounds, scheme.spelling, least)
    posterior, _ = chain.posterior(scores, bounds)
    spans = scheme.decode(chain.best_tags(scores, bounds), bounds)
    return spans, chain.span_probabilities(posterior, scheme.spelling, spans)


def _runs(bounds: I32, tokens: int) -> Iterator[I32]:
    """The bounds of runs of whole sequences, each with about so many tokens."""
    first = 0
    while first < len(bounds) - 1:
        stop = max(int(bounds.searchsorted(bounds[first] + tokens)), first + 16)
        yield bounds[first : stop + 1]
        first = stop
