"""Which weights a model has, and where each lies in the one vector that the optimiser sees."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.sums import trace
from picrf._runtime.jit import F32, F64, I32, F32s
from picrf._runtime.matrices import Matrix, one_hot, ones, only_ones
from picrf._runtime.simd import padded


@dataclass(frozen=True)
class Layout:
    """The vector holds the encoder's matrix, the edges' weights, and then the features'."""

    dimensions: int
    """Of the encoder's vectors, or 0."""
    edges: Matrix
    """`edges[edge, weight]` is 1 where the edge's transition adds that weight."""
    pairs: Matrix
    """Has an entry for each (feature, column) with a weight. The weights are in their order."""
    gold_states: I32
    """By token."""
    gold_edges: F64
    """By edge: how often the gold paths use it."""

    @property
    def size(self) -> int:
        return self.edge_place.stop + int(self.pairs.nnz)

    def matrix(self, weights: NDArray[Any]) -> F32s:
        return weights[: self.edge_place.start].reshape(-1, padded(self.pairs.shape[1]))

    def of_pairs(self, weights: F32) -> F32:
        return weights[self.edge_place.stop :]

    def transitions(self, weights: F32) -> F64:
        transitions: F64 = self.edges @ weights[self.edge_place].astype(np.float64)
        return transitions

    def set_edge_gradient(self, gradient: F32, by_edge: F64) -> None:
        gradient[self.edge_place] = np.bincount(
            self.edges.indices, by_edge.repeat(np.diff(self.edges.indptr)), self.edges.shape[1]
        )

    def feature_weights(self, weights: F32) -> Matrix:
        """What each feature adds to each column, less the zeros."""
        parts = self.of_pairs(weights), self.pairs.indices, self.pairs.indptr
        matrix = sparse.csr_array(parts, self.pairs.shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    @property
    def edge_place(self) -> slice:
        start = self.dimensions * padded(self.pairs.shape[1])
        return slice(start, start + self.edges.shape[1])


def lay_out(
    graph: Graph,
    design: Design,
    *,
    backoff: bool = False,
    keep_edges: Callable[[F64], NDArray[np.bool_]] | None = None,
    keep_pairs: Callable[[Matrix], Matrix] | None = None,
) -> Layout:
    """Give a weight to each edge, and to each (feature, column) seen together in training.

    `keep_edges` may choose edges by their counts, and `keep_pairs` may take out or add pairs,
    given each one's sum of absolute values.
    """
    states, gold_edges = _gold_paths(graph, design)
    kept = keep_edges(gold_edges) if keep_edges else np.ones(len(gold_edges), bool)
    edges = ones(np.arange(kept.sum()), np.append(0, kept.cumsum()), int(kept.sum()))
    if backoff:
        edges = sparse.hstack([edges, _tag_pairs(graph)], format="csr")

    pairs = _together(design, _by_column(graph, design, states), np.abs)
    if keep_pairs:
        pairs = keep_pairs(pairs).astype(bool, copy=False).tocsr()
        pairs.eliminate_zeros()
    pairs.sum_duplicates()
    pairs = ones(pairs.indices, pairs.indptr, graph.columns)
    dimensions = 0 if design.vectors is None else design.vectors.shape[1]
    return Layout(dimensions, edges, pairs, states, gold_edges)


def usage(graph: Graph, design: Design, layout: Layout) -> F32:
    """By weight: how often the training data uses it. A real value counts as its square."""
    counts = np.zeros(layout.size, np.float32)
    by_column = _by_column(graph, design, layout.gold_states)
    if design.vectors is not None:
        layout.matrix(counts)[:, : graph.columns] = (by_column @ np.square(design.vectors)).T
    counts[layout.edge_place] = layout.edges.T @ layout.gold_edges
    if layout.pairs.nnz:
        pairs = _together(design, by_column, np.square)
        layout.of_pairs(counts)[:] = pairs[layout.pairs.nonzero()]
    return counts


def _gold_paths(graph: Graph, design: Design) -> tuple[I32, F64]:
    """Each counted token's gold state, and each edge's uses."""
    counted, bounds = design.counted, design.counted_bounds
    path, uses = trace(graph.wiring, design.tags[counted], bounds)
    states = np.zeros(len(design.tags), np.int32)
    states[counted] = path
    return states, uses.astype(np.float64)


def _by_column(graph: Graph, design: Design, states: I32) -> Matrix:
    """By column and token: a one in each counted token's gold column."""
    counted = design.counted
    bounds = np.append(np.int32(0), counted.cumsum(dtype=np.int32))
    by_token = ones(graph.column[states[counted]], bounds, graph.columns)
    return by_token.T.tocsr()


def _together(design: Design, by_column: Matrix, size: Callable[[Any], Any]) -> Matrix:
    """By feature and column: the sum of `size(value)` over the tokens with that gold column."""

    def totals_of(matrix: Matrix) -> Matrix:
        if not only_ones(matrix):
            parts = size(matrix.data), matrix.indices, matrix.indptr
            matrix = sparse.csr_array(parts, matrix.shape)
        return by_column @ matrix

    totals = totals_of(design.direct)
    if design.uses is not None:
        totals = totals + totals_of(design.uses) @ design.bundles
    return totals.T.tocsr()


def _tag_pairs(graph: Graph) -> Matrix:
    """By edge and back-off weight. Edges that join the same two tags share one, so that a rare
    induced transition falls back on first order."""
    codes = graph.tag[graph.source] * (len(graph.tags) + 1) + graph.tag[graph.target]
    _, pair, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    return one_hot(pair, len(sizes))[:, sizes > 1]
