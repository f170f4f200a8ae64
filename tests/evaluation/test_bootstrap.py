import numpy as np
import pytest
from scipy import stats

from picrf._evaluation import bootstrap


def two_systems(chance, documents, edge=0.0):
    """Documents differ in length and in difficulty, and each system has its good and bad days."""
    gold = chance.poisson(chance.uniform(5, 40, documents)) + 1
    ease = chance.uniform(0.5, 0.8, documents)
    systems = []
    for gain in (edge, 0):
        correct = chance.binomial(gold, ease + gain + chance.uniform(-0.1, 0.1, documents))
        systems.append(np.column_stack([correct, correct + chance.poisson(0.2 * gold), gold]))
    return systems


@pytest.mark.parametrize("documents", [10, 50])
def test_equally_good_systems_differ_about_five_percent_of_the_time(documents):
    chance = np.random.default_rng(1)
    results = [bootstrap.difference(*two_systems(chance, documents)) for _ in range(800)]
    assert np.mean([not each.within_noise for each in results]) == pytest.approx(0.05, abs=0.02)
    for level in (0.05, 0.2):
        share = np.mean([each.p_value < level for each in results])
        assert share == pytest.approx(level, rel=0.4)


def test_a_real_gain_is_found():
    gain = bootstrap.difference(*two_systems(np.random.default_rng(2), 200, edge=0.06))
    assert 0 < gain.interval[0] < gain.value < gain.interval[1]
    assert gain.p_value < 0.01


def test_a_system_does_not_differ_from_itself():
    system, _ = two_systems(np.random.default_rng(3), 20)
    assert bootstrap.difference(system, system) == bootstrap.Difference(0, (0, 0), 1, True)


def test_intervals_agree_with_scipy_and_ignore_the_order_of_documents():
    system, _ = two_systems(np.random.default_rng(4), 1500)
    oracle = stats.bootstrap(
        tuple(system.T),
        lambda correct, predicted, gold: 2 * correct.sum() / (predicted.sum() + gold.sum()),
        paired=True,
        n_resamples=2000,
        method="percentile",
        random_state=0,
    )
    ours = bootstrap.intervals(system)
    assert ours["f1"] == pytest.approx(tuple(oracle.confidence_interval), abs=6e-4)
    assert ours == bootstrap.intervals(system[::-1])


def test_too_few_documents_get_no_interval():
    systems = two_systems(np.random.default_rng(5), 4)
    assert bootstrap.intervals(systems[0]) is None
    assert bootstrap.difference(*systems).within_noise is None
