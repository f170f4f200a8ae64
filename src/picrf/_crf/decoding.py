"""From emissions to spans of tokens, each with its probability.

Memory goes by *cells*, one for each token and state. So sequences are decoded some at a time, and
a very long one in windows.
"""

from collections.abc import Iterator

import numpy as np

from picrf._crf.chain import Chain
from picrf._crf.tags import Scheme
from picrf._crf.windows import OVERLAP, Emissions, windows
from picrf._runtime.jit import F64, I32, F32s, I32s
from picrf._runtime.simd import LANES

_CELLS_AT_ONCE = 2**20
_MOST_CELLS = 2**23
"""For the sake of filling the lanes, or of keeping a sequence whole."""


def decode(
    chain: Chain, scheme: Scheme, emissions: Emissions, bounds: I32, threshold: float | None = None
) -> tuple[I32s, F64]:
    """The entities of the best path or, given a candidate `threshold`, all spans whose probability
    reaches it. Those may overlap, and need no Viterbi."""
    states = len(chain.graph.states)
    usual, most = _CELLS_AT_ONCE // states, max(_MOST_CELLS // states, 4 * OVERLAP)
    if bounds[-1] <= usual:
        return _decode_run(chain, scheme, emissions[0 : bounds[-1]], bounds, threshold)
    found: list[tuple[I32s, F64]] = []
    for run in _runs(bounds, usual, most):
        start, stop = int(run[0]), int(run[-1])
        if stop - start > most:
            found += _decode_long(chain, scheme, emissions, start, stop, most // 2, threshold)
        else:
            rows = emissions[start:stop]
            spans, probabilities = _decode_run(chain, scheme, rows, run - start, threshold)
            found.append((_moved(spans, start), probabilities))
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


def _decode_long(
    chain: Chain,
    scheme: Scheme,
    emissions: Emissions,
    start: int,
    stop: int,
    size: int,
    threshold: float | None,
) -> Iterator[tuple[I32s, F64]]:
    """What `_decode_run` gives for one sequence, a window at a time. It loses only a span that
    runs to the far end of its window, and so has more than OVERLAP tokens."""
    if threshold is None:
        for_viterbi = windows(chain, emissions, start, stop, size, best=True)
        path = np.concatenate(
            [w.chain.best_tags(w.emissions, w.bounds)[w.core] for w in for_viterbi]
        )
        on_path = _moved(scheme.decode(path, np.array([0, len(path)], np.int32)), start)
    for part, rows, bounds, origin, core in windows(chain, emissions, start, stop, size):
        if threshold is None:
            low, high = on_path[:, 0].searchsorted([origin, origin + len(rows)])
            spans = _moved(on_path[low:high], -origin)
            spans = spans[spans[:, 1] < len(rows)]
            posterior, _ = part.posterior(rows, bounds)
            probabilities = part.span_probabilities(posterior, scheme.spelling, spans)
        else:
            spans, probabilities = part.likely_spans(rows, bounds, scheme.spelling, threshold)
        is_closed = (spans[:, 1] < len(rows) - 1) | (origin + len(rows) == stop)
        kept = is_closed & (core.start <= spans[:, 0]) & (spans[:, 0] < core.stop)
        yield _moved(spans[kept], origin), probabilities[kept]


def _moved(spans: I32s, tokens: int) -> I32s:
    moved = spans.copy()
    moved[:, 0] += tokens
    moved[:, 1] += tokens
    return moved


def _runs(bounds: I32, usual: int, most: int) -> Iterator[I32]:
    """The bounds of runs of whole sequences, each with about the `usual` count of tokens. Only a
    run of one sequence has more than `most`."""
    first = 0
    while first < len(bounds) - 1:
        start = bounds[first]
        wanted = max(int(bounds.searchsorted(start + usual)), first + LANES)
        stop = max(min(wanted, int(bounds.searchsorted(start + most, "right")) - 1), first + 1)
        yield bounds[first : stop + 1]
        first = stop
