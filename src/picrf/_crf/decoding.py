"""From emissions to spans of tokens, each with its probability."""

from collections.abc import Iterator

import numpy as np

from picrf._crf.chain import Chain
from picrf._crf.tags import Scheme
from picrf._runtime.jit import F64, I32, F32s, I32s
from picrf._runtime.simd import LANES

_CELLS_AT_ONCE = 2**20  # Bounds the marginals' memory, however long the note.


def decode(
    chain: Chain, scheme: Scheme, emissions: F32s, bounds: I32, threshold: float | None = None
) -> tuple[I32s, F64]:
    """The entities of the best path or, given a candidate `threshold`, all spans whose probability
    reaches it. Those may overlap, and need no Viterbi."""
    tokens = _CELLS_AT_ONCE // len(chain.graph.states)
    if len(emissions) <= tokens:
        return _decode_run(chain, scheme, emissions, bounds, threshold)
    found = []
    for run in _runs(bounds, tokens):
        some = emissions[run[0] : run[-1]]
        spans, probabilities = _decode_run(chain, scheme, some, run - run[0], threshold)
        found.append((spans + np.array([run[0], run[0], 0], np.int32), probabilities))
    spans, probabilities = map(np.concatenate, zip(*found, strict=True))
    return spans, probabilities


def at_least(threshold: float, spans: I32s, probabilities: F64) -> tuple[I32s, F64]:
    (likely,) = (probabilities >= threshold).nonzero()
    return spans.take(likely, axis=0), probabilities[likely]


def _decode_run(
    chain: Chain, scheme: Scheme, emissions: F32s, bounds: I32, threshold: float | None
) -> tuple[I32s, F64]:
    if threshold is not None:
        return chain.likely_spans(emissions, bounds, scheme.spelling, threshold)
    posterior, _ = chain.posterior(emissions, bounds)
    spans = scheme.decode(chain.best_tags(emissions, bounds), bounds)
    return spans, chain.span_probabilities(posterior, scheme.spelling, spans)


def _runs(bounds: I32, tokens: int) -> Iterator[I32]:
    """The bounds of runs of whole sequences, each with about so many tokens."""
    first = 0
    while first < len(bounds) - 1:
        stop = max(int(bounds.searchsorted(bounds[first] + tokens)), first + LANES)
        yield bounds[first : stop + 1]
        first = stop
