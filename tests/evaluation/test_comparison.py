import json
from dataclasses import replace

import pytest
from planted import planted_notes

import picrf
from picrf import Document, Entity, PicrfError

NOTES = planted_notes(120)
QUICK = {"model_type": "precursor", "features": "set1", "folds": 3}


@pytest.fixture(scope="module")
def table():
    return picrf.compare(NOTES, folds=3)


def test_the_default_is_the_papers_table(table):
    assert [(cell.features, cell.model_type) for cell in table.cells] == [
        (features, kind)
        for features in ("set1", "set2")
        for kind in ("first-order", "second-order", "precursor")
    ]
    paper = {"scheme": "iob2", "context": "sentence", "c1": 0, "c2": 0.05}
    paper |= dict.fromkeys(["cues", "backoff", "evidence", "calibrate"], False)
    assert paper.items() <= table.settings.items()
    assert [table.cells[0].states, table.cells[2].states] == [2 * 4 + 1, 3 * 4 + 1]
    assert all(cell.converged and cell.seconds_per_iteration > 0 for cell in table.cells)
    assert (table.corpus.documents, table.corpus.entities, table.split_by) == (120, 240, "document")
    assert "lesion" not in json.dumps(table.to_dict(), allow_nan=False) + repr(table)


def test_a_distant_cue_helps_the_precursor_model_alone(table):
    first, _, precursor = table.cells[:3]
    gain = precursor.differences["first-order"]
    assert gain.value == pytest.approx(precursor.f1 - first.f1)
    assert gain.interval[0] > 0.2
    assert first.differences == {}
    rows = {row.distance: row for row in precursor.recall_by_distance}
    assert {name: row.gold for name, row in rows.items()} == {"6-10": 120, "none before": 120}
    assert rows["6-10"].difference.value > 0.5
    assert rows["none before"].difference.within_noise
    assert sum(row.correct for row in rows.values()) == precursor.correct


def test_each_fold_is_tagged_by_a_model_of_the_other_folds_alone(table):
    cell = table.cells[3]
    for fold in (1, 2, 3):
        held_out = [n for n, own in enumerate(table.fold_of) if own == fold]
        training = [note for n, note in enumerate(NOTES) if n not in held_out]
        model = picrf.train(training, model_type="first-order", features="set2", **table.settings)
        assert [model.tag(NOTES[n]) for n in held_out] == [cell.predictions[n] for n in held_out]
    assert picrf.score(NOTES, cell.predictions).intervals == cell.intervals


def test_a_learning_curve_rises_to_the_cells_own_score(table):
    (cell,) = picrf.compare(NOTES, learning_curve=True, **QUICK).cells
    first, *_, last = curve = cell.learning_curve
    assert [step.documents for step in curve] == [10, 20, 40, 80]
    assert (last.f1, last.intervals) == (cell.f1, cell.intervals)
    assert first.intervals["f1"][1] < last.intervals["f1"][0]
    assert first.difference is None
    assert sum(step.difference.value for step in curve[1:]) == pytest.approx(last.f1 - first.f1)
    assert table.cells[0].learning_curve is None


def test_a_share_too_small_to_train_on_is_left_out_of_the_curve(caplog):
    (cell,) = picrf.compare(NOTES[:9], learning_curve=True, **QUICK).cells
    assert [step.documents for step in cell.learning_curve] == [1, 3, 6]
    assert "leaves out 1/8 of the notes" in caplog.text


def test_threads_change_nothing():
    one, many = (picrf.compare(NOTES, threads=n, **QUICK).cells[0] for n in (1, 7))
    assert replace(one, seconds_per_iteration=0) == replace(many, seconds_per_iteration=0)


def test_like_train_builds_what_train_would():
    result = picrf.compare(NOTES[:80], test=NOTES[80:], like_train=True)
    (cell,) = result.cells
    assert cell.predictions == list(picrf.train(NOTES[:80]).tag_many(NOTES[80:]))
    assert (result.folds, result.corpus.documents, result.test_corpus.documents) == (None, 80, 40)


def test_unshared_weights_are_compared_with_shared_ones_too():
    kinds = "precursor-unshared, precursor, first-order"
    cells = picrf.compare(NOTES, **QUICK | {"model_type": kinds}).cells
    assert [list(cell.differences) for cell in cells] == [
        [],
        ["first-order", "precursor"],
        ["first-order"],
    ]
    assert cells[1].weights > cells[2].weights


def test_a_type_absent_from_a_fold_counts_as_missed_there(caplog):
    rare = Document("rare", "biopsy done", [Entity(0, 6, "rare")])
    result = picrf.compare([*NOTES, rare], types=["rare", "symptom"], **QUICK)
    assert f"Fold {result.fold_of[-1]} has no rare to train on" in caplog.text
    assert result.cells[0].gold == 1 + result.corpus.types["symptom"]
    assert not [each for each in result.cells[0].predictions[-1] if each.label == "rare"]


def test_groups_are_resampled_whole():
    notes = [replace(note, meta={"patient": n % 4}) for n, note in enumerate(NOTES)]
    assert picrf.compare(notes, group_by="patient", **QUICK).cells[0].intervals is None


def test_the_account_of_the_corpus_is_given_once(caplog):
    caplog.set_level("INFO", "picrf")
    picrf.compare(NOTES, **QUICK)
    assert caplog.text.count("Training on") == 1
    picrf.train(NOTES, features="set1")
    assert caplog.text.count("Training on") == 2


def test_a_test_text_that_is_also_trained_on_gets_a_warning(caplog):
    picrf.compare(NOTES[:60], test=NOTES[58:70], model_type="precursor", features="set1")
    assert "also in training, which flatters the scores: 2 of 12" in caplog.text


@pytest.mark.parametrize(
    ("notes", "options", "message"),
    [
        (NOTES[:3], {}, "10 folds need 10 documents"),
        (NOTES, {"folds": 3, "test": NOTES}, "not both"),
        (NOTES, {"model_type": "third-order"}, "--model-type must be one of"),
        (NOTES, {"features": []}, "--features must be"),
        (NOTES, {"types": "rash"}, "--types names rash"),
        (NOTES, {"c3": 1}, "no option 'c3'"),
        (NOTES, {"seed": "x"}, "--seed"),
        (NOTES, {"features": "columns", "folds": 2}, "column"),
        ([NOTES[0], Document("b", "nothing")], {"folds": 2}, "no entities to train on"),
    ],
)
def test_bad_experiments_are_refused(notes, options, message):
    with pytest.raises(PicrfError, match=message):
        picrf.compare(notes, **options)
