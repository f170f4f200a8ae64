"""The loss and its gradient, against enumeration and its finite differences."""

from itertools import pairwise

import numpy as np
import pytest
from engine import oracle
from engine.twins import TYPES, column_names, edge_names, every_model, graph_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse

from picrf._crf import arranging
from picrf._crf import objective as objective_module
from picrf._crf.design import Design
from picrf._crf.layout import lay_out, usage
from picrf._crf.objective import Objective, emissions_of
from picrf._crf.training import learn
from picrf._optimize.lbfgs import Settings
from picrf._runtime.threads import ThreadPool

FEATURES = 14


class Corpus:
    """Random sequences. Features and bundles range from very common to seen once or never."""

    def __init__(self, model_type, scheme, sequences=8, *, real=True, bundled=True, dense=True):
        random = self.random = np.random.default_rng(sequences)
        self.model_type, self.scheme, self.graph = model_type, scheme, graph_of(model_type, scheme)
        legal = [oracle.tag_sequences(scheme, TYPES, n) for n in random.integers(1, 5, sequences)]
        self.gold = [some[random.integers(len(some))] for some in legal]
        self.tags = [str(tag) for tag in self.graph.tags]
        self.columns = column_names(model_type, self.graph)
        tags = np.array([self.tags.index(tag) for gold in self.gold for tag in gold], np.int32)
        bounds = np.cumsum([0, *map(len, self.gold)]).astype(np.int32)

        def zipf(rows, columns):
            chosen = random.random((rows, columns)) < 1 / np.arange(1, columns + 1) ** 1.5
            return chosen.astype(np.float32)

        direct, uses, bundles, vectors = zipf(len(tags), FEATURES), None, None, None
        if real:
            direct *= random.integers(-8, 9, direct.shape) / np.float32(4)
        self.values, self.present = direct.astype(float), direct != 0
        if bundled:
            uses, bundles = zipf(len(tags), 30), zipf(30, FEATURES)[:, ::-1]
            self.values += uses @ bundles
            self.present |= uses @ bundles != 0
            uses, bundles = sparse.csr_array(uses), sparse.csr_array(bundles)
        if dense:
            vectors = random.normal(size=(len(tags), 3)).astype(np.float32)
        self.plain = Design(bounds, tags, sparse.csr_array(direct), uses, bundles, vectors)
        self.design = arranging.arranged(self.plain, lay_out(self.graph, self.plain).pairs)

    def true_loss(self, transitions, feature_weights, matrix):
        """The loss of the model that would be saved."""
        emissions = self.values @ feature_weights.toarray()
        if len(matrix):
            emissions += self.design.vectors.astype(float) @ matrix[:, : len(self.columns)]
        edges = dict(zip(edge_names(self.graph), transitions.tolist(), strict=True))
        crf = oracle.Crf(self.model_type, self.scheme, TYPES, edges)
        emissions = emissions[:, [self.columns.index(name) for name in crf.columns]]
        rows = [emissions[first:stop] for first, stop in pairwise(self.design.bounds)]
        return oracle.loss(crf, zip(self.gold, rows, strict=True))

    def true_loss_at(self, layout, weights):
        parts = layout.transitions, layout.feature_weights, layout.matrix
        return self.true_loss(*(part(weights) for part in parts))

    def evaluate(self, layout, weights, threads=1):
        gradient = np.full(layout.size, np.nan, np.float32)
        with ThreadPool(threads) as pool:
            objective = Objective(self.graph, self.design, layout, pool)
            objective(-weights, gradient)  # Nothing of one call may linger into the next.
            return objective(weights, gradient), gradient


def check(corpus, *, backoff, size=1):
    layout = lay_out(corpus.graph, corpus.design, backoff=backoff)
    weights = corpus.random.uniform(-size, size, layout.size).astype(np.float32)
    loss, gradient = corpus.evaluate(layout, weights)
    assert loss == pytest.approx(corpus.true_loss_at(layout, weights.astype(float)), rel=1e-5)
    differences = [
        corpus.true_loss_at(layout, weights + step) - corpus.true_loss_at(layout, weights - step)
        for step in np.eye(layout.size) * 1e-5
    ]
    assert_allclose(gradient, np.array(differences) / 2e-5, rtol=0, atol=1e-4)


@every_model
def test_gradient_with_back_off_real_values_bundles_and_vectors(model_type, scheme):
    check(Corpus(model_type, scheme), backoff=True)


@every_model
def test_gradient_of_the_plain_model(model_type, scheme):
    check(Corpus(model_type, scheme, real=False, bundled=False, dense=False), backoff=False)


def test_gradient_with_extreme_weights():
    check(Corpus("precursor", "bioes", dense=False), backoff=False, size=100)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(objective_module, "_CELLS_IN_A_BLOCK", 64)
    monkeypatch.setattr(objective_module, "_MIN_BLOCK_TOKENS", 4)


def test_gradient_over_many_blocks(small_blocks):
    check(Corpus("precursor", "iob2", 50), backoff=True)


@pytest.mark.parametrize("real", [False, True])
def test_arranging_keeps_each_tokens_features(real, monkeypatch):
    monkeypatch.setattr(arranging, "_TOKENS_AT_ONCE", 7)
    corpus = Corpus("precursor", "bioes", 30, real=real)
    design = corpus.design
    assert 0 < design.common_features < design.bundles.shape[0] < design.common_features + 30
    assert design.direct.nnz
    assert_array_equal((design.direct + design.uses @ design.bundles).toarray(), corpus.values)


def test_a_design_need_not_be_arranged():
    corpus = Corpus("precursor", "iob2")
    corpus.design = corpus.plain
    check(corpus, backoff=False)


def test_chosen_sequences_give_what_they_would_alone():
    corpus = Corpus("precursor", "bioes", 60)
    plain, kept = corpus.plain, corpus.random.random(60) < 0.5
    lengths = np.diff(plain.bounds)
    chosen, bounds = kept.repeat(lengths), np.append(0, lengths[kept].cumsum()).astype(np.int32)
    tags, direct, uses = (each[chosen] for each in (plain.tags, plain.direct, plain.uses))
    alone = Design(bounds, tags, direct, uses, plain.bundles, plain.vectors[chosen])
    results = []
    for design in (alone, corpus.design.only(chosen)):
        corpus.design = design
        layout = lay_out(corpus.graph, corpus.design, backoff=True)
        weights = np.random.default_rng(0).uniform(-1, 1, layout.size).astype(np.float32)
        loss, gradient = corpus.evaluate(layout, weights)
        results.append([loss, *gradient, *usage(corpus.graph, corpus.design, layout)])
    assert layout.size < lay_out(corpus.graph, plain, backoff=True).size
    assert_allclose(*results, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("arranged", [False, True])
def test_emissions_are_those_of_the_chosen_tokens_in_order(arranged, monkeypatch):
    monkeypatch.setattr(objective_module, "_VECTORS_AT_ONCE", 7)
    corpus = Corpus("precursor", "bioes", 40)
    design, columns = corpus.design if arranged else corpus.plain, corpus.graph.columns
    held = (corpus.random.random(40) < 0.5).repeat(np.diff(design.bounds))
    layout = lay_out(corpus.graph, design.only(~held))
    learned = learn(corpus.graph, design.only(~held), layout, Settings(0.1, 0.1, 10), threads=1)
    expected = (
        corpus.values @ learned.feature_weights + design.vectors @ learned.matrix[:, :columns]
    )
    emissions = emissions_of(corpus.graph, design.only(held), learned)
    assert_allclose(emissions[:, :columns], expected[held], rtol=0, atol=1e-5)


def test_usage_counts_each_weight_along_the_gold_paths():
    corpus = Corpus("precursor", "io", real=False, dense=False)
    layout = lay_out(corpus.graph, corpus.design)
    counts = usage(corpus.graph, corpus.design, layout)
    gold = np.eye(len(corpus.tags))[corpus.design.tags]
    assert_array_equal(layout.feature_weights(counts).toarray(), corpus.values.T @ gold)
    assert layout.transitions(counts).sum() == len(gold) + len(corpus.gold)


def test_threads_change_no_bit(small_blocks):
    corpus = Corpus("precursor", "bioes", 400)
    layout = lay_out(corpus.graph, corpus.design, backoff=True)
    weights = corpus.random.uniform(-1, 1, layout.size).astype(np.float32)
    loss, gradient = corpus.evaluate(layout, weights)
    for threads in (2, 5):
        other_loss, other_gradient = corpus.evaluate(layout, weights, threads)
        assert other_loss == loss
        assert_array_equal(other_gradient, gradient)


@every_model
def test_each_edge_and_each_pair_seen_has_one_weight(model_type, scheme):
    corpus = Corpus(model_type, scheme, dense=False)
    layout = lay_out(corpus.graph, corpus.design)
    tokens, features = corpus.present.nonzero()
    gold = [corpus.columns.index(c) for g in corpus.gold for c in oracle.columns_of(model_type, g)]
    seen = {(feature, gold[token]) for feature, token in zip(features, tokens, strict=True)}
    numbered = np.arange(1, layout.size + 1, dtype=np.float32)
    by_pair, by_edge = layout.feature_weights(numbered), layout.transitions(numbered)
    assert set(zip(*by_pair.nonzero(), strict=True)) == seen
    assert sorted([*by_pair.data, *by_edge]) == numbered.tolist()


def test_back_off_shares_a_weight_among_the_edges_of_a_pair_of_tags():
    corpus = Corpus("precursor", "io", dense=False)
    layout = lay_out(corpus.graph, corpus.design, backoff=True)
    edges = edge_names(corpus.graph)
    groups = {frozenset(np.flatnonzero(layout.transitions(unit))) for unit in np.eye(layout.size)}
    pairs = [tuple(state and state[0] for state in edge) for edge in edges]
    shared = {frozenset(n for n, other in enumerate(pairs) if other == pair) for pair in pairs}
    assert groups - {frozenset()} == shared | {frozenset([n]) for n in range(len(edges))}


def test_training_finds_the_optimum_of_the_oracles_loss():
    corpus = Corpus("precursor", "io", 6, dense=False)
    layout = lay_out(corpus.graph, corpus.design)
    best = optimize.minimize(
        lambda w: corpus.true_loss_at(layout, w) + 0.3 * (w**2).sum(),
        np.zeros(layout.size),
        tol=1e-4,
    )
    learned = learn(corpus.graph, corpus.design, layout, Settings(c1=0, c2=0.3), threads=1)
    assert learned.summary.converged
    assert learned.summary.loss == pytest.approx(best.fun, rel=1e-5)
    assert_allclose(learned.transitions, layout.transitions(best.x), rtol=0, atol=5e-3)
    expected = layout.feature_weights(best.x).toarray()
    assert_allclose(learned.feature_weights.toarray(), expected, rtol=0, atol=5e-3)
