import json
import random
from dataclasses import replace

import pytest
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

import picrf
from picrf import Document, Entity, PicrfError

TEXT = "chest pain, fever and cough; aspirin given"


def note(*entities, id="a", text=TEXT):
    return Document(
        id, text, [each if isinstance(each, Entity) else Entity(*each) for each in entities]
    )


def spelled(tags):
    """The entities of strict IOB2 tags over words of one letter."""
    entities = []
    for place, tag in enumerate(tags):
        if tag.startswith("B-"):
            last = place
            while tags[last + 1 : last + 2] == [f"I-{tag[2:]}"]:
                last += 1
            entities.append(Entity(2 * place, 2 * last + 1, tag[2:]))
    return entities


@pytest.mark.parametrize("seed", range(20))
def test_scores_equal_those_of_strict_seqeval(seed):
    chance = random.Random(seed)
    tags = ["O", "O", *(f"{letter}-{kind}" for letter in "BI" for kind in ("X", "Y", "XY"))]
    gold = [chance.choices(tags, k=chance.randint(1, 15)) for _ in range(25)]
    found = [[chance.choice(tags) if chance.random() < 0.3 else t for t in row] for row in gold]
    notes = [note(*spelled(row), id=n, text="w " * len(row)) for n, row in enumerate(gold)]

    result = picrf.score(notes, [spelled(row) for row in found])

    oracle = classification_report(gold, found, mode="strict", scheme=IOB2, output_dict=True)
    for name, ours in {"micro avg": result, "macro avg": result.macro, **result.types}.items():
        expected = [oracle[name][key] for key in ("precision", "recall", "f1-score")]
        assert [ours.precision, ours.recall, ours.f1] == pytest.approx(expected, abs=1e-12)


def test_errors_are_sorted_into_four_kinds():
    gold = note((0, 10, "S"), (12, 17, "S"), (22, 27, "S"), (29, 36, "M"))
    found = note((6, 10, "S"), (12, 17, "D"), (29, 36, "M"), (37, 42, "M"))

    result = picrf.score([gold], [found])

    assert [(each.kind, (each.gold or each.predicted).text) for each in result.mistakes] == [
        ("wrong_boundary", "chest pain"),
        ("wrong_type", "fever"),
        ("missed", "cough"),
        ("spurious", "given"),
    ]
    assert result.errors == {"missed": 1, "spurious": 1, "wrong_type": 1, "wrong_boundary": 1}
    assert (result.f1, result.overlap.f1, result.types["S"].overlap.recall) == (1 / 4, 2 / 4, 1 / 3)
    assert {(each.gold, each.predicted): each.count for each in result.confusion} == {
        ("S", "S"): 1,
        ("M", "M"): 1,
        ("S", "D"): 1,
        ("S", None): 1,
        (None, "M"): 1,
    }


def test_edge_whitespace_is_trimmed_duplicates_count_once_and_nested_gold_counts():
    gold = note((11, 18, "S"), (12, 17, "S"), (0, 10, "S"), (6, 10, "S"))
    result = picrf.score([gold], [note((12, 18, "S"), (12, 17, "S"), (0, 10, "S"))])
    assert (result.correct, result.predicted, result.gold) == (2, 2, 3)


def test_no_predictions_score_zero_and_the_json_holds_no_note_text(caplog):
    result = picrf.score([note((12, 17, "S"))], [[]])
    assert (result.precision, result.recall, result.f1, result.calibration) == (0, 0, 0, None)
    assert "fever" not in json.dumps(result.to_dict(), allow_nan=False) + repr(result)
    assert "--types" in caplog.text


def test_types_narrow_both_sides():
    gold, found = note((12, 17, "S"), (29, 36, "M")), note((12, 17, "S"), (0, 5, "M"))
    assert picrf.score([gold], [found], types=["S"]).f1 == 1
    with pytest.raises(PicrfError, match="names Z, which no entity has"):
        picrf.score([gold], [found], types="S,Z")


def test_calibration_error_and_thresholds_match_a_worked_example():
    gold = note((0, 5, "S"), (6, 10, "S"), (12, 17, "S"), (37, 42, "S"))
    found = [(0, 5, 1.0), (6, 10, 0.9), (22, 27, 0.92), (12, 17, 0.3), (29, 36, 0.35)]
    found = [Entity(start, end, "S", confidence=sure) for start, end, sure in found]

    calibration = picrf.score([gold], [found]).calibration

    assert [(each.low, each.predicted) for each in calibration.bins] == [(0.3, 2), (0.9, 3)]
    assert calibration.expected_error == pytest.approx((abs(0.65 - 1) + abs(2.82 - 2)) / 5)
    for cut in calibration.thresholds:
        alone = picrf.score([gold], [found], threshold=cut.threshold)
        assert (cut.correct, cut.predicted, cut.f1) == (alone.correct, alone.predicted, alone.f1)
    assert picrf.score([gold], [found], threshold=0.9).predicted == 3


def test_attributes_need_span_type_and_value():
    def negated(start, end):
        return Entity(start, end, "S", attributes={"POLARITY": "NEG"})

    gold = note(negated(0, 10), negated(12, 17), (22, 27, "S"))
    found = note(negated(6, 10), negated(12, 17), negated(22, 27))
    scores = picrf.score([gold], [found]).attributes["POLARITY"]["NEG"].end_to_end
    assert (scores.correct, scores.predicted, scores.gold) == (1, 3, 2)


def test_a_baseline_gives_the_paired_difference():
    gold = [note((12, 17, "S"), (22, 27, "S"), id=n) for n in range(30)]
    weaker = [replace(each, entities=each.entities[: 1 + each.id % 2]) for each in gold]
    gain = picrf.score(gold, gold, baseline=weaker).difference
    assert gain.value == pytest.approx(1 - 2 * 45 / (45 + 60))
    assert gain.within_noise is False


GOLD = [note((12, 17, "S"), id=1), note((0, 2, "S"), id=2, text="복통\r\n없음")]


def test_predictions_are_paired_by_id_in_any_order(caplog):
    assert picrf.score(GOLD, [replace(each, id=str(each.id)) for each in GOLD[::-1]]).f1 == 1
    assert not caplog.text


def test_predictions_with_other_ids_are_paired_by_text_with_a_warning(caplog):
    assert picrf.score(GOLD, [replace(each, id=3 - each.id) for each in GOLD]).f1 == 1
    assert "paired by text" in caplog.text


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (GOLD[:1], "no predictions for 1 of the gold documents, the first being 2"),
        ([*GOLD, note(id="new", text="x")], "Gold lacks 1 .* 'new'"),
        ([*GOLD, GOLD[0]], "each once"),
        (
            [GOLD[0], note(id=2, text="복통\n없음")],
            "document 2 differs .* offset 2, only in spaces",
        ),
        ([GOLD[0], note(id=2, text="복통\r\n있음")], r"document 2 differs .* offset 4\."),
        ([[]], "2 gold documents but 1 lists"),
        ("predictions.jsonl", "must be a list"),
        (None, "must be a list"),
        ([["O"], ["O"]], "picrf.Entity"),
    ],
)
def test_predictions_that_do_not_fit_gold_are_refused(predictions, message):
    with pytest.raises(PicrfError, match=message) as refusal:
        picrf.score(GOLD, predictions)
    assert "복통" not in str(refusal.value)


@pytest.mark.parametrize(
    ("gold", "options", "message"),
    [
        ([], {}, "no gold documents"),
        ("notes/", {}, "picrf.read"),
        ([note()], {}, "no entities"),
        (GOLD, {"threshold": 2}, "from 0 to 1"),
        (GOLD, {"threshold": 0.5}, "no confidence"),
    ],
)
def test_bad_gold_and_options_are_refused(gold, options, message):
    with pytest.raises(PicrfError, match=message):
        picrf.score(gold, gold, **options)
