"""A fitted estimator's weights, what they predict, and their file."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np

from picrf._crf.lattice import viterbi
from picrf._crf.sums import Sparse, pass_features
from picrf._crf.weights import Weights
from picrf._errors import PicrfError
from picrf._files import StrPath
from picrf._integrations.estimator import crfsuite
from picrf._integrations.estimator.features import Reader, iterated
from picrf._integrations.estimator.labels import MODEL_TYPES, graph_of, state_name
from picrf._runtime import container
from picrf._runtime.jit import F32, I32, U32, F32s, kernel
from picrf._runtime.simd import padded

Result = TypeVar("Result")

_BATCH_TOKENS = 2**12
_AT_ZERO = np.zeros(1, np.int32)


@kernel
def _sum_entries(
    entries: U32, counts: U32, pair_bounds: U32, columns: U32, weights: F32, width: int
) -> F32s:
    """Training's sum, for tokens that have `counts` entries each. Building its matrices in Python
    would take a quarter of `predict_single`."""
    bounds = np.zeros(len(counts) + 1, np.uint32)
    bounds[1:] = counts.cumsum()
    features = Sparse(bounds, entries[0::2].copy(), entries[1::2].copy().view(np.float32))
    emissions = np.zeros((len(counts), width), np.float32)
    pairs, rows = Sparse(pair_bounds, columns, weights), np.arange(len(counts), dtype=np.int32)
    pass_features(features, pairs, rows, weights, emissions, False)
    return emissions


class Predictor:
    """`labels` names the weights' columns, and `features` their features."""

    def __init__(
        self, model_type: str, labels: list[str], features: list[str], weights: Weights
    ) -> None:
        self.model_type, self.labels, self.features = model_type, labels, features
        self._weights, self._graph = weights, weights.graph
        self._label_of_state = np.array(labels, object)[self._graph.tag[:-1]]
        # Every unknown feature is read as one more, which has no weights.
        self._reader = Reader({name: n for n, name in enumerate(features)}.get, len(features))
        bounds, columns, values = weights.features
        rising = np.lexsort((columns, np.arange(len(features)).repeat(np.diff(bounds))))
        bounds = np.append(bounds, bounds[-1])
        self._pairs = bounds.view(np.uint32), columns[rising].view(np.uint32), values[rising]

    def best(self, sequence: Any) -> list[str]:
        """`best_of_each` for one sequence, with none of a batch's bookkeeping."""
        entries, counts = self._reader.read(sequence, "xseq")
        if not counts:
            return []
        lengths = np.array([len(counts)], np.int32)
        return self._best(self._emissions(entries, counts), _AT_ZERO, lengths)

    def best_of_each(self, sequences: Any, name: str = "X") -> Iterator[list[str]]:
        for emissions, bounds in self._batches(sequences, name):
            starts, lengths = bounds[:-1], np.diff(bounds)
            order = (-lengths).argsort(kind="stable")[: np.count_nonzero(lengths)]
            yield from _cut(self._best(emissions, starts[order], lengths[order]), bounds)

    def marginals(self, sequence: Any) -> list[dict[str, float]]:
        entries, counts = self._reader.read(sequence, "xseq")
        bounds = np.array([0, len(counts)], np.int32)
        return self._marginals(self._emissions(entries, counts), bounds)

    def marginals_of_each(self, sequences: Any) -> Iterator[list[dict[str, float]]]:
        for emissions, bounds in self._batches(sequences, "X"):
            yield from _cut(self._marginals(emissions, bounds), bounds)

    def _best(self, emissions: F32s, starts: I32, lengths: I32) -> list[str]:
        """Not by a `Chain`, whose rounded transitions would settle ties unlike CRFsuite."""
        states = viterbi(self._graph.wiring, self._weights.transitions, emissions, starts, lengths)
        return self._label_of_state[states].tolist()

    def _marginals(self, emissions: F32s, bounds: I32) -> list[dict[str, float]]:
        by_state = self._weights.chain.posterior(emissions, np.unique(bounds))[0].marginals
        firsts, states = self._graph.wiring.tag_bounds[:-1], len(self._label_of_state)
        by_label = np.add.reduceat(by_state[:, :states], firsts, axis=1, dtype=np.float64)
        by_label /= by_label.sum(axis=1, keepdims=True)  # So that none rounds to over 1.
        return [dict(zip(self.labels, row, strict=True)) for row in by_label.tolist()]

    def _batches(self, sequences: Any, name: str) -> Iterator[tuple[F32s, I32]]:
        """The emissions of some sequences' tokens, and where each sequence begins."""
        entries, counts, bounds = list[bytes](), list[int](), [0]
        for n, sequence in enumerate(iterated(sequences, name, "sequences")):
            if len(counts) >= _BATCH_TOKENS:
                yield self._emissions(b"".join(entries), counts), np.array(bounds, np.int32)
                entries, counts, bounds = [], [], [0]
            more_entries, more_counts = self._reader.read(sequence, f"{name}[{n}]")
            entries.append(more_entries)
            counts += more_counts
            bounds.append(len(counts))
        yield self._emissions(b"".join(entries), counts), np.array(bounds, np.int32)

    def _emissions(self, entries: bytes, counts: list[int]) -> F32s:
        words, sizes = np.frombuffer(bytearray(entries), np.uint32), np.array(counts, np.uint32)
        return _sum_entries(words, sizes, *self._pairs, padded(len(self.labels)))

    @cached_property
    def state_features(self) -> dict[tuple[str, str], float]:
        bounds, columns, weights = self._weights.features
        features = np.array(self.features, object).repeat(np.diff(bounds))
        pairs = zip(features, np.array(self.labels, object)[columns], strict=True)
        return dict(zip(pairs, weights.tolist(), strict=True))

    @cached_property
    def transition_features(self) -> dict[tuple[str, str], float]:
        graph, transitions = self._graph, self._weights.transitions.tolist()
        names = [state_name(self.model_type, state) for state in graph.states[:-1]]
        edges = sorted(zip(graph.source, graph.target, transitions, strict=True))
        return {(names[source], names[target]): score for source, target, score in edges if score}

    def to_bytes(self) -> bytes:
        header = {"estimator": self.model_type, "labels": self.labels, "attributes": self.features}
        return container.pack(header, self._weights.to_stored())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """From what `to_bytes` gave, or from a CRFsuite model."""
        if data.startswith(crfsuite.MAGIC):
            return cls("first-order", *crfsuite.read(data))
        if not data.startswith(container.MAGIC):
            raise PicrfError("is no model that picrf.CRF can read. Call fit again.")
        with container.opening():
            header, arrays = container.unpack(data)
            if "estimator" not in header:
                raise PicrfError("was written by `picrf train`. Open it with picrf.load.")
            model_type, labels = header["estimator"], header["labels"]
            features = header["attributes"]
            container.require(model_type in MODEL_TYPES and labels)
            container.require(_are_distinct_strings(labels) and _are_distinct_strings(features))
            weights = Weights.from_stored(arrays, graph_of(model_type, labels), len(features))
            return cls(model_type, labels, features, weights)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        cure, magics = "Correct model_filename, or call fit.", (container.MAGIC, crfsuite.MAGIC)
        return container.read_file(path, cls.from_bytes, cure, magics)


def _cut(by_token: list[Result], bounds: I32) -> Iterable[list[Result]]:
    return (by_token[first:stop] for first, stop in pairwise(bounds.tolist()))


def _are_distinct_strings(names: object) -> bool:
    return isinstance(names, list) and len({n for n in names if isinstance(n, str)}) == len(names)
