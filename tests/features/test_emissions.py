"""Tagging looks features up by key and caches their sums. Training multiplies matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from picrf._crf.graph import build_graph
from picrf._crf.tags import Scheme
from picrf._crf.weights import FeatureWeights, Weights
from picrf._demo import training_notes, unseen_notes
from picrf._features import emissions
from picrf._features.collecting import collect
from picrf._features.emissions import Emitter
from picrf._features.extraction import Extractor
from picrf._features.sources import SOURCES
from picrf._features.templates import feature_set
from picrf._text import tokenize

SCHEME = Scheme("bioes", tuple("abcde"))
GRAPH = build_graph("first-order", SCHEME.tags, SCHEME.allows)
COLUMNS = GRAPH.columns
TEMPLATES = {
    name: feature_set(name, spacing=True, columns=0, dictionaries=0)
    for name in ("set1", "set2", "clinical")
} | {
    "every source": [
        *(f"{source}.{view}" for source in SOURCES for view in ("lower[-1]", "gram2[3]")),
        "word.suffix1[0]&gaps.exact[1]&token.shape[-2]",
    ],
    "five terms": ["&".join(f"token.shape[{offset}]" for offset in (-9, -1, 0, 1, 9))],
    "pairs alone": ["token.lower[-1]&token.lower[0]"],
}


def random_model(templates):
    """An emitter, and its weights by key."""
    extractor, random = Extractor(templates), np.random.default_rng(0)
    keys = collect(extractor, tokenize(training_notes()[:20])).keys
    shape = len(keys), COLUMNS
    weights = (random.normal(size=shape) * (random.random(shape) < 0.2)).astype(np.float32)
    stored = sparse.csr_array(weights)
    features = FeatureWeights(stored.indptr, stored.indices, stored.data)
    emitter = Emitter(extractor, keys, Weights(GRAPH, features, np.zeros(len(GRAPH.source))))
    return emitter, dict(zip(keys.tolist(), weights, strict=True))


@pytest.mark.parametrize("name", TEMPLATES)
def test_tagging_gives_the_emissions_that_training_does(name):
    emitter, by_key = random_model(TEMPLATES[name])
    for notes in (training_notes()[10:30], unseen_notes(), ["", "a" * 500, "😀"], training_notes()):
        tokens = tokenize(notes)
        found = collect(emitter.extractor, tokens)
        keys = found.keys.tolist()
        weights = np.array([by_key.get(key, np.zeros(COLUMNS)) for key in keys])
        expected = (found.direct + found.uses @ found.bundles) @ weights
        assert_allclose(emitter.emissions(tokens)[:, :COLUMNS], expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("limit", [("_CACHE_BYTES", 50_000), ("_SPARE_ROWS", 1)])
def test_neither_the_batch_nor_a_full_or_growing_cache_changes_a_sum(name, limit, monkeypatch):
    notes = ["a", *unseen_notes(), "", "Dx: fever", "no heading", *training_notes()[:30]]
    together = random_model(TEMPLATES[name])[0].emissions(tokenize(notes))
    monkeypatch.setattr(emissions, *limit)
    emitter, _ = random_model(TEMPLATES[name])
    assert_array_equal(np.concatenate([emitter.emissions(tokenize([n])) for n in notes]), together)


@pytest.mark.parametrize("context", ["sentence", "document"])
@pytest.mark.parametrize("name", TEMPLATES)
def test_any_run_of_rows_is_as_in_the_whole(name, context):
    emitter, tokens = random_model(TEMPLATES[name])[0], tokenize(training_notes()[:3], context)
    whole, lazy = emitter.emissions(tokens), emissions.LazyEmissions(emitter, tokens)
    for start in range(0, len(tokens), 7):
        for length in (0, 1, 30):
            rows = slice(start, min(start + length, len(tokens)))
            assert_array_equal(lazy[rows], whole[rows])
