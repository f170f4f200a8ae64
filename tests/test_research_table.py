"""The tutorial from a term list to a researcher's table, and the pages that use its files."""

import csv
import re
import shutil
from contextlib import chdir

import pytest
from manual import ROOT, follow

import picrf

duckdb = pytest.importorskip("duckdb")
pytest.importorskip("pyarrow")

PAGE = "docs/research-table.md"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(ROOT / "docs/research-table", tmp_path_factory.mktemp("a") / "study")
    assert follow(PAGE, folder)
    return folder


def test_the_answer_is_the_one_shown_to_the_digit(folder):
    page = (ROOT / PAGE).read_text("utf-8")
    query, shown = re.search(r'(?s)QUESTION = """(.*?)""".*?```text\n(.*?)```', page).groups()
    with chdir(folder):
        rows = duckdb.sql(query).fetchall()
    assert [" | ".join(map(str, row)) for row in rows] == shown.splitlines()


def test_the_list_alone_tells_what_is_not_present(folder):
    with (folder / "first.csv").open(encoding="utf-8-sig") as file:
        absent = [row["text"] for row in csv.DictReader(file) if row["present"] == "false"]
    assert absent == ["폐렴", "당뇨병", "heart failure", "아스피린", "asthma"]


def test_the_corrected_notes_are_the_pre_annotated_ones(folder):
    before, after = (picrf.read(folder / f"{name}.jsonl") for name in ("to-correct", "corrected"))
    assert [note.text for note in before] == [note.text for note in after]
    for ours, theirs in zip(before, after, strict=True):
        assert set(ours.entities) <= set(theirs.entities)


@pytest.mark.parametrize("page", ["docs/terms.md", "docs/relations.md"])
def test_a_later_page_runs_on_its_files(page, folder, tmp_path):
    assert follow(page, shutil.copytree(folder, tmp_path / "study"))
