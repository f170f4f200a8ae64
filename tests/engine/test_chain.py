"""Inference on short sequences, against an enumeration of their tag sequences."""

from itertools import pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest
from engine import oracle
from engine.twins import MODELS, TYPES, Twins, every_span
from numpy.testing import assert_allclose

from picrf._crf.chain import longest_first
from picrf._crf.nbest import best_paths
from picrf._runtime.simd import table

LENGTHS = [3, 1, 5, 2, 4] * 4  # More than one batch of lanes, and in no order.


@pytest.fixture(
    scope="module", params=list(product(MODELS, [2, 15, 100])), ids=lambda p: f"{p[0]} ±{p[1]}"
)
def case(request):
    model, size = request.param
    twins = Twins(*model, np.random.default_rng(size), size)
    sequences = twins.emissions(LENGTHS)
    emissions, bounds = twins.batch(sequences)
    posterior, log_z = twins.chain.posterior(emissions, bounds)
    truths = [oracle.Enumeration(twins.crf, sequence) for sequence in sequences]
    return SimpleNamespace(**locals())


def test_log_z(case):
    assert_allclose(case.log_z, [truth.log_z for truth in case.truths], rtol=1e-5, atol=1e-6)


def test_marginals(case):
    for marginals, truth in zip(case.twins.marginals(case.posterior), case.truths, strict=True):
        assert_allclose(marginals, truth.marginals, rtol=0, atol=1e-5)


def test_expected_counts_of_edges(case):
    _, starts, lengths = longest_first(case.bounds)
    workspace = table(len(case.emissions), case.twins.graph.columns)
    _, counts = case.twins.chain.expectations(case.emissions, starts, lengths, workspace)
    expected = [sum(truth.edge_counts[edge] for truth in case.truths) for edge in case.twins.edges]
    assert_allclose(counts, expected, rtol=0, atol=1e-4)


def test_best_path(case):
    tags = case.twins.spelled(case.twins.chain.best_tags(case.emissions, case.bounds))
    paths = [tags[first:stop] for first, stop in pairwise(case.bounds)]
    assert paths == [truth.ranking[0][0] for truth in case.truths]


def test_confidence_of_every_span(case):
    for n, truth in enumerate(case.truths):
        spans = every_span(LENGTHS[n])
        confidences = case.twins.confidences(case.posterior, n, spans)
        assert_allclose(confidences, [truth.spans[span] for span in spans], rtol=0, atol=1e-5)


@pytest.mark.parametrize("threshold", [0.001, 0.05, 0.5])
def test_candidates_are_the_likely_spans_each_once_and_in_order(case, threshold):
    twins = case.twins
    spans, found = twins.chain.likely_spans(
        case.emissions, case.bounds, twins.scheme.spelling, threshold
    )
    truth = {
        (start + first, start + last, TYPES.index(kind)): probability
        for start, truth in zip(case.bounds, case.truths, strict=False)
        for (first, last, kind), probability in truth.spans.items()
    }
    spans = list(map(tuple, spans.tolist()))
    assert {span for span in truth if truth[span] > threshold + 1e-5} <= set(spans)
    assert spans == sorted(set(spans), key=lambda span: (span[0], span[2], span[1]))
    assert_allclose(found, [truth[span] for span in spans], rtol=0, atol=1e-5)
    assert (found >= threshold).all()


@pytest.mark.parametrize("n", [1, 7, 1000])
def test_n_best_paths(case, n):
    for (first, stop), truth in zip(pairwise(case.bounds[:6]), case.truths, strict=False):
        paths, totals = best_paths(case.twins.chain, case.emissions[first:stop], n)
        assert_allclose(totals, [total for _, total in truth.ranking[:n]], rtol=0, atol=1e-5)
        ranking = dict(truth.ranking)
        spelled = [case.twins.spelled(path) for path in paths]
        assert_allclose(totals, [ranking[tags] for tags in spelled], rtol=0, atol=1e-5)
        assert len(set(spelled)) == len(spelled)


def test_the_two_oracles_agree(case):
    for emissions, truth in zip(case.sequences[:5], case.truths, strict=False):
        recursion, spans = oracle.Recursion(case.twins.crf, emissions), every_span(len(emissions))
        assert recursion.log_z == pytest.approx(truth.log_z, abs=1e-9)
        assert recursion.best_score == pytest.approx(truth.ranking[0][1], abs=1e-9)
        assert_allclose(recursion.marginals, truth.marginals, rtol=0, atol=1e-9)
        for span in spans:
            assert recursion.span(*span) == pytest.approx(truth.spans[span], abs=1e-9)
        for edge, count in list(truth.edge_counts.items()):
            assert recursion.edge_count(*edge) == pytest.approx(count, abs=1e-9)
