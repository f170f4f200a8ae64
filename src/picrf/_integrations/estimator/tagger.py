"""A fitted estimator's weights, what they predict, and their file."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from picrf import _limits
from picrf._crf.chain import Chain
from picrf._crf.lattice import viterbi
from picrf._crf.sums import Sparse, Terms, sum_terms
from picrf._errors import PicrfError
from picrf._files import StrPath, replacing
from picrf._integrations.estimator.features import Reader, iterated
from picrf._integrations.estimator.labels import MODEL_TYPES, graph_of, state_name
from picrf._runtime import container
from picrf._runtime.jit import F32, I32, F32s
from picrf._runtime.simd import table

Result = TypeVar("Result")

_BATCH_TOKENS = 2**12
_NO_ROWS, _NO_COLUMNS, _ALL_ONES = table(0, 1), np.empty(0, np.uint32), np.empty(0, np.float32)
_FIRST = np.zeros(1, np.int32)


class Tagger:
    """Attribute a adds `weights[bounds[a] : bounds[a + 1]]` to the same run of `columns`."""

    def __init__(
        self,
        model_type: str,
        labels: list[str],
        attributes: list[str],
        bounds: I32,
        columns: I32,
        weights: F32,
        transitions: F32,
    ) -> None:
        self.model_type, self.labels, self.attributes = model_type, labels, attributes
        self._state_weights, self._transitions = (bounds, columns, weights), transitions
        self._graph = graph_of(model_type, labels)
        container.require(len(transitions) == len(self._graph.source))
        self._chain = Chain(self._graph, transitions)
        self._label_of_state = np.array(labels, object)[self._graph.tag[:-1]]
        self._reader = Reader({name: n for n, name in enumerate(attributes)}.get, len(attributes))
        self._pairs = Sparse(
            np.append(bounds, bounds[-1]).view(np.uint32), columns.view(np.uint32), _ALL_ONES
        )

    def best(self, sequence: Any) -> list[str]:
        """`best_of_each` for one sequence, with none of a batch's bookkeeping."""
        entries, counts = self._reader.read(sequence, "xseq")
        if not counts:
            return []
        emissions, lengths = self._scores(entries, counts), np.array([len(counts)], np.int32)
        states = viterbi(self._graph.wiring, self._transitions, emissions, _FIRST, lengths)
        return self._label_of_state[states].tolist()

    def best_of_each(self, sequences: Any, name: str = "X") -> Iterator[list[str]]:
        for scores, bounds in self._batches(sequences, name):
            starts, lengths = bounds[:-1], np.diff(bounds)
            order = (-lengths).argsort(kind="stable")[: np.count_nonzero(lengths)]
            wiring = self._graph.wiring
            states = viterbi(wiring, self._transitions, scores, starts[order], lengths[order])
            yield from _cut(self._label_of_state[states].tolist(), bounds)

    def marginals(self, sequence: Any) -> list[dict[str, float]]:
        entries, counts = self._reader.read(sequence, "xseq")
        bounds = np.array([0, len(counts)], np.int32)
        return self._marginals(self._scores(bytearray(entries), counts), bounds)

    def marginals_of_each(self, sequences: Any) -> Iterator[list[dict[str, float]]]:
        for scores, bounds in self._batches(sequences, "X"):
            yield from _cut(self._marginals(scores, bounds), bounds)

    def _marginals(self, scores: F32s, bounds: I32) -> list[dict[str, float]]:
        by_state = self._chain.posterior(scores, np.unique(bounds))[0].marginals
        firsts, states = self._graph.wiring.tag_bounds[:-1], len(self._label_of_state)
        by_label = np.add.reduceat(by_state[:, :states], firsts, axis=1, dtype=np.float64)
        by_label /= by_label.sum(axis=1, keepdims=True)  # So that none rounds to over 1.
        return [dict(zip(self.labels, row, strict=True)) for row in by_label.tolist()]

    def _batches(self, sequences: Any, name: str) -> Iterator[tuple[F32s, I32]]:
        """The scores of some sequences' tokens, and where each sequence begins."""
        entries, counts, bounds = bytearray(), list[int](), [0]
        for n, sequence in enumerate(iterated(sequences, name, "sequences")):
            if len(counts) >= _BATCH_TOKENS:
                yield self._scores(entries, counts), np.array(bounds, np.int32)
                entries, counts, bounds = bytearray(), [], [0]
            more_entries, more_counts = self._reader.read(sequence, f"{name}[{n}]")
            entries += more_entries
            counts += more_counts
            bounds.append(len(counts))
        yield self._scores(entries, counts), np.array(bounds, np.int32)

    def _scores(self, entries: bytes | bytearray, counts: list[int]) -> F32s:
        tokens, pairs = len(counts), np.frombuffer(entries, np.uint32)
        bounds = np.fromiter(accumulate(counts, initial=0), np.uint32, tokens + 1)
        features = Sparse(bounds, pairs[0::2].copy(), pairs[1::2].copy().view(np.float32))
        no_bundles = Sparse(np.zeros(tokens + 1, np.uint32), _NO_COLUMNS, _ALL_ONES)
        emissions, rows = (
            table(tokens, len(self.labels), np.empty),
            np.arange(tokens, dtype=np.int32),
        )
        sum_terms(
            Terms(no_bundles, features, self._pairs),
            rows,
            _NO_ROWS,
            self._state_weights[2],
            emissions,
        )
        return emissions

    @cached_property
    def state_features(self) -> dict[tuple[str, str], float]:
        bounds, columns, weights = self._state_weights
        attributes = np.array(self.attributes, object).repeat(np.diff(bounds))
        pairs = zip(attributes, np.array(self.labels, object)[columns], strict=True)
        return dict(zip(pairs, weights.tolist(), strict=True))

    @cached_property
    def transition_features(self) -> dict[tuple[str, str], float]:
        graph = self._graph
        names = [state_name(self.model_type, state) for state in graph.states[:-1]]
        edges = sorted(zip(graph.source, graph.target, self._transitions.tolist(), strict=True))
        return {(names[source], names[target]): score for source, target, score in edges if score}

    def to_bytes(self) -> bytes:
        header = {
            "estimator": self.model_type,
            "labels": self.labels,
            "attributes": self.attributes,
        }
        arrays = zip(("bounds", "columns", "weights"), self._state_weights, strict=True)
        return container.pack(header, {**dict(arrays), "edge_scores": self._transitions})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            header, arrays = container.unpack(data)
            if "estimator" not in header:
                raise PicrfError("was written by `picrf train`. Open it with picrf.load.")
            labels, attributes = header["labels"], header["attributes"]
            container.require(header["estimator"] in MODEL_TYPES and labels)
            container.require(_are_distinct_strings(labels) and _are_distinct_strings(attributes))
            columns = container.take(arrays, "columns", np.int32, None, low=0, high=len(labels))
            return cls(
                header["estimator"],
                labels,
                attributes,
                container.take_bounds(arrays, "bounds", len(attributes), len(columns)),
                columns,
                container.take(arrays, "weights", np.float32, len(columns)),
                container.take(arrays, "edge_scores", np.float32, None),
            )
        except PicrfError:
            raise
        except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
            raise PicrfError(container.DAMAGED) from None

    def save(self, path: StrPath) -> None:
        data = self.to_bytes()
        _check_size(path, len(data))
        with replacing(path) as file:
            file.write(data)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        try:
            with Path(path).open("rb") as file:
                magic = file.read(len(container.MAGIC))
                if magic != container.MAGIC:
                    what = "is a CRFsuite model" if magic.startswith(b"lCRF") else "is no model"
                    raise PicrfError(f"{path}: {what} that picrf.CRF can read. Call fit again.")
                _check_size(path, Path(path).stat().st_size)
                data = magic + file.read()
        except OSError as error:
            raise PicrfError(
                f"{path}: cannot be read ({error.strerror}). Correct model_filename, or call fit."
            ) from None
        try:
            return cls.from_bytes(data)
        except PicrfError as error:
            raise PicrfError(f"{path}: {error}") from None


def _cut(by_token: list[Result], bounds: I32) -> Iterable[list[Result]]:
    return (by_token[first:stop] for first, stop in pairwise(bounds.tolist()))


def _are_distinct_strings(names: object) -> bool:
    return isinstance(names, list) and len({n for n in names if isinstance(n, str)}) == len(names)


def _check_size(path: StrPath, size: int) -> None:
    if size > _limits.MODEL_BYTES:
        raise PicrfError(
            f"{path}: a model may have up to {_limits.MODEL_BYTES:,} bytes, and this has "
            f"{size:,}. Fit a smaller one with c1 or min_freq."
        )
