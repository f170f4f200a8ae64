"""Scores of qualifiers, codes and relations, on examples worked by hand."""

from dataclasses import replace

import pytest

import picrf
from picrf import Document, Entity, Relation

TEXT = "aspirin 5 mg and lasix 2 mg for pain"
ASPIRIN, LASIX = Entity(0, 7, "drug"), Entity(17, 22, "drug")
FIVE, TWO, PAIN = Entity(8, 12, "dose"), Entity(23, 27, "dose"), Entity(32, 36, "sign")


def scored(gold, found, **options):
    return picrf.score([Document("a", TEXT, gold)], [found], **options)


def counts(scores):
    return scores.correct, scores.predicted, scores.gold


def linked(source, *targets, label="OF"):
    return replace(source, relations=tuple(Relation(label, target) for target in targets))


def test_each_of_several_codes_counts_and_types_without_gold_codes_do_not():
    gold = [replace(ASPIRIN, code="A|B"), replace(LASIX, code="L"), replace(PAIN, code="P"), FIVE]
    found = [
        replace(ASPIRIN, code="B"),
        Entity(17, 27, "drug", code="L"),
        replace(PAIN, code="Q"),
        replace(FIVE, code="X"),
    ]
    codes = scored(gold, found).codes
    assert (counts(codes.end_to_end), counts(codes.gold_spans)) == ((1, 3, 4), (1, 2, 3))
    assert {name: counts(each.end_to_end) for name, each in codes.types.items()} == {
        "drug": (1, 2, 3),
        "sign": (0, 1, 1),
    }


def test_a_relation_needs_its_type_its_direction_and_both_entities():
    gold = [ASPIRIN, linked(FIVE, ASPIRIN), LASIX, linked(TWO, LASIX), linked(PAIN, LASIX)]
    wide = Entity(32, 35, "sign")
    found = [ASPIRIN, linked(FIVE, ASPIRIN), linked(LASIX, TWO), TWO, linked(wide, LASIX)]
    relations = scored(gold, found).relations
    assert (counts(relations.end_to_end), counts(relations.gold_spans)) == ((1, 3, 3), (1, 2, 2))
    other = [ASPIRIN, linked(FIVE, ASPIRIN, label="NEAR")]
    assert counts(scored(gold, other).relations.types["NEAR"].end_to_end) == (0, 1, 0)


def test_a_relation_goes_when_its_target_is_left_out():
    gold = [ASPIRIN, linked(FIVE, ASPIRIN, PAIN), LASIX, linked(TWO, LASIX), PAIN]
    found = [replace(each, confidence=0.2 if each == LASIX else 0.9) for each in gold]
    result = scored(gold, found, types="drug,dose", threshold=0.5)
    assert counts(result.relations.end_to_end) == (1, 1, 2)


def test_a_target_is_trimmed_as_its_entity_is():
    padded = Entity(16, 23, "drug")
    result = scored([padded, linked(TWO, padded)], [LASIX, linked(TWO, LASIX)])
    assert result.relations.end_to_end.f1 == 1


def test_what_either_side_lacks_is_not_scored():
    rich = [replace(ASPIRIN, code="A"), linked(FIVE, ASPIRIN)]
    for sides in ([rich, [ASPIRIN, FIVE]], [[ASPIRIN, FIVE], rich]):
        result = scored(*sides).to_dict()
        assert (result["codes"], result["relations"]) == (None, None)


@pytest.mark.parametrize(
    ("name", "yes", "no"), [("negated", "true", "false"), ("Negated", "Yes", "No")]
)
def test_a_qualifier_is_scored_only_where_gold_has_it(name, yes, no):
    gold = [replace(ASPIRIN, attributes={name: yes}), replace(PAIN, attributes={name: no})]
    found = [replace(each, attributes={"negated": "true", "family": "true"}) for each in gold]
    ((qualifier, values),) = scored(gold, found).attributes.items()
    assert (qualifier, list(values)) == ("negated", ["true"])
    assert counts(values["true"].end_to_end) == (1, 2, 1)


def test_a_gold_value_that_is_neither_true_nor_false_gets_a_warning(caplog):
    scored(
        [replace(PAIN, attributes={"family": "mother"})],
        [replace(PAIN, attributes={"family": "true"})],
    )
    assert "family that are neither true nor false, and count as false: 1." in caplog.text
    assert "mother" not in caplog.text
