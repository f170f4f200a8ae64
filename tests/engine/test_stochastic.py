"""Mini-batches and AdaGrad, against the objective that the oracle checks."""

import numpy as np
import pytest
from scipy import sparse

from picrf._crf import stochastic
from picrf._crf.batches import Batches, RowMaker
from picrf._crf.design import Design
from picrf._crf.graph import build_graph
from picrf._crf.layout import lay_out
from picrf._crf.objective import Objective
from picrf._crf.tags import Scheme
from picrf._crf.training import learn
from picrf._optimize.lbfgs import Settings
from picrf._runtime.threads import ThreadPool


def problem(model_type="precursor"):
    """Random, with bundles, vectors, and sequences that are left out."""
    choose, scheme = np.random.default_rng(0), Scheme("io", ["a", "b"])
    graph = build_graph(model_type, scheme.tags, scheme.allows)
    lengths = choose.integers(1, 12, 900)
    tokens = lengths.sum()

    def pattern(rows, columns, density):
        return sparse.csr_array(choose.random((rows, columns)) < density, dtype=np.float32)

    design = Design(
        np.append(0, lengths.cumsum()).astype(np.int32),
        choose.integers(3, size=tokens, dtype=np.int32),
        pattern(tokens, 800, 0.003),
        pattern(tokens, 20, 0.1),
        pattern(20, 800, 0.005),
        choose.normal(size=(tokens, 3)).astype(np.float32),
        chosen=(choose.random(len(lengths)) < 0.8).repeat(lengths),
    )
    return graph, design, lay_out(graph, design, backoff=True), Batches.of(design, design.chosen)


@pytest.mark.parametrize("model_type", ["first-order", "second-order", "precursor"])
def test_the_batches_add_up_to_the_whole_loss_and_gradient(model_type):
    graph, design, layout, batches = problem(model_type)
    weights = np.random.default_rng(1).normal(0, 0.3, layout.size).astype(np.float32)
    whole, total = np.zeros_like(weights), np.zeros(layout.size)
    with ThreadPool(1) as pool:
        expected = Objective(graph, design, layout, pool)(weights, whole)
    of_batch, loss = stochastic.BatchObjective(graph, design, layout, batches.each, dropout=0), 0
    for batch in batches.each:
        gradient = np.zeros_like(weights)
        loss += of_batch(batch, RowMaker(design)(batch.tokens), weights, gradient)
        total += gradient
    assert len(batches.each) > 2
    assert loss == pytest.approx(expected, rel=1e-5)
    np.testing.assert_allclose(total, whole, atol=5e-3)


def test_without_dropout_many_passes_reach_the_minimum(monkeypatch):
    monkeypatch.setattr(stochastic, "_DROPOUT", 0)
    graph, design, layout, batches = problem()
    best = learn(graph, design, layout, Settings(0, 2.0, delta=1e-7), 1)
    found = stochastic.descend(graph, design, layout, batches, 2.0, 1000, stochastic.Pace(0.3, 1))
    assert found.summary.loss == pytest.approx(best.summary.loss, rel=1e-4)
    assert abs(found.feature_weights - best.feature_weights).max() < 0.05


def test_rows_that_are_made_anew_for_each_step_give_the_same_weights(monkeypatch):
    graph, design, layout, kept = problem()
    monkeypatch.setattr("picrf._crf.batches._MOST_TOKENS_KEPT", 0)
    remade = Batches.of(design, design.chosen)
    assert [bool(batches.each[0].kept_rows) for batches in (kept, remade)] == [True, False]
    one, other = (stochastic.descend(graph, design, layout, b, 2.0, 2) for b in (kept, remade))
    assert (one.feature_weights != other.feature_weights).nnz == 0
