"""A sketch of the Hessian, which cuts the optimiser's iterations by more than half.

The Hessian is the covariance of a path's weight counts. A path drawn from a half-trained model
follows the gold path but for a few *detours*, and each detour uses some weights more and others
less. The products of these differences, summed over detours, are close to that covariance.

A diagonal alone is a poor guide, because common features overlap (the bias, a shape, an edge):
some of their combinations change no probability, and the optimiser crawls along those. No detour
moves in such a direction either, so the sketch has them exactly.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._engine.design import Design, Matrix
from picrf._engine.graph import Graph
from picrf._engine.metric import Metric, cholesky
from picrf._engine.objective import Objective
from picrf._engine.weights import Layout
from picrf._jit import F32, F64, I32s

_LARGEST_BLOCK = 1000
_MOST_DRAWS = 16
_TOKENS_AT_ONCE = 2**14
"""Of detours. Each needs some kilobytes while its attributes are multiplied out."""
_UNSEEN = 0.5
"""The curvature allowed for detours too rare to be drawn."""
_TRUST_IN_DIAGONAL = 0.1
"""Rare weights of one token move together, so each should go a part of the way."""


def sketch(objective: Objective, weights: F32, loss: float, c1: float, c2: float) -> Metric:
    graph, design, layout = objective.graph, objective.design, objective.layout
    block = int(min(_LARGEST_BLOCK, 2 * math.sqrt(len(design.tags))))
    # There is about one detour for each unit of the loss, and ten for each weight are enough.
    draws = int(min(max(10 * block / max(loss, 1), 1), _MOST_DRAWS))
    paths = objective.draw(weights, draws)
    detours, diagonal = list(_detours(graph, design, layout, paths)), np.zeros(layout.size)
    for some in detours:
        diagonal += np.bincount(some.indices, np.square(some.data), layout.size)
    diagonal /= draws

    # L1 stops weights at zero one by one, which spoils a step that moves them together.
    met = np.flatnonzero(diagonal[:0] if c1 else diagonal)
    stiff = np.sort(met[(-diagonal[met]).argsort(kind="stable")[:block]]).astype(np.int32)
    hessian, floor = np.zeros((len(stiff), len(stiff))), 2 * c2 + _UNSEEN
    for some in detours:
        chosen = some[:, stiff].astype(np.float64)
        hessian += (chosen.T @ chosen).toarray(order="C")
    hessian /= draws
    hessian[np.diag_indices(len(stiff))] = hessian.diagonal() * (1 + 1e-6) + floor
    cholesky(hessian)

    if design.vectors is not None:
        layout.matrix(diagonal)[:, : graph.columns] = _dense_diagonal(graph, design, layout, paths)
    scale = (_TRUST_IN_DIAGONAL / np.sqrt(floor * (floor + diagonal))).astype(np.float32)
    scale[stiff] = 0
    return Metric(scale, stiff, hessian)


def _dense_diagonal(graph: Graph, design: Design, layout: Layout, paths: I32s) -> F64:
    """By dimension and column. A vector's weights are too many to join the block."""
    assert design.vectors is not None
    drawn, gold = graph.column[paths], graph.column[layout.gold_states]
    path, token = (drawn != gold).nonzero()
    distinct, row = np.unique(token, return_inverse=True)
    cells = (np.append(drawn[path, token], gold[token]), np.tile(row, 2))
    shares = np.full(2 * len(row), 1 / len(paths), np.float32)
    moved = sparse.csr_array((shares, cells), (graph.columns, len(distinct)))
    diagonal: F64 = (moved @ np.square(design.vectors[distinct])).T
    return diagonal


def _detours(graph: Graph, design: Design, layout: Layout, paths: I32s) -> Iterator[Matrix]:
    """A row for each detour of each path, some rows at a time."""
    opens = np.zeros(len(design.tags) + 1, bool)
    opens[design.bounds] = True
    places = np.flatnonzero(paths != layout.gold_states)
    token, drawn = places % len(design.tags), paths.ravel()[places]
    begins = opens[token] | (np.diff(places, prepend=-2) > 1)
    firsts, slots = np.flatnonzero(begins), layout.slots.tocsc()
    cuts = firsts[np.diff(firsts // _TOKENS_AT_ONCE, prepend=0) > 0]
    for part in zip(*(np.split(each, cuts) for each in (token, drawn, begins)), strict=True):
        yield _differences(graph, design, layout, slots, opens, *part)


def _differences(
    graph: Graph,
    design: Design,
    layout: Layout,
    slots: sparse.csc_array,
    opens: NDArray[np.bool_],
    token: NDArray[np.intp],
    drawn: NDArray[np.int32],
    begins: NDArray[np.bool_],
) -> Matrix:
    """Each detour's weight counts less the gold path's. `opens` marks the tokens that begin a
    sequence. The last three have an entry for each token of the detours."""
    gold, tokens = layout.gold_states, len(design.tags)
    ends, detour = np.roll(begins, -1), begins.cumsum() - 1
    count, boundary = int(begins.sum()), len(graph.states) - 1

    def signed(rows: Any, more: Any, fewer: Any, width: int) -> Matrix:
        signs = np.array([1, -1], np.float32).repeat(len(rows))
        return sparse.csr_array((signs, (np.tile(rows, 2), np.append(more, fewer))), (count, width))

    before = np.where(opens[token], boundary, gold[token - 1])
    after = np.where(opens[token + 1], boundary, gold[(token + 1) % tokens])[ends]
    more, fewer = (
        graph.edges_between(
            np.append(np.where(begins, before, np.roll(states, 1)), states[ends]),
            np.append(states, after),
        )
        for states in (drawn, gold[token])
    )
    by_edge = signed(np.append(detour, detour[ends]), more, fewer, len(graph.source))
    by_edge = (by_edge @ layout.edges).tocoo()
    pieces = [(by_edge.data, by_edge.row, by_edge.col + layout.edge_place.start)]

    moved = np.flatnonzero(graph.column[drawn] != graph.column[gold[token]])
    distinct, row = np.unique(token[moved], return_inverse=True)
    attributes = design.attributes(distinct)
    for column in range(graph.columns):
        signs = (graph.column[drawn[moved]] == column).astype(np.float32)
        signs -= graph.column[gold[token[moved]]] == column
        some = np.flatnonzero(signs)
        mix = sparse.csr_array(
            (signs[some], (detour[moved[some]], row[some])), (count, len(distinct))
        )
        own = slice(*slots.indptr[column : column + 2])
        numbering = sparse.csr_array(
            (np.ones(own.stop - own.start, np.float32), (slots.indices[own], slots.data[own])),
            (slots.shape[0], layout.size),
        )
        piece = (mix @ attributes @ numbering).tocoo()
        pieces.append((piece.data, piece.row, piece.col))
    values, rows, columns = map(np.concatenate, zip(*pieces, strict=True))
    cells = (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.csr_array((values, cells), (count, layout.size))
