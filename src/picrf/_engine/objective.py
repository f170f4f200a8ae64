"""The loss -sum log p(tags | tokens), and its gradient."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._engine.chain import Chain, longest_first
from picrf._engine.design import Design, make_recipe, one_hot, ranges, worth_a_row
from picrf._engine.graph import Graph
from picrf._engine.matrices import Matrix, added, numbering, product, renumbered
from picrf._engine.sums import Recipe, add_product, gather, scatter, subtract_gold
from picrf._engine.threads import Team
from picrf._engine.vectors import LANES, padded, table
from picrf._engine.weights import Layout
from picrf._jit import F32, I32, F32s, I32s

_CELLS_IN_A_BLOCK = 2**16  # A block's scores and marginals stay in a core's own cache.
_LEAST_IN_A_BLOCK = 2**10  # Of tokens. Each block pays for clearing and summing every edge's count.


class _Rows(NamedTuple):
    """A run of the table's rows."""

    place: slice
    recipe: Recipe


@dataclass(frozen=True)
class _Block:
    """Sequences of about one length."""

    tokens: I32
    recipe: Recipe
    starts: I32
    lengths: I32
    gold_columns: I32
    vectors: F32s | None


class Objective:
    """Scores are made in three stages, each from the weights and the stages before it: a row for
    each common attribute, a row for each bundle, and then the tokens. The first two share a table.
    """

    def __init__(self, graph: Graph, design: Design, layout: Layout, team: Team) -> None:
        self.graph, self.design, self.layout, self._team = graph, design, layout, team
        slots, attributes = layout.slots, design.direct.shape[1]
        uses, bundles = design.uses, design.bundles
        if uses is None or bundles is None:
            uses = sparse.csr_array((len(design.tags), 0), dtype=np.float32)
            bundles = sparse.csr_array((0, attributes), dtype=np.float32)

        times_used = _column_counts(uses)
        reused, once = np.flatnonzero(times_used > 1), np.flatnonzero(times_used == 1)
        mentions = _column_counts(design.direct) + _column_counts(bundles[times_used > 0])
        is_common = worth_a_row(mentions, slots)
        common = np.flatnonzero(is_common)
        rows = len(common) + len(reused)
        attribute_row = numbering(common, attributes)
        bundle_row = numbering(reused, uses.shape[1], len(common))
        loose = np.where(is_common, -1, np.arange(attributes, dtype=np.int32))
        lone = numbering(once, uses.shape[1])
        lone_bundles = bundles[once]

        def recipe(own: Matrix, used: Matrix | None = None) -> Recipe:
            if used is not None:  # A bundle that is used once is not worth a row.
                own = added(own, product(renumbered(used, lone, len(once)), lone_bundles))
            links = renumbered(own, attribute_row, rows)
            if used is not None:
                links = added(links, renumbered(used, bundle_row, rows))
            return make_recipe(links, renumbered(own, loose, attributes), slots)

        self._size = max(_CELLS_IN_A_BLOCK // padded(graph.columns), _LEAST_IN_A_BLOCK)
        no_links = sparse.csr_array((len(common), rows))
        first_stage = make_recipe(no_links, one_hot(common, attributes), slots)
        self._common = _Rows(slice(len(common)), first_stage)
        self._bundles = [
            _Rows(slice(row, min(row + self._size, rows)), recipe(bundles[part]))
            for row in range(len(common), rows, self._size)
            for part in [reused[row - len(common) :][: self._size]]
        ]
        self._blocks = [
            _Block(
                tokens,
                recipe(design.direct[tokens], uses[tokens]),
                (lengths.cumsum() - lengths).astype(np.int32),
                lengths,
                graph.column[layout.gold_states[tokens]],
                None if design.vectors is None else design.vectors[tokens],
            )
            for tokens, lengths in _blocks(design.bounds, self._size)
        ]
        self._table, self._table_gradient = table(rows, graph.columns), table(rows, graph.columns)
        self._own = threading.local()

    def __call__(self, weights: F32, gradient: F32) -> float:
        layout, slopes = self.layout, self._table_gradient
        chain, matrix = self._prepare(weights), layout.matrix(weights)

        def run_block(n: int) -> tuple[float, NDArray[np.float64], F32s | None]:
            block = self._blocks[n]
            scores, residuals = self._scores(block, weights), self._scratch(block)[1]
            log_z, counts = chain.expectations(scores, block.starts, block.lengths, residuals)
            loss = log_z - subtract_gold(scores, residuals, block.gold_columns)
            if block.vectors is None:
                return loss, counts, None
            matrix_gradient = np.zeros_like(matrix)
            add_product(block.vectors, residuals, matrix_gradient, True)
            return loss, counts, matrix_gradient

        def add_block(n: int) -> None:
            block = self._blocks[n]
            scatter(block.recipe, slopes, gradient, self._scratch(block)[1])

        gradient[:] = 0
        results = self._team.run(len(self._blocks), run_block, add_block)
        for rows in (*self._bundles, self._common):
            scatter(rows.recipe, slopes, gradient, slopes[rows.place])

        losses, counts, matrix_gradients = zip(*results, strict=True)
        layout.set_edge_gradient(gradient, np.sum(counts, axis=0) - layout.gold_edges)
        if len(matrix):
            layout.matrix(gradient)[:] = sum(matrix_gradients)
        return float(sum(losses) - (chain.edge_scores * layout.gold_edges).sum())

    def draw(self, weights: F32, count: int) -> I32s:
        """Paths of states, each the best under Gumbel noise: nearly a sample of the model."""
        chain, paths = (
            self._prepare(weights),
            np.empty((count, len(self.layout.gold_states)), np.int32),
        )
        longest = max(len(block.tokens) for block in self._blocks)
        shape = (longest + count + len(self._blocks), self._table.shape[1])
        noise = np.random.default_rng(0).gumbel(size=shape).astype(np.float32)

        def draw_block(n: int) -> None:
            block = self._blocks[n]
            scores, noisy = self._scores(block, weights), self._scratch(block)[1]
            for k, path in enumerate(paths):
                np.add(scores, noise[n + k :][: len(scores)], out=noisy)
                path[block.tokens] = chain.best_states(noisy, block.starts, block.lengths)

        self._team.run(len(self._blocks), draw_block)
        return paths

    def _prepare(self, weights: F32) -> Chain:
        """Fill the table, and clear its gradient."""

        def make_rows(rows: _Rows) -> None:
            gather(rows.recipe, self._table, weights, self._table[rows.place])
            self._table_gradient[rows.place] = 0

        make_rows(self._common)
        self._team.run(len(self._bundles), lambda n: make_rows(self._bundles[n]))
        return Chain(self.graph, self.layout.edge_scores(weights))

    def _scores(self, block: _Block, weights: F32) -> F32s:
        scores = self._scratch(block)[0]
        gather(block.recipe, self._table, weights, scores)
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


def _blocks(bounds: I32, size: int) -> Iterator[tuple[I32, I32]]:
    """Each block's tokens, and the lengths of its sequences. Blocks hold whole batches of lanes."""
    _, starts, lengths = longest_first(bounds)
    first = tokens = 0
    for batch in range(0, len(lengths), LANES):
        tokens += lengths[batch : batch + LANES].sum()
        if tokens >= size or batch + LANES >= len(lengths):
            part = slice(first, batch + LANES)
            yield ranges(starts[part], lengths[part]), lengths[part]
            first, tokens = batch + LANES, 0


def _column_counts(matrix: Matrix) -> NDArray[np.int64]:
    counts = np.zeros(matrix.shape[1], np.int64)
    np.add.at(counts, matrix.indices, 1)
    return counts
