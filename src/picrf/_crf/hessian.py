"""An approximation of the Hessian, as a preconditioner. It more than halves the iterations.

The Hessian of log Z is the covariance of a path's weight counts. A path drawn from a half-trained
model follows the gold path but for a few *detours*: runs of tokens in other states. Each detour d
uses some weights more and others less, and detours are nearly independent, so

    H  ~  sum_d x[d] x[d]^T / paths drawn,   x[d] = counts(detour d) - counts(gold path there)

A diagonal alone is a poor guide, because common features overlap (the bias, a shape, an edge):
some of their combinations change no probability, and the optimiser crawls along those. No detour
moves in such a direction either, so the approximation has them exactly. It keeps a full block for
the weights of greatest curvature, and the diagonal for the rest.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.layout import Layout
from picrf._crf.objective import Objective
from picrf._optimize.preconditioner import Preconditioner, cholesky, row_of, triangle
from picrf._runtime.jit import F32, F64, I32, I32s, kernel
from picrf._runtime.matrices import Matrix, added, numbering, renumbered

_LARGEST_BLOCK = 1000
_MOST_DRAWS = 16
_TOKENS_AT_ONCE = 2**11
"""Of detours. Each needs some kilobytes while its features are multiplied out."""
_UNSEEN = 0.5
"""The curvature allowed for detours too rare to be drawn."""
_TRUST_IN_DIAGONAL = 0.025
"""A token's dozens of rare weights move together, so each should go a part of the way."""


def approximate_hessian(
    objective: Objective, weights: F32, loss: float, c1: float, c2: float
) -> Preconditioner:
    graph, design, layout = objective.graph, objective.design, objective.layout
    block_size = int(min(_LARGEST_BLOCK, 2 * math.sqrt(design.counted.sum())))
    # There is about one detour for each unit of the loss, and ten for each weight are enough.
    draws = int(min(max(10 * block_size / max(loss, 1), 1), _MOST_DRAWS))
    paths = objective.draw(weights, draws)
    diagonal = np.zeros(layout.size, np.float32)
    for some in _detours(graph, design, layout, paths):
        np.add.at(diagonal, some.indices, np.square(some.data))
    diagonal /= draws

    # L1 stops weights at zero one by one, which spoils a step that moves them together.
    met = np.flatnonzero(diagonal[:0] if c1 else diagonal)
    block = np.sort(met[(-diagonal[met]).argsort(kind="stable")[:block_size]]).astype(np.int32)
    hessian, floor = triangle(len(block)), 2 * c2 + _UNSEEN
    places = numbering(block, layout.size)
    # The detours are made again, since together they are larger than the model.
    for some in _detours(graph, design, layout, paths) if len(block) else ():
        chosen = renumbered(some, places, len(block))
        chosen.sum_duplicates()
        _add_squares(chosen.indptr, chosen.indices, chosen.data, hessian)
    hessian /= draws
    on_diagonal = np.arange(1, len(block) + 1).cumsum() - 1
    hessian[on_diagonal] = hessian[on_diagonal] * (1 + 1e-6) + floor
    cholesky(hessian, len(block))

    if design.vectors is not None:
        layout.matrix(diagonal)[:, : graph.columns] = _dense_diagonal(graph, design, layout, paths)
    # The inverse of the geometric mean of diagonal and floor, since few draws give rough counts.
    diagonal += floor
    scale = np.power(diagonal, -0.5, out=diagonal)
    scale *= _TRUST_IN_DIAGONAL / math.sqrt(floor)
    scale[block] = 0
    return Preconditioner(scale, block, hessian)


@kernel
def _add_squares(bounds: I32, columns: I32, values: F32, total: F64) -> None:
    """Add to a `triangle` the product of each row of a sparse matrix with itself. A row's
    columns must rise."""
    for row in range(len(bounds) - 1):
        for one in range(bounds[row], bounds[row + 1]):
            line, value = row_of(total, columns[one]), np.float64(values[one])
            for other in range(np.uint32(bounds[row]), np.uint32(one + 1)):
                line[np.uint32(columns[other])] += value * values[other]


def _dense_diagonal(graph: Graph, design: Design, layout: Layout, paths: I32s) -> F64:
    """The diagonal for the encoder's matrix, whose weights are too many to join the block."""
    assert design.vectors is not None
    drawn, gold = graph.column[paths], graph.column[layout.gold_states]
    path, token = (drawn != gold).nonzero()
    distinct, row = np.unique(token, return_inverse=True)
    cells = (np.append(drawn[path, token], gold[token]), np.tile(row, 2))
    shares = np.full(2 * len(token), 1 / len(paths), np.float32)
    moved = sparse.csr_array((shares, cells), (graph.columns, len(distinct)))
    diagonal: F64 = (moved @ np.square(design.vectors[distinct])).T
    return diagonal


def _detours(graph: Graph, design: Design, layout: Layout, paths: I32s) -> Iterator[Matrix]:
    """The matrix x, with a row for each detour of each path, some rows at a time."""
    opens = np.zeros(len(design.tags) + 1, bool)
    opens[design.bounds] = True
    places = np.flatnonzero(paths != layout.gold_states)
    token, drawn = places % len(design.tags), paths.ravel()[places]
    begins = opens[token] | (np.diff(places, prepend=-2) > 1)
    firsts, workspace = np.flatnonzero(begins), np.zeros(layout.size, np.int32)
    cuts = firsts[np.diff(firsts // _TOKENS_AT_ONCE, prepend=0) > 0]
    for part in zip(*(np.split(each, cuts) for each in (token, drawn, begins)), strict=True):
        yield _differences(graph, design, layout, workspace, opens, *part)


def _differences(
    graph: Graph,
    design: Design,
    layout: Layout,
    workspace: I32,
    opens: NDArray[np.bool_],
    token: NDArray[np.intp],
    drawn: NDArray[np.int32],
    begins: NDArray[np.bool_],
) -> Matrix:
    """Each detour's weight counts less the gold path's. `opens` marks the tokens that begin a
    sequence. For each token of the detours, `token` has its number, `drawn` its state, and
    `begins` whether a detour begins there."""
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
    by_edge = by_edge @ layout.edges
    of_edges = (by_edge.data, by_edge.indices + layout.edge_place.start, by_edge.indptr)

    columns = graph.column[np.stack([drawn, gold[token]])]
    moved = np.flatnonzero(columns[0] != columns[1])  # The others differ in their memory alone.
    features, pairs = design.features(token[moved]), layout.pairs
    of_features = _feature_differences(
        detour[moved].searchsorted(np.arange(count + 1)).astype(np.int32),
        columns.take(moved, axis=1),
        features.indptr.astype(np.int32, copy=False),
        features.indices.astype(np.int32, copy=False),
        features.data.astype(np.float32, copy=False),
        _Pairs(pairs.indptr, pairs.indices, layout.edge_place.stop),
        workspace,
    )
    return added(*(sparse.csr_array(of, (count, layout.size)) for of in (of_edges, of_features)))


class _Pairs(NamedTuple):
    bounds: I32
    column: I32
    first_weight: int


@kernel
def _feature_differences(
    detours: I32, columns: I32s, bounds: I32, features: I32, values: F32, pairs: _Pairs, places: I32
) -> tuple[F32, I32, I32]:
    """The features' part of x, as a CSR matrix's three arrays. Each token of a detour adds its
    features' values in its drawn column, `columns[0]`, and subtracts them in its gold one.

    `places` is a workspace: each weight's last place in the result, or anything if it has none.
    """
    sums, weights = np.empty(2 * len(values), np.float32), np.empty(2 * len(values), np.int32)
    ends, count = np.zeros(len(detours), np.int32), 0
    for detour in range(len(detours) - 1):
        for token in range(detours[detour], detours[detour + 1]):
            more, fewer = columns[0, token], columns[1, token]
            for entry in range(bounds[token], bounds[token + 1]):
                feature = features[entry]
                for pair in range(pairs.bounds[feature], pairs.bounds[feature + 1]):
                    column = pairs.column[np.uint32(pair)]
                    if column != more and column != fewer:
                        continue
                    weight = pairs.first_weight + pair
                    place = places[weight]
                    if not (ends[detour] <= place < count and weights[place] == weight):
                        place = places[weight] = np.int32(count)
                        weights[place], sums[place] = weight, 0
                        count += 1
                    sums[place] += values[entry] if column == more else -values[entry]
        ends[detour + 1] = count
    return sums[:count], weights[:count], ends
