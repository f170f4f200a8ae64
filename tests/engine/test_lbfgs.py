"""The optimiser, against SciPy and against optima that are known."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special

from picrf._optimize.lbfgs import Settings, minimise
from picrf._runtime.threads import ThreadPool

SIZE = 40


def run(function, scale, settings, threads=1, report=lambda iteration, loss: None, **more):
    def in_place(weights, gradient):
        loss, gradient[:] = function(weights.astype(float))
        return loss

    with ThreadPool(threads) as pool:
        return minimise(in_place, np.asarray(scale, np.float32), settings, pool, report, **more)


@pytest.fixture(scope="module")
def logistic():
    """A logistic regression whose columns are correlated and of very different sizes."""
    random = np.random.default_rng(0)
    x = (random.normal(size=(300, SIZE)) + random.normal(size=(300, 1))) * np.geomspace(
        0.1, 3, SIZE
    )
    x *= np.where(x[:, ::4].sum(axis=1) + random.normal(size=300) > 0, 1, -1)[:, None]
    return lambda w: (np.logaddexp(0, -x @ w).sum(), -x.T @ special.expit(-x @ w))


def scipy_minimum(function, c1, c2):
    """With w = up - down and both kept at 0 or more, the L1 penalty is smooth."""

    def split(both):
        w = both[:SIZE] - both[SIZE:]
        loss, slope = function(w)
        slope = slope + 2 * c2 * w
        return loss + c1 * both.sum() + c2 * w @ w, np.concatenate([slope, -slope]) + c1

    best = optimize.minimize(
        split, np.zeros(2 * SIZE), jac=True, bounds=[(0, None)] * 2 * SIZE, tol=1e-14
    )
    return best.x[:SIZE] - best.x[SIZE:], best.fun


@pytest.mark.parametrize(("c1", "c2"), [(0, 0.05), (0, 5), (0.1, 0.1), (2, 0), (8, 1)])
@pytest.mark.parametrize(
    "scale", [np.ones(SIZE), np.geomspace(3, 0.1, SIZE)], ids=["even", "scaled"]
)
def test_it_reaches_scipys_optimum_whatever_the_scaling(logistic, c1, c2, scale):
    weights, loss = scipy_minimum(logistic, c1, c2)
    found = run(logistic, scale, Settings(c1, c2, delta=1e-9))
    assert found.converged
    assert found.loss == pytest.approx(loss, rel=1e-6)
    assert_allclose(found.weights, weights, rtol=0, atol=2e-3)
    assert_array_equal(found.weights == 0, weights == 0)
    assert run(logistic, scale, Settings(c1, c2)).loss == pytest.approx(loss, rel=1e-4)


def test_it_needs_no_more_iterations_than_scipy(logistic):
    def penalised(w):
        loss, slope = logistic(w)
        return loss + 0.05 * w @ w, slope + 0.1 * w

    options = {"maxcor": 6, "maxiter": 60, "ftol": 0}
    peer = optimize.minimize(
        penalised, np.zeros(SIZE), jac=True, method="L-BFGS-B", options=options
    )
    assert run(logistic, np.ones(SIZE), Settings(0, 0.05, max_iterations=75)).loss <= peer.fun


def test_the_elastic_net_of_a_large_bowl_is_soft_thresholding_on_any_threads():
    random = np.random.default_rng(1)
    centre, steepness = random.normal(size=300_001), random.uniform(1, 4, 300_001)

    def bowl(w):
        return (steepness * (w - centre) ** 2).sum() / 2, steepness * (w - centre)

    settings, scale = Settings(c1=1, c2=0.25, period=0), np.ones(len(centre))
    found = run(bowl, scale, settings)
    shrunk = np.sign(centre) * np.maximum(steepness * abs(centre) - 1, 0) / (steepness + 0.5)
    assert_allclose(found.weights, shrunk, rtol=0, atol=2e-3)
    assert_array_equal(run(bowl, scale, settings, threads=3).weights, found.weights)


def test_it_follows_a_curved_valley():
    def rosenbrock(w):
        return optimize.rosen(w), optimize.rosen_der(w)

    assert_allclose(run(rosenbrock, np.ones(6), Settings(0, 0)).weights, 1, rtol=0, atol=1e-3)


def test_it_reports_each_iteration_and_stops_at_the_limit(logistic):
    reports, settings = [], Settings(0.1, 0.1, max_iterations=5)
    found = run(logistic, np.ones(SIZE), settings, report=lambda *report: reports.append(report))
    iterations, losses = zip(*reports, strict=True)
    assert iterations == (1, 2, 3, 4, 5)
    assert (np.diff(losses) < 0).all()
    assert (found.iterations, found.loss, found.converged) == (5, losses[-1], False)


def test_a_start_at_the_optimum_needs_no_iteration(logistic):
    settings = Settings(0, 1, delta=1e-9)
    best = run(logistic, np.ones(SIZE), settings)
    again = run(logistic, np.ones(SIZE), replace(settings, epsilon=1e-2), start=best.weights)
    assert (again.iterations, again.loss) == (0, best.loss)


def test_a_heavy_l1_penalty_leaves_every_weight_at_zero(logistic):
    found = run(logistic, np.ones(SIZE), Settings(1e6, 0))
    assert found.converged
    assert not found.weights.any()
