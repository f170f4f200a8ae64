"""A state graph with its transitions, and the questions that it answers about tokens."""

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
    """`emissions` is a `table` by token and column; `bounds` cuts it into non-empty sequences.

    `transitions` are kept less their maximum, `shift`, so that their exponentials, `factors`,
    cannot overflow. Paths of one length all lose the same, so no probability changes.
    """

    def __init__(self, graph: Graph, transitions: NDArray[np.floating]) -> None:
        self.graph = graph
        self._states = np.arange(len(graph.states) - 1, dtype=np.uint32)
        self.shift = float(transitions.max())
        shifted = transitions.astype(np.float64) - self.shift
        self.factors = np.exp(shifted).astype(np.float32)
        # The transitions that the rounded factors stand for. Were the gold path scored with the
        # unrounded ones, one rounding, times the count of O -> O, would blur the loss.
        self.transitions = np.log(self.factors, out=shifted, where=shifted > -60, dtype=np.float64)
        self._edges = Edges(graph.wiring, self.transitions, self.factors)

    def best_tags(self, emissions: F32s, bounds: I32) -> I32:
        """Each token's tag on its sequence's best path."""
        return self.graph.tag[self.best_states(emissions, *longest_first(bounds)[1:])]

    def best_states(self, emissions: F32s, starts: I32, lengths: I32) -> I32:
        transitions = self.transitions.astype(np.float32)
        return viterbi(self.graph.wiring, transitions, emissions, starts, lengths)

    def posterior(self, emissions: F32s, bounds: I32) -> tuple[Posterior, F64]:
        """The marginal of each state at each token, and each sequence's log Z."""
        order, starts, lengths = longest_first(bounds)
        both = table(2 * len(emissions), len(self._states), np.empty)
        marginals, forwards = both[: len(emissions)], both[len(emissions) :]
        log_z, in_logs = np.empty(len(order)), np.empty(len(order), np.uint8)
        shifted, in_logs[order] = self._sweep(
            emissions, starts, lengths, self._states, marginals, forwards, _NO_COUNTS
        )
        log_z[order] = shifted + self.shift * (lengths + 1)
        return Posterior(marginals, forwards, in_logs, bounds), log_z

    def expectations(
        self, emissions: F32s, starts: I32, lengths: I32, marginals: F32s
    ) -> tuple[float, F64]:
        """Write each column's marginals. Return log Z, under the shifted `transitions`, and each
        edge's expected uses, both summed over the sequences. Sequences come longest first."""
        counts, columns = np.zeros(len(self.factors)), self.graph.wiring.column
        outputs = columns, marginals, _NO_ROWS, counts
        log_z, _ = self._sweep(emissions, starts, lengths, *outputs)
        return float(log_z.sum()), counts

    def span_probabilities(self, posterior: Posterior, spelling: I32s, spans: I32s) -> F64:
        """The probability that each span is exactly one entity."""
        return span_probabilities(self._edges, posterior, spelling, spans)

    def likely_spans(
        self, emissions: F32s, bounds: I32, spelling: I32s, threshold: float
    ) -> tuple[I32s, F64]:
        """The spans whose probability is `threshold` or more, in order, and those probabilities."""
        _, starts, lengths = longest_first(bounds)
        found, safe = likely_spans(self._edges, emissions, starts, lengths, spelling, threshold)
        if safe:
            return found
        return likely_spans_of(
            self._edges, self.posterior(emissions, bounds)[0], spelling, threshold
        )

    def _sweep(
        self,
        emissions: F32s,
        starts: I32,
        lengths: I32,
        columns: U32,
        marginals: F32s,
        forwards: F32s,
        counts: F64,
    ) -> tuple[F64, NDArray[np.bool_]]:
        """Forward-backward in float32, and again in log space where that was not safe."""
        wiring, outputs = self.graph.wiring, (columns, marginals, forwards, counts)
        log_z = forward_backward(wiring, self.factors, emissions, starts, lengths, *outputs)
        unsafe = ~np.isfinite(log_z)
        if np.count_nonzero(unsafe):
            if len(counts):  # They hold the unsafe sequences' share too.
                counts[:] = 0
                safe = ~unsafe
                forward_backward(
                    wiring, self.factors, emissions, starts[safe], lengths[safe], *outputs
                )
            for n in np.flatnonzero(unsafe):
                rows = slice(starts[n], starts[n] + lengths[n])
                outputs = (columns, marginals[rows], forwards[rows], counts)
                log_z[n] = log_forward_backward(wiring, self.transitions, emissions[rows], *outputs)
        return log_z, unsafe
