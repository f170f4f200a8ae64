"""Long sequences and extreme weights, against recursions in float64 log space."""

from itertools import pairwise

import numpy as np
import pytest
from engine import oracle
from engine.twins import TYPES, Twins, every_model
from numpy.testing import assert_allclose, assert_array_equal

from picrf._crf.chain import longest_first
from picrf._runtime.simd import table


def check(twins, sequences):
    """Returns which sequences the engine redid in log space."""
    emissions, bounds = twins.batch(sequences)
    posterior, log_z = twins.chain.posterior(emissions, bounds)
    best = twins.spelled(twins.chain.best_tags(emissions, bounds))
    candidates, chances = twins.chain.likely_spans(emissions, bounds, twins.scheme.spelling, 0.05)
    again = twins.chain.span_probabilities(posterior, twins.scheme.spelling, candidates)
    assert_array_equal(chances, again)
    truths = [oracle.Recursion(twins.crf, sequence) for sequence in sequences]
    for n, (truth, marginals) in enumerate(zip(truths, twins.marginals(posterior), strict=True)):
        assert log_z[n] == pytest.approx(truth.log_z, rel=1e-5, abs=1e-6)
        assert_allclose(marginals, truth.marginals, rtol=0, atol=1e-4)
        path = best[bounds[n] : bounds[n + 1]]
        assert twins.crf.score(path, sequences[n]) == pytest.approx(truth.best_score, abs=1e-3)
        found = oracle.entities_of(path)
        spans = [
            *found[:: len(found) // 20 + 1],
            (0, 0, TYPES[0]),
            (0, min(len(path) - 1, 3), TYPES[1]),
        ]
        expected = [truth.span(*span) for span in spans]
        assert_allclose(twins.confidences(posterior, n, spans), expected, rtol=0, atol=1e-4)

    _, starts, lengths = longest_first(bounds)
    workspace = table(len(emissions), twins.graph.columns)
    _, counts = twins.chain.expectations(emissions, starts, lengths, workspace)
    expected = [sum(truth.edge_count(*edge) for truth in truths) for edge in twins.edges]
    assert_allclose(counts, expected, rtol=1e-5, atol=1e-4)
    return posterior.in_logs


@pytest.mark.parametrize(
    ("model_type", "scheme", "size"),
    [("precursor", "bioes", 2), ("second-order", "io", 8), ("first-order", "iob2", 100)],
)
def test_a_sequence_of_100_000_tokens(model_type, scheme, size):
    twins = Twins(model_type, scheme, np.random.default_rng(1), size)
    check(twins, twins.emissions([100_000]))


@pytest.mark.parametrize("period", [1, 2, 7, 40])
def test_rounding_does_not_build_up_in_a_text_that_repeats(period):
    twins = Twins("precursor", "bioes", np.random.default_rng(period), 3)
    emissions = np.tile(twins.emissions([period])[0], (100_000 // period, 1))
    posterior, _ = twins.chain.posterior(*twins.batch([emissions]))
    assert_allclose(posterior.marginals.sum(axis=1), 1, rtol=0, atol=1e-5)


@every_model
def test_rounding_does_not_build_up_in_a_random_text(model_type, scheme):
    twins = Twins(model_type, scheme, np.random.default_rng(1), 3)
    posterior, _ = twins.chain.posterior(*twins.batch(twins.emissions([100_000])))
    assert_allclose(posterior.marginals.sum(axis=1), 1, rtol=0, atol=1e-5)


@every_model
@pytest.mark.parametrize("size", [10, 20, 30, 100])
def test_extreme_weights(model_type, scheme, size):
    for seed in range(3):
        random = np.random.default_rng(seed)
        twins = Twins(model_type, scheme, random, size)
        check(twins, twins.emissions(random.integers(1, 30, 18)))


def test_a_path_too_faint_for_float32_may_still_win():
    twins = Twins("first-order", "bioes", np.random.default_rng(0), 1)
    ordinary, trap = twins.emissions([6, 6])
    trap[:, twins.crf.columns.index("B-test")] = -150
    trap[2:5, twins.crf.columns.index("I-test")] = 60
    assert check(twins, [ordinary, trap, ordinary]).tolist() == [False, True, False]


@every_model
def test_long_and_short_sequences_side_by_side(model_type, scheme):
    twins = Twins(model_type, scheme, np.random.default_rng(2), 3)
    assert not check(twins, twins.emissions([1, 700, 256, 257, 3, 351, 349, 600, 2])).any()


@every_model
@pytest.mark.parametrize("size", [3, 25])
def test_company_changes_no_bit_of_a_result(model_type, scheme, size):
    random = np.random.default_rng(3)
    twins = Twins(model_type, scheme, random, size)
    sequences = twins.emissions([*random.integers(1, 40, 35), 300, 400, 900])
    emissions, bounds = twins.batch(sequences)
    posterior, log_z = twins.chain.posterior(emissions, bounds)
    best = twins.chain.best_tags(emissions, bounds)
    candidates, chances = twins.chain.likely_spans(emissions, bounds, twins.scheme.spelling, 0.05)
    for n, (first, stop) in enumerate(pairwise(bounds)):
        alone = twins.batch([sequences[n]])
        lone, lone_log_z = twins.chain.posterior(*alone)
        spans = oracle.entities_of(twins.spelled(best[first:stop]))
        assert lone_log_z[0] == log_z[n]
        assert_array_equal(lone.marginals, posterior.marginals[first:stop])
        assert_array_equal(twins.chain.best_tags(*alone), best[first:stop])
        assert_array_equal(
            twins.confidences(lone, 0, spans), twins.confidences(posterior, n, spans)
        )
        lone_spans, lone_chances = twins.chain.likely_spans(*alone, twins.scheme.spelling, 0.05)
        inside = (first <= candidates[:, 0]) & (candidates[:, 0] < stop)
        assert_array_equal(lone_spans, candidates[inside] - [first, first, 0])
        assert_array_equal(lone_chances, chances[inside])


@pytest.mark.parametrize("scheme", ["io", "iob2", "bioes"])
def test_a_long_entity_is_a_candidate_and_its_parts_are_not(scheme):
    twins = Twins("precursor", scheme, np.random.default_rng(4), 1)
    (emissions,) = twins.emissions([200])
    for token, tag in enumerate(oracle.spell(scheme, [(20, 169, "test")], 200)):
        emissions[token, twins.crf.columns.index(tag)] = 20
    candidates, _ = twins.chain.likely_spans(*twins.batch([emissions]), twins.scheme.spelling, 0.1)
    assert candidates.tolist() == [[20, 169, 0]]
