"""A state graph with scores on its edges, and the questions that it answers about tokens."""

import numpy as np
from numpy.typing import NDArray

from picrf._crf.candidates import likely_spans, likely_spans_of
from picrf._crf.graph import Graph
from picrf._crf.lattice import forward_backward, viterbi
from picrf._crf.logspace import log_forward_backward
from picrf._crf.spans import Edges, Posterior, span_probabilities
from picrf._runtime.jit import F64, I32, U32, F32s, I32s
from picrf._runtime.simd import table

_NO_ROWS = table(0, 1)
_NO_COUNTS = np.empty(0)


def longest_first(bounds: I32) -> tuple[NDArray[np.intp], I32, I32]:
    """The order in which kernels take sequences, and their starts and lengths in that order."""
    lengths = bounds[1:] - bounds[:-1]
    order = (-lengths).argsort(kind="stable")
    return order, bounds[order], lengths[order]


class Chain:
    """`scores` is a `table` by token and column; `bounds` cuts it into non-empty sequences."""

    def __init__(self, graph: Graph, transitions: NDArray[np.floating]) -> None:
        self.graph = graph
        self._states = np.arange(len(graph.states) - 1, dtype=np.uint32)
        self.shift = float(transitions.max())
        shifted = transitions.astype(np.float64) - self.shift
        self.factors = np.exp(shifted).astype(np.float32)
        # The scores that the rounded factors stand for. Were the gold path scored with the
        # unrounded ones, one rounding, times the count of O -> O, would blur the loss.
        self.transitions = np.log(self.factors, out=shifted, where=shifted > -60, dtype=np.float64)
        self._edges = Edges(graph.wiring, self.transitions, self.factors)

    def best_tags(self, scores: F32s, bounds: I32) -> I32:
        return self.graph.tag[self.best_states(scores, *longest_first(bounds)[1:])]

    def best_states(self, scores: F32s, starts: I32, lengths: I32) -> I32:
        transitions = self.transitions.astype(np.float32)
        return viterbi(self.graph.wiring, transitions, scores, starts, lengths)

    def posterior(self, scores: F32s, bounds: I32) -> tuple[Posterior, F64]:
        """The marginal of each state at each token, and each sequence's log Z."""
        order, starts, lengths = longest_first(bounds)
        both = table(2 * len(scores), len(self._states), np.empty)
        marginals, forwards = both[: len(scores)], both[len(scores) :]
        log_z, in_logs = np.empty(len(order)), np.empty(len(order), np.uint8)
        shifted, in_logs[order] = self._sweep(
            scores, starts, lengths, self._states, marginals, forwards, _NO_COUNTS
        )
        log_z[order] = shifted + self.shift * (lengths + 1)
        return Posterior(marginals, forwards, in_logs, bounds), log_z

    def expectations(
        self, scores: F32s, starts: I32, lengths: I32, marginals: F32s
    ) -> tuple[float, F64]:
        """Write each column's marginals. Return the sum of log Z, under the shifted
        `transitions`, and each edge's expected count. Sequences come longest first."""
        counts, columns = np.zeros(len(self.factors)), self.graph.wiring.column
        log_z, _ = self._sweep(scores, starts, lengths, columns, marginals, _NO_ROWS, counts)
        return float(log_z.sum()), counts

    def span_probabilities(self, posterior: Posterior, spelling: I32s, spans: I32s) -> F64:
        return span_probabilities(self._edges, posterior, spelling, spans)

    def likely_spans(
        self, scores: F32s, bounds: I32, spelling: I32s, least: float
    ) -> tuple[I32s, F64]:
        """The spans whose probability is `least` or more, in order, and those probabilities."""
        _, starts, lengths = longest_first(bounds)
        found, safe = likely_spans(self._edges, scores, starts, lengths, spelling, least)
        if safe:
            return found
        return likely_spans_of(self._edges, self.posterior(scores, bounds)[0], spelling, least)

    def _sweep(
        self,
        scores: F32s,
        starts: I32,
        lengths: I32,
        columns: U32,
        marginals: F32s,
        forwards: F32s,
        counts: F64,
    ) -> tuple[F64, NDArray[np.bool_]]:
        """Forward-backward in float32, and again in log space where that was not safe."""
        wiring, outputs = self.graph.wiring, (columns, marginals, forwards, counts)
        log_z = forward_backward(wiring, self.factors, scores, starts, lengths, *outputs)
        unsafe = ~np.isfinite(log_z)
        if np.count_nonzero(unsafe):
            if len(counts):  # They hold the unsafe sequences' share too.
                counts[:] = 0
                forward_backward(
                    wiring, self.factors, scores, starts[~unsafe], lengths[~unsafe], *outputs
                )
            for n in np.flatnonzero(unsafe):
                rows = slice(starts[n], starts[n] + lengths[n])
                outputs = (columns, marginals[rows], forwards[rows], counts)
                log_z[n] = log_forward_backward(wiring, self.transitions, scores[rows], *outputs)
        return log_z, unsafe
