import random

import pytest

from picrf._stages.concepts import modifiers
from picrf._stages.concepts.lexicon import built_in_lexicon
from picrf._stages.concepts.own_rows import check_rows
from picrf._stages.concepts.rows import DOUBT, built_in_rows, cells_of, items_of
from picrf._stages.type_names import FIVE_TYPES

LEXICON = built_in_lexicon()


def test_the_tables_pass_the_checks_of_a_users_file():
    rows = built_in_rows()
    check_rows(LEXICON, rows, lambda n: rows[n].concept)
    assert {row.type for row in rows} == set(FIVE_TYPES)
    for row in rows:
        assert {LEXICON.type_of(each) for each in items_of(row.broader)} <= {row.type}, row


def test_each_sure_name_leads_to_its_own_concept():
    wrong = [
        (name, row.concept)
        for row in built_in_rows()
        for name in row.names
        if DOUBT not in name and LEXICON.meaning_of(name, row.type).concept != row.concept
    ]
    assert wrong == []


def test_modifiers_name_only_concepts_and_types():
    named = {each for _, concepts, *_ in cells_of("modifiers.tsv") for each in items_of(concepts)}
    assert named - {"*", *FIVE_TYPES, *LEXICON.rows} == set()


def test_the_quick_look_at_a_texts_words_loses_no_reading(monkeypatch):
    choose, rows = random.Random(0), list(cells_of("modifiers.tsv"))
    words = [word for *_, before, after in rows for word in items_of(f"{before}|{after}")]
    words += ["pain", "Rash", "CT", "x", "OF", "in the", "5mg", "10 Units", "2%"] * 100
    parts = ([choose.choice(words) for _ in range(choose.randint(1, 3))] for _ in range(3000))
    texts = [choose.choice([" ", " ", "-", ", ", ". "]).join(some) for some in parts]
    screened = [list(modifiers.shorter_readings(text)) for text in texts]
    assert 100 < sum(map(modifiers.may_be_shortened, texts)) < len(texts) - 100
    monkeypatch.setattr(modifiers, "may_be_shortened", lambda text: True)
    assert screened == [list(modifiers.shorter_readings(text)) for text in texts]


@pytest.mark.parametrize(
    ("concept", "broader", "holds"),
    [
        ("type 2 diabetes", "diabetes", True),
        ("lung adenocarcinoma", "cancer", True),
        ("amlodipine/valsartan", "valsartan", True),
        ("amlodipine/valsartan", "calcium channel blocker", True),
        ("pulmonary hypertension", "hypertension", False),
        ("diabetes insipidus", "diabetes", False),
        ("diabetes", "type 2 diabetes", False),
    ],
)
def test_kinds(concept, broader, holds):
    assert (broader in LEXICON.broader(concept)) == holds
    assert (concept in LEXICON.narrower(broader)) == holds


def test_a_combination_with_no_row_is_of_each_ingredient():
    assert {"aspirin", "anticoagulant"} <= LEXICON.broader("aspirin/warfarin")


def test_what_a_user_may_mean_by_a_name():
    assert LEXICON.concepts_named("고혈압") == LEXICON.concepts_named("Hypertension")
    assert {"mitral stenosis", "multiple sclerosis"} <= set(LEXICON.concepts_named("MS"))
    assert LEXICON.concepts_named("metformn") == LEXICON.concepts_named("") == ()
    assert LEXICON.nearest_names("metformn")[0] == "metformin"
