"""CRFsuite's model, trained by picrf's engine."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._crf.arranging import arranged
from picrf._crf.design import Design
from picrf._crf.layout import lay_out
from picrf._crf.training import Summary, learn
from picrf._errors import PicrfError
from picrf._integrations.estimator.arguments import Arguments
from picrf._integrations.estimator.features import (
    Reader,
    iterated,
    listed,
    numbers_and_values,
    text,
)
from picrf._integrations.estimator.labels import graph_of
from picrf._integrations.estimator.predictor import Predictor
from picrf._runtime.jit import F64, I32
from picrf._runtime.matrices import Matrix

_ENDED = object()


@dataclass(frozen=True)
class TrainingSet:
    features: list[str]
    labels: list[str]
    values: Matrix
    """By token and feature, with repeats apart and zeros kept."""
    tags: I32
    bounds: I32

    @classmethod
    def read(cls, X: Any, y: Any) -> Self:
        features = defaultdict[str, int](count().__next__)
        labels = defaultdict[str, int](count().__next__)
        reader = Reader(features.__getitem__)
        entries, counts, tags, bounds = bytearray(), [0], list[int](), [0]
        for n, (tokens, gold) in enumerate(labelled(X, y)):
            more_entries, more_counts = reader.read(tokens, f"X[{n}]")
            entries += more_entries
            counts += more_counts
            tags += map(labels.__getitem__, gold)
            if gold:
                bounds.append(len(tags))
        if not tags:
            raise PicrfError("X has no tokens to train on. Give at least one labelled sequence.")
        numbers, values = numbers_and_values(entries)
        parts = values, numbers.view(np.int32), np.cumsum(counts, dtype=np.int32)
        matrix = sparse.csr_array(parts, shape=(len(tags), len(features)))
        tag_numbers, starts = np.array(tags, np.int32), np.array(bounds, np.int32)
        return cls(list(features), list(labels), matrix, tag_numbers, starts)


def labelled(X: Any, y: Any, suffix: str = "") -> Iterator[tuple[list[Any], list[str]]]:
    """Each sequence's tokens and labels, which must be as many."""
    of_x, of_y = f"X{suffix}", f"y{suffix}"
    sides = iterated(X, of_x, "sequences"), iterated(y, of_y, "sequences")
    for n, (sequence, gold) in enumerate(zip_longest(*sides, fillvalue=_ENDED)):
        if sequence is _ENDED or gold is _ENDED:
            shorter, longer = (of_x, of_y) if sequence is _ENDED else (of_y, of_x)
            raise PicrfError(
                f"{shorter} has {n:,} sequences, and {longer} has more. "
                "Give one list of labels for each sequence."
            )
        tokens = listed(sequence, f"{of_x}[{n}]", "tokens")
        labels = listed(gold, f"{of_y}[{n}]", "labels")
        if len(tokens) != len(labels):
            raise PicrfError(
                f"{of_x}[{n}] has {len(tokens):,} tokens, and {of_y}[{n}] has {len(labels):,} "
                "labels. Give one label for each token."
            )
        if set(map(type, labels)) - {str}:
            for place, label in enumerate(labels):
                if not isinstance(label, str | bytes):
                    raise PicrfError(
                        f"{of_y}[{n}][{place}] is {type(label).__name__}. Give labels as strings."
                    )
            labels = list(map(text, labels))
        yield tokens, labels


def train(
    data: TrainingSet, arguments: Arguments, threads: int, report: Callable[[int, float], None]
) -> tuple[Predictor, Summary]:
    graph = graph_of(arguments.model_type, data.labels)
    inner = np.maximum(graph.source, graph.target) < len(graph.states) - 1

    def keep_edges(counts: F64) -> NDArray[np.bool_]:
        """There are no start or end weights."""
        return inner & (counts >= max(arguments.min_freq, not arguments.all_transitions))

    values = data.values.copy()
    values.sum_duplicates()
    values.eliminate_zeros()
    design, pairs = Design(data.bounds, data.tags, values), _pairs(data, arguments)
    layout = lay_out(graph, design, keep_edges=keep_edges, keep_pairs=lambda seen: pairs)
    if not layout.size:
        raise PicrfError(
            "There is no weight to learn. Give the tokens features, or lower min_freq."
        )
    design = arranged(design, layout.pairs)
    learned = learn(graph, design, layout, arguments.settings, threads, report)

    used, weights = learned.in_use(graph)
    features = [data.features[n] for n in used.tolist()]
    return Predictor(arguments.model_type, data.labels, features, weights), learned.summary


def _pairs(data: TrainingSet, arguments: Arguments) -> Matrix:
    """The features and labels that get a weight together. As in CRFsuite, a value of 0 or False
    counts as seen, and `min_freq` also drops the unseen pairs of `all_possible_states`."""
    values, shape = data.values, (len(data.features), len(data.labels))
    if arguments.all_states and not arguments.min_freq:
        return sparse.csr_array(np.ones(shape, bool))
    places = values.indices, data.tags.repeat(np.diff(values.indptr))
    totals = sparse.csr_array((np.abs(values.data, dtype=np.float64), places), shape)
    totals.data = totals.data >= arguments.min_freq
    totals.eliminate_zeros()
    return totals
