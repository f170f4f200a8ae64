"""From scores to spans of tokens, each with its probability."""

from collections.abc import Iterator

import numpy as np

from picrf._engine.chain import Chain
from picrf._engine.tags import Scheme
from picrf._jit import F64, I32, F32s, I32s

_CELLS_AT_ONCE = 2**19  # Bounds the marginals' memory, however long the note.


def decode(
    chain: Chain, scheme: Scheme, scores: F32s, bounds: I32, least: float | None = None
) -> tuple[I32s, F64]:
    """The entities of the best path; or, given `least`, all spans at least that probable."""
    all_spans, all_probabilities = [np.empty((0, 3), np.int32)], [np.empty(0)]
    for run in _runs(bounds, _CELLS_AT_ONCE // len(chain.graph.states)):
        rows, own_bounds = scores[run[0] : run[-1]], run - run[0]
        posterior, _ = chain.posterior(rows, own_bounds)
        if least is None:
            spans = scheme.decode(chain.best_tags(rows, own_bounds), own_bounds)
        else:
            spans = chain.candidate_spans(posterior, scheme.spelling, least)
        all_probabilities.append(chain.span_probabilities(posterior, scheme.spelling, spans))
        spans[:, :2] += run[0]
        all_spans.append(spans)
    spans, probabilities = np.concatenate(all_spans), np.concatenate(all_probabilities)
    if least is None:
        return spans, probabilities
    likely = probabilities >= least
    return spans[likely], probabilities[likely]


def _runs(bounds: I32, tokens: int) -> Iterator[I32]:
    """The bounds of runs of whole sequences, each with about so many tokens."""
    first = 0
    while first < len(bounds) - 1:
        stop = max(int(bounds.searchsorted(bounds[first] + tokens)), first + 16)
        yield bounds[first : stop + 1]
        first = stop
