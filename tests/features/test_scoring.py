"""Tagging looks attributes up by key and caches their sums. Training multiplies matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from picrf._demo import training_notes, unseen_notes
from picrf._features import emissions as scoring
from picrf._features.collecting import collect
from picrf._features.emissions import Scorer
from picrf._features.extraction import Extractor
from picrf._features.lookup import FeatureWeights
from picrf._features.sources import SOURCES
from picrf._features.templates import feature_set
from picrf._text import tokenize
from picrf._text.phrases import token_keys

COLUMNS = 21
TEMPLATES = {
    name: feature_set(name, spacing=True, columns=0, dictionaries=0)
    for name in ("set1", "set2", "clinical")
} | {
    "every source": [
        *(f"{source}.{view}" for source in SOURCES for view in ("lower[-1]", "gram2[3]")),
        "word.suffix1[0]&gaps.exact[1]&token.shape[-2]",
    ],
    "pairs alone": ["token.lower[-1]&token.lower[0]"],
}


def random_model(templates):
    """A scorer, and its weights by key."""
    extractor, random = Extractor(templates), np.random.default_rng(0)
    keys = collect(extractor, tokenize(training_notes()[:20])).names.keys(extractor.seeds)
    shape = len(keys), COLUMNS
    weights = (random.normal(size=shape) * (random.random(shape) < 0.2)).astype(np.float32)
    stored = sparse.csr_array(weights)
    attributes = FeatureWeights(keys, stored.indptr, stored.indices, stored.data)
    return Scorer(extractor, attributes, COLUMNS), dict(zip(keys.tolist(), weights, strict=True))


@pytest.mark.parametrize("name", TEMPLATES)
def test_tagging_scores_tokens_as_training_does(name):
    scorer, by_key = random_model(TEMPLATES[name])
    for notes in (training_notes()[10:30], unseen_notes(), ["", "a" * 500, "😀"], training_notes()):
        tokens = tokenize(notes)
        found = collect(scorer.extractor, tokens)
        keys = found.names.keys(scorer.extractor.seeds).tolist()
        weights = np.array([by_key.get(key, np.zeros(COLUMNS)) for key in keys])
        expected = (found.direct + found.uses @ found.bundles) @ weights
        assert_allclose(scorer.read(tokens)[0][:, :COLUMNS], expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("limit", [("_CACHE_BYTES", 50_000), ("_SPARE_ROWS", 1)])
def test_neither_the_batch_nor_a_full_or_growing_cache_changes_a_score(name, limit, monkeypatch):
    notes = ["a", *unseen_notes(), "", "Dx: fever", "no heading", *training_notes()[:30]]
    together = random_model(TEMPLATES[name])[0].read(tokenize(notes))[0]
    monkeypatch.setattr(scoring, *limit)
    scorer, _ = random_model(TEMPLATES[name])
    assert_array_equal(np.concatenate([scorer.read(tokenize([n]))[0] for n in notes]), together)


@pytest.mark.parametrize("name", TEMPLATES)
def test_scoring_gives_the_keys_that_training_finds_phrases_by(name):
    tokens = tokenize([*unseen_notes(), "İstanbul ＣＴ ΣΟΣ"])
    assert_array_equal(random_model(TEMPLATES[name])[0].read(tokens)[1], token_keys(tokens))
