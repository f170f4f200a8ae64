import json
from dataclasses import replace

import numpy as np
import pytest
from planted import CUES, NEXT, planted_notes

import picrf
from picrf import Document, Entity
from picrf._evaluation.inspection import inspect, precursor_table
from picrf._features.emissions import Emitter
from picrf._model import pipeline_of
from picrf._reports.inspection import model_report
from picrf._reports.output import show

NOTES = planted_notes(100)
TEXT = "fever was noted again and then lesion"


def trained(notes=NOTES, **options):
    return picrf.train(notes, features="set1", threads=1, **options)


@pytest.mark.parametrize("scheme", ["io", "iob2", "bioes"])
@pytest.mark.parametrize("kind", ["precursor", "precursor-unshared"])
def test_the_precursor_table_recovers_a_planted_rule(scheme, kind):
    table = precursor_table(trained(scheme=scheme, model_type=kind))
    scores = np.array(table.scores)
    favourites = dict(zip(table.before, (table.after[n] for n in scores.argmax(1)), strict=True))
    assert NEXT.items() <= favourites.items()
    assert all(table.score(*pair) > 0.5 for pair in NEXT.items())
    assert np.abs([scores.mean(axis=0), scores.mean(axis=1)]).max() < 1e-12


def test_other_weights_for_the_same_probabilities_give_the_same_table():
    model = trained()
    pipeline = pipeline_of(model)
    tagger, weights = pipeline.stages[0], pipeline.stages[0].weights
    graph = weights.graph
    lift = np.random.default_rng(0).normal(size=len(graph.states)).astype(np.float32)
    shifted = replace(
        weights, transitions=weights.transitions + lift[graph.target] - lift[graph.source]
    )
    emitter = Emitter(tagger.emitter.extractor, tagger.emitter.keys, shifted)
    twin = picrf.Model(replace(pipeline, stages=(replace(tagger, emitter=emitter),)))

    ours, theirs = ([p for p, _ in each.readings(TEXT)] for each in (model, twin))
    assert theirs == pytest.approx(ours, rel=1e-3)
    assert np.allclose(precursor_table(twin).scores, precursor_table(model).scores, atol=1e-5)


def test_each_types_cue_is_among_its_strongest_features():
    features = inspect(trained(), top=5).features
    for kind, cue in CUES.items():
        weights = {each.feature: each.weight for each in features[kind]}
        assert weights[f"token.lower[0]={cue}"] > 0
        assert list(weights.values()) == sorted(weights.values(), reverse=True)
        assert len(weights) == 5


def test_the_json_gives_an_entitys_features_and_its_precursor():
    result = inspect(trained(), 3, TEXT)
    printed = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    cue, target = printed["entities"]
    assert (cue["text"], cue["precursor"], cue["precursor_score"]) == ("fever", None, None)
    assert {"start", "end", "label", "confidence"} < cue.keys()
    assert "token.lower[0]=fever" in [each["feature"] for each in cue["features"]]
    assert (target["label"], target["precursor"]) == ("test", "symptom")
    assert target["precursor_score"] == result.precursors.score("symptom", "test")
    assert printed["types"] == sorted(CUES)
    assert printed["precursors"].keys() == {"before", "after", "scores"}
    assert printed["features"]["test"][0].keys() == {"feature", "weight", "tag"}


@pytest.mark.parametrize("kind", ["first-order", "second-order"])
def test_other_models_have_no_precursor_table(kind, capsys):
    result = inspect(trained(model_type=kind), 3, "")
    assert (result.precursors, result.entities) == (None, [])
    show([model_report("model", result)])
    assert f"A {kind} model has no precursor table." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("types", "title"), [(1, "Previous \\ next"), (21, "Strongest precursors")]
)
def test_the_table_is_shown_for_one_type_and_for_many(types, title, capsys):
    notes = [Document(n, f"w{chr(97 + n)} is", [Entity(0, 2, f"T{n}")]) for n in range(types)]
    show([model_report("model", inspect(trained(notes, scheme="io"), 1))])
    assert title in capsys.readouterr().out
