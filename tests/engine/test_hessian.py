from itertools import pairwise

import numpy as np

import picrf
from picrf._crf import hessian
from picrf._demo import training_notes


def test_the_model_does_not_depend_on_how_detours_are_shared_out(monkeypatch, tmp_path):
    parts, differences, files = [], hessian._differences, []

    def counted(*arguments):
        parts[-1] += 1
        return differences(*arguments)

    monkeypatch.setattr(hessian, "_differences", counted)
    for tokens in (10**9, 500):
        parts.append(0)
        monkeypatch.setattr(hessian, "_TOKENS_AT_ONCE", tokens)
        picrf.train(training_notes(), calibrate=False, converge=True).save(tmp_path / "model")
        files.append((tmp_path / "model").read_bytes())
    assert 0 < parts[0] < parts[1]
    assert files[0] == files[1]


def test_a_detour_counts_its_weights_less_those_of_the_gold_path(monkeypatch):
    calls, detours = [], hessian._detours
    monkeypatch.setattr(hessian, "_detours", lambda *given: calls.append(given) or detours(*given))
    picrf.train(training_notes()[:8], calibrate=False, max_iterations=16)
    graph, design, layout, paths = calls[0]
    path, gold, boundary = paths[0], layout.gold_states, len(graph.states) - 1
    features = (design.direct + design.uses @ design.bundles).toarray()
    pairs, edges = layout.pairs.tocoo(), list(zip(graph.source, graph.target, strict=True))

    def counts(states):
        by_pair = features.T @ np.eye(graph.columns)[graph.column[states]]
        by_edge, total = np.zeros(len(edges)), np.zeros(layout.size)
        for first, stop in pairwise(design.bounds):
            for edge in pairwise([boundary, *states[first:stop], boundary]):
                by_edge[edges.index(edge)] += 1
        total[-pairs.nnz :] = by_pair[pairs.coords]
        total[layout.edge_place] = by_edge @ layout.edges
        return total

    runs = []
    for token in np.flatnonzero(path != gold):
        if token in design.bounds or path[token - 1] == gold[token - 1]:
            runs.append([])
        runs[-1].append(token)
    (found,) = detours(graph, design, layout, paths[:1])
    assert found.shape[0] == len(runs) > 3
    for row, run in zip(found.toarray(), runs, strict=True):
        states = gold.copy()
        states[run] = path[run]
        assert (row == counts(states) - counts(gold)).all()
