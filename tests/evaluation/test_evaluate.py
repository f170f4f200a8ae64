from dataclasses import replace

import pytest
from planted import planted_notes
from running import run

import picrf
from picrf import Document, Entity, PicrfError, Relation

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


def counts(scores):
    return scores.correct, scores.predicted, scores.gold


@pytest.fixture(scope="module")
def lists_alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    (folder / "always.csv").write_text("term,label\nfever,sign\ncough,sign\n")
    (folder / "codes.csv").write_text("term,code\nfever,R50\ncough,R05\nrash,R21\n")
    return picrf.assemble(always=folder / "always.csv", codes=folder / "codes.csv")


def test_lists_alone_are_scored_and_gold_codes_are_not_handed_to_the_model(lists_alone, caplog):
    codes = {(0, 5): "R50", (7, 12): "other", (14, 18): "R21", (20, 26): "R60"}
    gold = [Entity(*span, "sign", code=code) for span, code in codes.items()]
    result = picrf.evaluate(lists_alone, [Document("a", "fever, cough, rash, oedema", gold)])
    assert not caplog.text
    assert counts(result) == (2, 2, 4)
    assert (counts(result.codes.gold_spans), counts(result.codes.end_to_end)) == (
        (2, 3, 4),
        (1, 2, 4),
    )


def test_a_qualifier_is_scored_wherever_gold_has_it(lists_alone):
    text = "No fever. No rash. Cough. Mother has cough."
    truths = {(3, 8): "true", (13, 17): "true", (19, 24): "yes", (37, 42): "false"}
    gold = [Entity(*span, "sign", attributes={"Negated": truth}) for span, truth in truths.items()]
    scores = picrf.evaluate(lists_alone, [Document("a", text, gold)]).attributes
    assert list(scores) == ["negated"]
    both = scores["negated"]["true"]
    assert (counts(both.gold_spans), counts(both.end_to_end)) == ((2, 2, 3), (1, 1, 3))


def test_lists_alone_get_no_advice_on_thresholds(lists_alone, tmp_path):
    lists_alone.save(model := tmp_path / "lists.picrf")
    picrf.write([Document("a", "fever", [Entity(0, 5, "sign")])], gold := tmp_path / "gold.jsonl")
    printed = run("evaluate", model, gold, "--report", tmp_path / "report.html").out
    assert b"F1 100.00" in printed
    assert b"Threshold" not in printed


def test_what_is_no_model_is_refused():
    with pytest.raises(PicrfError, match=r"picrf\.load"):
        picrf.evaluate("ner.picrf", UNSEEN)
