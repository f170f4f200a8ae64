from dataclasses import replace

import pytest
from planted import planted_notes

import picrf
from picrf import Entity, PicrfError, Relation

TRAINING, UNSEEN = planted_notes(100), planted_notes(40, seed=1)


@pytest.fixture(scope="module")
def guesser():
    """A first-order model can only guess each target's type."""
    return picrf.train(TRAINING, model_type="first-order", features="set1")


@pytest.mark.parametrize("threshold", [None, 0.8])
def test_evaluate_scores_what_tag_finds(guesser, threshold, caplog):
    result = picrf.evaluate(guesser, UNSEEN, threshold=threshold)
    assert not caplog.text
    tagged = list(guesser.tag_many(UNSEEN))
    assert result.to_dict() == picrf.score(UNSEEN, tagged, threshold=threshold).to_dict()
    assert 0.4 < result.recall < 0.8
    assert (result.precision > 0.9) == bool(threshold)


def test_the_training_corpus_gets_a_warning(guesser, caplog):
    picrf.evaluate(guesser, TRAINING)
    assert "own training corpus" in caplog.text


def test_the_models_types_are_remembered_and_unlearned_types_count_otherwise(guesser, caplog):
    narrow = picrf.train(TRAINING, features="set1", types=["drug"])
    assert list(picrf.evaluate(narrow, UNSEEN).types) == ["drug"]
    assert list(picrf.evaluate(guesser, UNSEEN, types=["test"]).types) == ["test"]
    wider = [replace(note, entities=[*note.entities, Entity(0, 2, "new")]) for note in UNSEEN]
    assert picrf.evaluate(guesser, wider).gold == 3 * len(UNSEEN)
    assert "has not learned 1 of the gold types (new)" in caplog.text


def linked(note):
    cue, target = note.entities
    return replace(note, entities=[cue, replace(target, relations=(Relation("AFTER", cue),))])


def test_relations_are_scored_on_gold_spans_and_end_to_end():
    options = {"model_type": "first-order", "features": "set1", "relations": "AFTER"}
    model, gold = picrf.train(map(linked, TRAINING), **options), list(map(linked, UNSEEN))
    relations = picrf.evaluate(model, gold).relations
    assert relations.gold_spans.f1 == 1 > relations.end_to_end.f1
    assert relations.end_to_end == picrf.score(gold, model.tag_many(gold)).relations.end_to_end
    pairs = sum(note.entities[0].label == "drug" for note in gold)
    assert picrf.evaluate(model, gold, types="drug,symptom").relations.gold_spans.gold == pairs


def test_what_is_no_model_is_refused():
    with pytest.raises(PicrfError, match=r"picrf\.load"):
        picrf.evaluate("ner.picrf", UNSEEN)
