"""`check --suspects`, on notes with one mistake of each kind."""

import json
from dataclasses import replace

import pytest
from planted import planted_notes
from running import run

import picrf
from picrf import Document, Entity
from picrf._checks.notes import Note
from picrf._checks.suspects import rank
from picrf._options import Options


def with_mistakes(notes):
    def changed(note, kind):
        cue, target = note.entities
        filler = note.text.index(" ", cue.end + 1)
        other = "drug" if cue.label != "drug" else "test"
        entities = {
            "missed": [cue],
            "wrong_type": [replace(cue, label=other), target],
            "wrong_boundary": [Entity(0, filler, cue.label), target],
            "spurious": [cue, Entity(cue.end + 1, filler, other), target],
        }
        return replace(note, id=kind, entities=entities[kind])

    return [*map(changed, notes, KINDS), *notes[len(KINDS) :]]


KINDS = ["missed", "wrong_type", "wrong_boundary", "spurious"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("suspects") / "notes.jsonl"
    picrf.write(with_mistakes(planted_notes(90)), path)
    return path


def test_each_kind_of_mistake_comes_first_and_no_text_is_shown(corpus):
    printed = run("check", corpus, "--suspects", "--json", "--threads", 1).out
    first = json.loads(printed)["suspects"][:4]
    assert {each["document"]: each["kind"] for each in first} == {kind: kind for kind in KINDS}
    assert b"lesion" not in printed


def test_quote_shows_a_suspect_in_its_context(corpus):
    lines = run("check", corpus, "--suspects", "--quote", "--threads", 1).out.decode().splitlines()
    (line,) = [line for line in lines if line.startswith("missed ")]
    word = picrf.read(corpus)[0].text.split()[-2]
    assert line.rstrip().endswith(f"{word} [lesion]")


def ranked(documents, predicted, types=None):
    notes = [Note(each, 0, each.id, types, False) for each in documents]
    return rank(notes, predicted, Options())


def sign(start, end, confidence=None):
    return Entity(start, end, "sign", confidence=confidence)


def test_a_phrase_that_is_annotated_elsewhere_outranks_a_surer_one_that_is_not():
    documents = [Document("a", "Fever"), Document("b", "rash")]
    documents += [Document(n, "fever, rash", [sign(0, 5)]) for n in range(5)]
    predicted = [[sign(0, 5, 0.7)], [sign(0, 4, 0.95)], *[[sign(0, 5, 0.9)]] * 5]
    rows = [(s.note.name, s.as_suggested, s.as_annotated) for s in ranked(documents, predicted)]
    assert rows == [("a", 5, 0), ("b", 0, 5)]


def test_a_note_that_follows_another_convention_ranks_lower():
    text = "aa bb cc dd"
    found = [sign(n, n + 2, 0.9) for n in range(0, 12, 3)]
    documents = [Document("sparse", text), Document("slip", text.replace("aa", "ee"), found[1:])]
    assert ranked(documents, [found, found])[0].note.name == "slip"


def test_words_that_have_a_type_outside_the_chosen_ones_are_not_missed():
    documents = [Document("a", "old fever", [Entity(0, 9, "history")])]
    assert ranked(documents, [[sign(4, 9, 0.99)]], types=["sign"]) == []


def test_too_few_notes_are_refused(tmp_path):
    picrf.write(planted_notes(3), tmp_path / "few.jsonl")
    result = run("check", tmp_path / "few.jsonl", "--suspects", fails=True)
    assert "at least 5 different documents" in result.err
