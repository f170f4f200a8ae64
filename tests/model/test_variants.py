"""Training notes as someone else might have typed them."""

import pytest
from model.corpus import feature_names, note

import picrf
from picrf._model.file import new_record
from picrf._options import Options
from picrf._stages.tagger import variants
from picrf._stages.tagger.corpus import Corpus
from picrf._stages.training import Training

NOTE = note("Straße: [a 심한 복통] 으로 [b CT] 시행, [c chest pain]")


@pytest.mark.parametrize(
    ("form", "entities"),
    [
        (variants.in_capitals, ["심한 복통", "CT", "CHEST PAIN"]),
        (variants.in_lower_case, ["심한 복통", "ct", "chest pain"]),
        (variants.without_spaces, ["심한복통", "CT", "chest pain"]),
    ],
)
def test_a_variants_entities_are_its_notes(form, entities):
    assert [entity.text for entity in form(NOTE).entities] == entities


def test_a_variant_is_in_its_notes_fold_and_counts_as_that_note(notes):
    options = Options()
    types = tuple(sorted({entity.label for each in notes for entity in each.entities}))
    corpus = Corpus.of(Training(notes, types, options, options, 1, record=new_record()))
    firsts, (_, origins) = corpus.tokens.note_bounds[:-1], variants.variants_of(notes)
    assert len(origins) >= len(notes)
    for by_token in corpus.fold_of, corpus.min_documents.document_of:
        assert by_token[firsts[len(notes) :]].tolist() == by_token[firsts[origins]].tolist()
    assert sum(corpus.counts.values()) == sum(len(each.entities) for each in notes)


def test_variants_put_no_text_of_their_own_into_the_model():
    names = feature_names(picrf.train([note("홍길동 님은 [a 복통] 호소")], threads=1))
    assert "word.lower[0]=복통" in names
    assert not [name for name in names if "님은복통" in name]


@pytest.mark.parametrize(
    "form", [variants.in_capitals, variants.in_lower_case, variants.without_spaces]
)
def test_a_model_reads_notes_in_any_case_and_spacing(notes, form):
    model, unseen = picrf.train(notes[12:], threads=1), notes[:12]
    clean = picrf.evaluate(model, unseen).f1
    assert picrf.evaluate(model, list(map(form, unseen))).f1 > clean - 0.05
