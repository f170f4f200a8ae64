"""The loss that training minimises, before penalties, and its gradient.

loss = sum over sequences of  log Z - score(gold path)

d loss / d transitions[e]  = expected uses of edge e - its uses by the gold paths
d loss / d emissions[t, c] = p(column c at token t) - [c is t's gold column] = residual[t, c]
d loss / d weight[f, c]    = sum_t value[t, f] * residual[t, c]
d loss / d matrix[d, c]    = sum_t vector[t, d] * residual[t, c]
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from picrf._crf.chain import Chain, longest_first
from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.layout import Layout
from picrf._crf.sums import Sparse, Terms, add_gradient, add_product, subtract_gold, sum_terms
from picrf._runtime.jit import F32, F64, I32, F32s, I32s
from picrf._runtime.matrices import Matrix, numbering, ones, ranges
from picrf._runtime.simd import LANES, padded, table
from picrf._runtime.threads import ThreadPool

if TYPE_CHECKING:
    from picrf._crf.training import Learned

_CELLS_IN_A_BLOCK = 2**16  # A block's emissions and residuals stay in one core's cache.
_MIN_BLOCK_TOKENS = 2**10  # Each block pays for clearing and summing every edge's count.
_VECTORS_AT_ONCE = 2**14


@dataclass(frozen=True)
class _Block:
    """Sequences of about one length, which one thread takes from weights to gradient."""

    tokens: I32
    """Their numbers in the design."""
    starts: I32
    lengths: I32
    """By sequence. `starts` counts within the block."""
    vectors: F32s | None

    @classmethod
    def of(cls, design: Design, firsts: I32, lengths: I32) -> Self:
        tokens, starts = ranges(firsts, lengths), (lengths.cumsum() - lengths).astype(np.int32)
        vectors = None if design.vectors is None else design.vectors[tokens]
        return cls(tokens, starts, lengths, vectors)


class Objective:
    """The loss as a function of the layout's vector of weights.

    Emissions are summed in three rounds, each from the weights and the rounds before it: for the
    design's common features, for its other bundles, and for the tokens. The gradient goes back
    the same way. It is much faster if the design has been `arranged`.
    """

    def __init__(self, graph: Graph, design: Design, layout: Layout, pool: ThreadPool) -> None:
        self.graph, self.design, self.layout, self._pool = graph, design, layout, pool
        size = max(_CELLS_IN_A_BLOCK // padded(graph.columns), _MIN_BLOCK_TOKENS)
        self._of_bundles, self._of_tokens = _terms(design, layout.pairs)
        self._bundles = np.arange(self._of_bundles.rows, dtype=np.int32)
        self._common = slice(design.common_features)
        self._others = [slice(n, n + size) for n in self._bundles[design.common_features :: size]]
        self._blocks = list(_blocks(design, size))
        self._bundle_emissions = table(len(self._bundles), graph.columns)
        self._bundle_gradient = table(len(self._bundles), graph.columns)
        self._of_thread = threading.local()

    def __call__(self, weights: F32, gradient: F32) -> float:
        """Write the gradient, and return the loss."""
        layout, of_bundles = self.layout, self._bundle_gradient
        chain, matrix = self._prepare(weights), layout.matrix(weights)
        of_pairs = layout.of_pairs(gradient)

        def run_block(n: int) -> tuple[float, F64, F32s | None]:
            block = self._blocks[n]
            loss, edge_counts, residuals = self._residuals(block, chain, weights)
            if block.vectors is None:
                return loss, edge_counts, None
            matrix_gradient = np.zeros_like(matrix)
            add_product(block.vectors, residuals, matrix_gradient, True)
            return loss, edge_counts, matrix_gradient

        def add_block(n: int) -> None:
            block = self._blocks[n]
            residuals = self._workspace(block)[1]
            add_gradient(self._of_tokens, block.tokens, of_bundles, of_pairs, residuals)

        gradient[:] = 0
        results = self._pool.run(len(self._blocks), run_block, add_block)
        for some in (*self._others, self._common):
            bundles = self._bundles[some]
            add_gradient(self._of_bundles, bundles, of_bundles, of_pairs, of_bundles[some])

        losses, edge_counts, matrix_gradients = zip(*results, strict=True)
        layout.set_edge_gradient(gradient, np.sum(edge_counts, axis=0) - layout.gold_edges)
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
            emissions, noisy = self._emissions(block, weights), self._workspace(block)[1]
            for k, path in enumerate(paths):
                np.add(emissions, noise[n + k :][: len(emissions)], out=noisy)
                path[block.tokens] = chain.best_states(noisy, block.starts, block.lengths)

        self._pool.run(len(self._blocks), draw_block)
        return paths

    def _prepare(self, weights: F32) -> Chain:
        """Sum the bundles' emissions and clear their gradient. Return the transitions."""
        emissions, of_pairs = self._bundle_emissions, self.layout.of_pairs(weights)

        def sum_bundles(some: slice) -> None:
            sum_terms(self._of_bundles, self._bundles[some], emissions, of_pairs, emissions[some])
            self._bundle_gradient[some] = 0

        sum_bundles(self._common)
        self._pool.run(len(self._others), lambda n: sum_bundles(self._others[n]))
        return Chain(self.graph, self.layout.transitions(weights))

    def _emissions(self, block: _Block, weights: F32) -> F32s:
        emissions, of_pairs = self._workspace(block)[0], self.layout.of_pairs(weights)
        sum_terms(self._of_tokens, block.tokens, self._bundle_emissions, of_pairs, emissions)
        if block.vectors is not None:
            add_product(block.vectors, self.layout.matrix(weights), emissions, False)
        return emissions

    def _residuals(self, block: _Block, chain: Chain, weights: F32) -> tuple[float, F64, F32s]:
        """The block's log Z less its gold emissions, its edges' expected uses, its residuals."""
        emissions, residuals = self._emissions(block, weights), self._workspace(block)[1]
        log_z, edge_counts = chain.expectations(emissions, block.starts, block.lengths, residuals)
        gold = block.tokens, self.layout.gold_states, self.graph.wiring.column
        gold_score = subtract_gold(emissions, residuals, *gold)
        return log_z - gold_score, edge_counts, residuals

    def _workspace(self, block: _Block) -> tuple[F32s, F32s]:
        """This thread's tables for a block's emissions and residuals."""
        both: Any = getattr(self._of_thread, "workspace", ())
        tokens = len(block.tokens)
        if len(both) < 2 * tokens:
            both = self._of_thread.workspace = table(2 * tokens, self.graph.columns)
        return both[:tokens], both[tokens : 2 * tokens]


def emissions_of(graph: Graph, design: Design, learned: "Learned") -> F32s:
    """The emissions of the design's counted tokens, in order, as training computes them."""
    weights = learned.feature_weights
    of_bundles, of_tokens = _terms(design, weights)
    bundles = np.arange(of_bundles.rows, dtype=np.int32)
    bundle_emissions = table(len(bundles), graph.columns)
    for some in slice(design.common_features), slice(design.common_features, None):
        sum_terms(of_bundles, bundles[some], bundle_emissions, weights.data, bundle_emissions[some])
    tokens = np.flatnonzero(design.counted).astype(np.int32)
    emissions = table(len(tokens), graph.columns)
    sum_terms(of_tokens, tokens, bundle_emissions, weights.data, emissions)
    if design.vectors is not None:
        for start in range(0, len(tokens), _VECTORS_AT_ONCE):
            some = slice(start, start + _VECTORS_AT_ONCE)
            add_product(design.vectors[tokens[some]], learned.matrix, emissions[some], False)
    return emissions


def _terms(design: Design, pairs: Matrix) -> tuple[Terms, Terms]:
    """What the bundles' emissions are sums of, and what the tokens' are.

    Where a bundle has a common feature, it adds that feature's bundle instead of its weights. The
    tokens' terms are the design's matrices themselves, not copies.
    """
    features, (uses, bundles) = design.direct.shape[1], design.bundled
    common = slice(design.common_features)
    as_bundle = numbering(bundles.indices[common], features).take(bundles.indices)
    as_bundle[common] = -1
    inner_bundles, inner_features = (
        ones(columns[kept], np.append(0, kept.cumsum())[bundles.indptr], features)
        for columns, kept in [(as_bundle, as_bundle >= 0), (bundles.indices, as_bundle < 0)]
    )
    weighted = Sparse.of(pairs)
    return (
        Terms(Sparse.of(inner_bundles), Sparse.of(inner_features), weighted),
        Terms(Sparse.of(uses), Sparse.of(design.direct), weighted),
    )


def _blocks(design: Design, size: int) -> Iterator[_Block]:
    """The counted sequences, longest first, in whole batches of lanes up to about `size` tokens."""
    _, starts, lengths = longest_first(design.bounds)
    counted = design.counted[starts]
    starts, lengths = starts[counted], lengths[counted]
    first = tokens = 0
    for batch in range(0, len(lengths), LANES):
        tokens += lengths[batch : batch + LANES].sum()
        if tokens >= size or batch + LANES >= len(lengths):
            part = slice(first, batch + LANES)
            yield _Block.of(design, starts[part], lengths[part])
            first, tokens = batch + LANES, 0
