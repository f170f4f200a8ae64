"""Training by a few passes of AdaGrad: as accurate as the minimum, long before reaching it.

The objective is that of `objective.py`, plus c2 * sum w^2. A step sees one mini-batch's loss. A
weight's penalty is shared equally among the batches that have its feature, so the steps of a pass
add up to the whole objective, and yet each touches few weights. The rate falls to zero in a
straight line, which does the work of averaging.

Each step drops some of each token's features at random (dropout), so that the model does not rest
on a word alone. That is worth as much as the passes that are left out.
"""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from picrf._crf.batches import Batch, Batches, RowMaker, Rows
from picrf._crf.chain import Chain
from picrf._crf.design import Design
from picrf._crf.graph import Graph, Wiring
from picrf._crf.layout import Layout
from picrf._crf.sums import Sparse, Terms, add_gradient, add_product, subtract_gold, sum_terms
from picrf._crf.training import Learned
from picrf._optimize.adagrad import adagrad_step
from picrf._runtime.jit import F32, F64, I32, kernel
from picrf._runtime.simd import table

_FEWEST_STEPS = 200
"""A small corpus, which has few batches, gets more passes."""
_DROPOUT = 0.3


class Pace(NamedTuple):
    rate: float
    damping: float
    """What each weight's sum of squares starts from, so that a faint gradient is a small step."""


STEADY = Pace(0.1, 1.0)
"""Best where many features each say a little, as in real notes."""
BOLD = Pace(0.8, 100.0)
"""The same first steps, but a frequent feature's weight can grow eight times as far."""


def descend(
    graph: Graph,
    design: Design,
    layout: Layout,
    batches: Batches,
    c2: float,
    passes: int,
    pace: Pace = STEADY,
    smallest: float = 0.0,
) -> Learned:
    """It runs on one thread, as each step needs the last. Features' weights that end nearer to
    zero than `smallest` are dropped."""
    began, loss = time.perf_counter(), 0.0
    weights = np.zeros(layout.size, np.float32)
    gradient, squares = np.zeros_like(weights), np.full_like(weights, pace.damping)
    state = weights, gradient, squares
    of_pairs = [layout.of_pairs(each) for each in state]
    of_batch = BatchObjective(graph, design, layout, batches.each, _DROPOUT)
    count = len(batches.each)

    penalties = 2 * c2 / batches.sharers.clip(1).astype(np.float32)
    # The vectors' matrix and the edges are one group of weights, which every batch has.
    dense_bounds = np.array([0, layout.edge_place.stop], np.uint32)
    dense = dense_bounds, np.zeros(1, np.uint32), np.full(1, 2 * c2 / count, np.float32)

    passes = max(passes, math.ceil(_FEWEST_STEPS / count))
    rates = iter(np.linspace(pace.rate, 0, passes * count, endpoint=False).tolist())
    random, rows_of = np.random.default_rng(0), RowMaker(design)
    for _ in range(passes):
        loss = 0.0
        for n in random.permutation(count):
            batch = batches.each[n]
            rows, rate = batch.kept_rows or rows_of(batch.tokens), next(rates)
            loss += of_batch(batch, rows, weights, gradient)
            adagrad_step(*dense, rate, *state)
            adagrad_step(of_batch.pairs.bounds, rows.features, penalties, rate, *of_pairs)
    del gradient, squares, state, of_pairs, of_batch
    loss += c2 * float(np.square(weights).sum(dtype=np.float64))
    of_features = layout.of_pairs(weights)
    of_features[np.abs(of_features) < smallest] = 0
    return Learned.of(graph, layout, weights, passes, time.perf_counter() - began, loss, True)


class BatchObjective:
    """A mini-batch's loss, before penalties, as a function of the layout's vector of weights."""

    def __init__(
        self, graph: Graph, design: Design, layout: Layout, batches: Sequence[Batch], dropout: float
    ) -> None:
        self.graph, self.design, self.layout = graph, design, layout
        self.pairs = Sparse.of(layout.pairs)
        tokens, repeats = max(len(b.tokens) for b in batches), max(b.repeats for b in batches)
        self._by_token, self._by_repeat = (table(n, graph.columns) for n in (2 * tokens, repeats))
        self._rising = np.arange(max(tokens, repeats) + 1, dtype=np.int32)
        self._zeros = np.zeros(len(self._rising), np.uint32)
        self._random = np.random.default_rng(1)
        is_kept = self._random.random(2 * max(b.mentions for b in batches)) >= dropout
        self._masks = (is_kept / (1 - dropout)).astype(np.float32)

    def _with_dropout(self, mentions: Sparse) -> Sparse:
        """A random stretch of one long mask costs nothing to draw."""
        start = self._random.integers(len(self._masks) // 2 + 1)
        columns = mentions.columns.astype(np.uint32, copy=False)
        return Sparse(mentions.bounds, columns, self._masks[start : start + len(columns)])

    def __call__(self, batch: Batch, rows: Rows, weights: F32, gradient: F32) -> float:
        """Add to the gradient, and return the loss."""
        design, layout, tokens = self.design, self.layout, len(batch.tokens)
        emissions, residuals = self._by_token[:tokens], self._by_token[tokens : 2 * tokens]
        by_repeat, ones = self._by_repeat[: batch.repeats], rows.single.values
        nothing = Sparse(self._zeros, self._zeros[:0], ones)
        each_its_own = Sparse(self._rising.view(np.uint32), rows.features, ones)
        of_repeats = Terms(nothing, each_its_own, self.pairs), self._rising[: batch.repeats]
        repeated, single = self._with_dropout(rows.repeated), self._with_dropout(rows.single)
        of_tokens = Terms(repeated, single, self.pairs), self._rising[:tokens]

        sum_terms(*of_repeats, by_repeat, layout.of_pairs(weights), by_repeat)
        sum_terms(*of_tokens, by_repeat, layout.of_pairs(weights), emissions)
        if design.vectors is not None:
            vectors = design.vectors[batch.tokens]
            add_product(vectors, layout.matrix(weights), emissions, False)

        chain = Chain(self.graph, layout.transitions(weights))
        lengths, starts = batch.lengths, batch.lengths.cumsum(dtype=np.int32) - batch.lengths
        log_z, edge_counts = chain.expectations(emissions, starts, lengths, residuals)
        gold = batch.tokens, layout.gold_states, self.graph.wiring.column
        gold_score = subtract_gold(emissions, residuals, *gold)
        gold_edges = edge_uses(self.graph.wiring, *gold[:2], lengths)

        layout.set_edge_gradient(gradient, edge_counts - gold_edges)
        if design.vectors is not None:
            add_product(vectors, residuals, layout.matrix(gradient), True)
        by_repeat[:] = 0
        add_gradient(*of_tokens, by_repeat, layout.of_pairs(gradient), residuals)
        add_gradient(*of_repeats, by_repeat, layout.of_pairs(gradient), by_repeat)
        return log_z - gold_score - float((chain.transitions * gold_edges).sum())


@kernel
def edge_uses(graph: Wiring, tokens: I32, states: I32, lengths: I32) -> F64:
    """How often the gold paths of some sequences use each edge."""
    boundary, uses, first = len(graph.column) - 1, np.zeros(len(graph.source)), 0
    for length in lengths:
        state = boundary
        for n in range(first, first + length + 1):
            target = states[tokens[n]] if n < first + length else boundary
            out = graph.out_bounds[state]
            while graph.out_target[out] != target:
                out += 1
            uses[graph.out_edge[out]] += 1
            state = target
        first += length
    return uses
