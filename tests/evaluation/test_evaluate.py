from dataclasses import replace

import pytest
from planted import planted_notes

import picrf
from picrf import Entity, PicrfError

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


def test_what_is_no_model_is_refused():
    with pytest.raises(PicrfError, match=r"picrf\.load"):
        picrf.evaluate("ner.picrf", UNSEEN)
