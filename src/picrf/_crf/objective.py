"""The loss -sum log p(tags | tokens), and its gradient."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from picrf._crf.chain import Chain, longest_first
from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.layout import Layout
from picrf._crf.sums import Recipe, Sparse, add_product, gather, scatter, subtract_gold
from picrf._runtime.jit import F32, I32, F32s, I32s
from picrf._runtime.matrices import Matrix, numbering, ones, only_ones, ranges
from picrf._runtime.simd import LANES, padded, table
from picrf._runtime.threads import ThreadPool

if TYPE_CHECKING:
    from picrf._crf.training import Learned

_CELLS_IN_A_BLOCK = 2**16  # A block's scores and marginals stay in a core's own cache.
_LEAST_IN_A_BLOCK = 2**10  # Of tokens. Each block pays for clearing and summing every edge's count.
_VECTORS_AT_ONCE = 2**14


@dataclass(frozen=True)
class _Block:
    """Sequences of about one length."""

    tokens: I32
    starts: I32
    lengths: I32
    vectors: F32s | None


class Objective:
    """Scores are made in three stages, each from the weights and the stages before it: a row for
    each of the design's `singles`, a row for each other bundle, and then the tokens. The first
    two share a table. It is much faster if the design has been `arranged`.
    """

    def __init__(self, graph: Graph, design: Design, layout: Layout, pool: ThreadPool) -> None:
        self.graph, self.design, self.layout, self._pool = graph, design, layout, pool
        size = max(_CELLS_IN_A_BLOCK // padded(graph.columns), _LEAST_IN_A_BLOCK)
        self._of_bundles, self._of_tokens = _recipes(design, layout.slots)
        self._rows = np.arange(len(self._of_bundles.links.bounds) - 1, dtype=np.int32)
        self._singles = slice(design.singles)
        self._bundles = [slice(row, row + size) for row in self._rows[design.singles :: size]]
        self._blocks = [
            _Block(
                tokens,
                (lengths.cumsum() - lengths).astype(np.int32),
                lengths,
                None if design.vectors is None else design.vectors[tokens],
            )
            for tokens, lengths in _blocks(design, size)
        ]
        self._sums, self._slopes = (table(len(self._rows), graph.columns) for _ in range(2))
        self._own = threading.local()

    def __call__(self, weights: F32, gradient: F32) -> float:
        layout, slopes = self.layout, self._slopes
        chain, matrix = self._prepare(weights), layout.matrix(weights)
        of_slots = layout.of_slots(gradient)

        def run_block(n: int) -> tuple[float, NDArray[np.float64], F32s | None]:
            block = self._blocks[n]
            scores, residuals = self._scores(block, weights), self._scratch(block)[1]
            log_z, counts = chain.expectations(scores, block.starts, block.lengths, residuals)
            gold = block.tokens, layout.gold_states, self.graph.wiring.column
            loss = log_z - subtract_gold(scores, residuals, *gold)
            if block.vectors is None:
                return loss, counts, None
            matrix_gradient = np.zeros_like(matrix)
            add_product(block.vectors, residuals, matrix_gradient, True)
            return loss, counts, matrix_gradient

        def add_block(n: int) -> None:
            block = self._blocks[n]
            scatter(self._of_tokens, block.tokens, slopes, of_slots, self._scratch(block)[1])

        gradient[:] = 0
        results = self._pool.run(len(self._blocks), run_block, add_block)
        for rows in (*self._bundles, self._singles):
            scatter(self._of_bundles, self._rows[rows], slopes, of_slots, slopes[rows])

        losses, counts, matrix_gradients = zip(*results, strict=True)
        layout.set_edge_gradient(gradient, np.sum(counts, axis=0) - layout.gold_edges)
        if len(matrix):
            layout.matrix(gradient)[:] = sum(matrix_gradients)
        return float(sum(losses) - (chain.transitions * layout.gold_edges).sum())

    def draw(self, weights: F32, count: int) -> I32s:
        """Paths of states, each the best under Gumbel noise: nearly a sample of the model."""
        chain, paths = self._prepare(weights), np.tile(self.layout.gold_states, (count, 1))
        longest = max(len(block.tokens) for block in self._blocks)
        shape = (longest + count + len(self._blocks), padded(self.graph.columns))
        noise = np.random.default_rng(0).gumbel(size=shape).astype(np.float32)

        def draw_block(n: int) -> None:
            block = self._blocks[n]
            scores, noisy = self._scores(block, weights), self._scratch(block)[1]
            for k, path in enumerate(paths):
                np.add(scores, noise[n + k :][: len(scores)], out=noisy)
                path[block.tokens] = chain.best_states(noisy, block.starts, block.lengths)

        self._pool.run(len(self._blocks), draw_block)
        return paths

    def _prepare(self, weights: F32) -> Chain:
        """Fill the table, and clear its gradient."""
        sums, of_slots = self._sums, self.layout.of_slots(weights)

        def make_rows(rows: slice) -> None:
            gather(self._of_bundles, self._rows[rows], sums, of_slots, sums[rows])
            self._slopes[rows] = 0

        make_rows(self._singles)
        self._pool.run(len(self._bundles), lambda n: make_rows(self._bundles[n]))
        return Chain(self.graph, self.layout.transitions(weights))

    def _scores(self, block: _Block, weights: F32) -> F32s:
        scores, of_slots = self._scratch(block)[0], self.layout.of_slots(weights)
        gather(self._of_tokens, block.tokens, self._sums, of_slots, scores)
        if block.vectors is not None:
            add_product(block.vectors, self.layout.matrix(weights), scores, False)
        return scores

    def _scratch(self, block: _Block) -> tuple[F32s, F32s]:
        """This thread's room for a block's scores and residuals."""
        room: Any = getattr(self._own, "room", ())
        tokens = len(block.tokens)
        if len(room) < 2 * tokens:
            room = self._own.room = table(2 * tokens, self.graph.columns)
        return room[:tokens], room[tokens : 2 * tokens]


def emissions_of(graph: Graph, design: Design, learned: "Learned") -> F32s:
    """The emissions of the design's counted tokens, in order, as training computes them."""
    weights = learned.feature_weights
    of_bundles, of_tokens = _recipes(design, weights)
    bundles = np.arange(len(of_bundles.links.bounds) - 1, dtype=np.int32)
    tokens = np.flatnonzero(design.counted).astype(np.int32)
    sums, emissions = table(len(bundles), graph.columns), table(len(tokens), graph.columns)
    for rows in slice(design.singles), slice(design.singles, None):
        gather(of_bundles, bundles[rows], sums, weights.data, sums[rows])
    gather(of_tokens, tokens, sums, weights.data, emissions)
    if design.vectors is not None:
        for start in range(0, len(tokens), _VECTORS_AT_ONCE):
            rows = slice(start, start + _VECTORS_AT_ONCE)
            add_product(design.vectors[tokens[rows]], learned.matrix, emissions[rows], False)
    return emissions


def _recipes(design: Design, weighted: Matrix) -> tuple[Recipe, Recipe]:
    """For the table's rows, and for the tokens. The second is the design itself, not a copy."""
    attributes, (uses, bundles) = design.direct.shape[1], design.bundled
    rows = numbering(bundles.indices[: design.singles], attributes).take(bundles.indices)
    rows[: design.singles] = -1
    links, loose = (
        ones(columns[kept], np.append(0, kept.cumsum())[bundles.indptr], attributes)
        for columns, kept in [(rows, rows >= 0), (bundles.indices, rows < 0)]
    )
    slots = _sparse(weighted)
    return (
        Recipe(_sparse(links), _sparse(loose), slots),
        Recipe(_sparse(uses), _sparse(design.direct), slots),
    )


def _sparse(matrix: Matrix) -> Sparse:
    values = np.empty(0) if only_ones(matrix) else matrix.data
    bounds, columns = (a.astype(np.int32, copy=False) for a in (matrix.indptr, matrix.indices))
    return Sparse(bounds.view(np.uint32), columns.view(np.uint32), np.asarray(values, np.float32))


def _blocks(design: Design, size: int) -> Iterator[tuple[I32, I32]]:
    """Each block's tokens, and the lengths of its sequences. Blocks hold whole batches of lanes."""
    _, starts, lengths = longest_first(design.bounds)
    counted = design.counted[starts]
    starts, lengths = starts[counted], lengths[counted]
    first = tokens = 0
    for batch in range(0, len(lengths), LANES):
        tokens += lengths[batch : batch + LANES].sum()
        if tokens >= size or batch + LANES >= len(lengths):
            part = slice(first, batch + LANES)
            yield ranges(starts[part], lengths[part]), lengths[part]
            first, tokens = batch + LANES, 0
