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
from picrf._crf.sums import Sparse, Terms, add_gradient, sum_terms
from picrf._crf.tags import Scheme
from picrf._crf.training import learn
from picrf._optimize.adagrad import adagrad_step
from picrf._optimize.lbfgs import Settings
from picrf._runtime.simd import table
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


def weighted_pairs(choose, features=60, columns=37):
    """From features with one weight to features with all, which go by SIMD vectors."""
    has_weight = choose.random((features, columns)) < np.linspace(0.05, 1.3, features)[:, None]
    return sparse.csr_array(has_weight * choose.normal(size=has_weight.shape), dtype=np.float32)


def test_sums_and_gradients_are_the_matrix_products():
    choose = np.random.default_rng(0)
    pairs, rows = weighted_pairs(choose), np.arange(9, dtype=np.int32)
    values = sparse.random_array((9, 60), density=0.4, format="csr", dtype=np.float32, rng=choose)
    terms = Terms(*map(Sparse.of, (sparse.csr_array((9, 0)), values, pairs)))
    emissions, gradient = table(9, 37), np.zeros_like(pairs.data)
    sum_terms(terms, rows, table(0, 37), pairs.data, emissions)
    np.testing.assert_allclose(emissions[:, :37], (values @ pairs).toarray(), atol=1e-5)
    add_gradient(terms, rows, table(0, 37), gradient, emissions)
    np.testing.assert_allclose(gradient, (values.T @ emissions)[pairs.nonzero()], atol=1e-4)


def test_a_step_follows_the_formula_and_leaves_other_groups_alone():
    choose = np.random.default_rng(0)
    bounds, groups = weighted_pairs(choose).indptr.view(np.uint32), np.uint32([59, 3, 30, 57])
    weights, gradient, squares = choose.uniform(0.1, 1, (3, bounds[-1])).astype(np.float32)
    penalties, group_of = choose.random(60, np.float32), np.arange(60).repeat(np.diff(bounds))
    moves = np.isin(group_of, groups)
    slopes = moves * (gradient + penalties[group_of] * weights)
    sums = squares + slopes**2
    expected = weights - 0.1 * slopes / np.sqrt(sums), gradient * ~moves, sums
    adagrad_step(bounds, groups, penalties, 0.1, weights, gradient, squares)
    np.testing.assert_allclose((weights, gradient, squares), expected, atol=1e-6)
