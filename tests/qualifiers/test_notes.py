"""The built-in cues on whole notes."""

import re
from pathlib import Path

import pytest
from qualifiers.marked import cue_model, lines_of, qualifiers, unmarked

from benchmarks.corpora import Inputs
from benchmarks.qualifiers import kit

NOTES = lines_of(Path(__file__).with_name("notes.txt"))


@pytest.fixture(scope="module")
def model():
    return cue_model()


def mistakes(model, lines):
    notes = [unmarked(line) for line in lines]
    given = [(note, qualifiers(model.annotate(note))) for note in notes]
    return [(note.id, found) for note, found in given if found != qualifiers(note.entities)]


def test_each_entity_gets_exactly_its_qualifiers(model):
    assert mistakes(model, NOTES) == []


def test_windows_line_ends_change_nothing(model):
    assert mistakes(model, [line.replace("\\n", "\r\n") for line in NOTES]) == []


def test_capitals_change_nothing(model):
    markup = re.compile(r"\\[nt]|\|[a-z,]+]|\[[a-z]:|(.)")
    capitals = [markup.sub(lambda m: m[1].upper() if m[1] else m[0], line) for line in NOTES]
    assert mistakes(model, capitals) == []


def test_korean_needs_no_spaces(model):
    space = re.compile(r"([가-힣](?:(?:\|[a-z,]+)?])?) +| +(?=\[?(?:[a-z]:)?[가-힣])")
    assert mistakes(model, [space.sub(r"\1", line) for line in NOTES]) == []


def test_the_shared_cases(model, data):
    assert mistakes(model, lines_of(data.parent / "cases/cues.txt")) == []


def test_the_context_kit(data):
    rows = [re.findall(r"[\w.]+", row) for row in kit(Inputs(data, Path()))][1:]
    f1 = {row[0]: float(row[4]) for row in rows}
    assert f1["negated"] >= 0.96
    assert f1["historical"] >= 0.68
    assert f1["hypothetical"] >= 0.83
