"""A model of each released format opens and tags as it did. Never remake the files in saved/."""

from dataclasses import replace
from pathlib import Path

import pytest

import picrf
from picrf._features import evidence
from picrf._model.container import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
VERSIONS = range(1, FORMAT_VERSION + 1)
MODELS = [
    *(f"format-{n}" for n in VERSIONS),  # With a dictionary, negation and the first evidence.
    *(f"evidence-{n}" for n in range(2, evidence.VERSION + 1)),  # Noisy labels make facts matter.
]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_tags_as_it_did(name):
    model = picrf.load(SAVED / f"{name}.picrf")
    for note in picrf.read(SAVED / f"{name}.jsonl"):
        assert model.tag(note.text) == [
            replace(entity, confidence=pytest.approx(entity.confidence, abs=1e-4))
            for entity in note.entities
        ]


@pytest.mark.parametrize("version", VERSIONS)
def test_an_estimator(version):
    pytest.importorskip("sklearn")
    crf = picrf.CRF(model_filename=SAVED / f"format-{version}.crf")
    marginals = crf.predict_marginals_single([{"word": w} for w in ("no", "fever", "today")])
    assert marginals[1] == pytest.approx({"O": 0.0975, "B-s": 0.7223, "B-m": 0.1802}, abs=1e-4)
