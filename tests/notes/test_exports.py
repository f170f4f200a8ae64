"""Notes as hospitals export them."""

import json
from base64 import b64encode
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from picrf import PicrfError
from picrf._io.notes.batch import Fault
from picrf._io.notes.files import Notes
from picrf._io.notes.options import NoteOptions


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode())
    return name


def read(name, **options):
    """Each note's id and text, or a fault's message."""
    found = []
    for records in Notes([Path(name)], NoteOptions(**options)).read(column_files=False):
        is_fault = isinstance(records, Fault)
        found += [records.message] if is_fault else zip(records.ids, records.texts, strict=True)
    return found


def jsonl(*records):
    return save("a.jsonl", "\n".join(map(json.dumps, records)))


def text_of(note, **options):
    ((_, text),) = read(jsonl({"text": note}), **options)
    return text


class TestOneNoteOverSeveralRows:
    @pytest.mark.parametrize(
        ("parts", "text"),
        [
            (["Denies fever,", "rash."], "Denies fever, rash."),
            (["No rash", "cough for a week"], "No rash\ncough for a week"),
            (["No rash\r\n", "", "Cough"], "No rash\r\n\nCough"),
            (["a " * 900 + "chest", "pain"], "a " * 900 + "chest pain"),
            (["a " * 900 + "chest ", "pain"], "a " * 900 + "chest pain"),
            (["a " * 998 + "pneu", "monia"], "a " * 998 + "pneumonia"),
            (["{\\rtf1 No ra", "sh\\p", "ar Cough}"], "No rash\nCough"),
        ],
        ids=range(7),
    )
    def test_parts_are_joined_in_the_order_of_their_lines(self, parts, text):
        rows = [{"id": 7, "line": n, "text": part} for n, part in enumerate(parts, 1)]
        path = jsonl(*reversed(rows), {"id": 8, "line": 1, "text": "Well"})
        assert read(path) == [(7, text), (8, "Well")]

    def test_a_note_runs_on_past_a_block_of_rows(self):
        rows = "".join(f"{n // 3},{n % 3 + 1},w{n % 3}\n" for n in range(3000))
        notes = read(save("a.csv", f"NOTE_ID,LINE,NOTE_TEXT\n{rows}"))
        assert notes == [(str(n), "w0\nw1\nw2") for n in range(1000)]

    @pytest.mark.parametrize("rows", ["1,1,a\n2,1,b\n1,2,c", "2,1,b\n1,1,a\n1,3,c", "1,1,a\n1,1,b"])
    def test_lines_that_are_apart_missing_or_repeated_are_a_fault(self, rows):
        assert "Sort the rows by id and line" in read(save("a.csv", f"id,line,text\n{rows}"))[-1]
        assert len(read("a.csv", line_column=False)) == rows.count("\n") + 1

    @pytest.mark.parametrize("rows", ["a,1,x\nb,2,y", "a,PICC,x\na,PICC,y"])
    def test_a_column_of_that_name_may_mean_something_else(self, rows):
        assert [text for _, text in read(save("a.csv", f"id,line,text\n{rows}"))] == ["x", "y"]

    def test_a_line_is_any_spelling_of_its_number(self):
        assert read(save("a.csv", "id,line,text\n7, 1.0,a\n7,2E+00,b")) == [("7", "a\nb")]

    def test_the_column_can_be_named(self):
        save("a.csv", "번호,순번,text\n1,1,복통\n1,2,기침\n")
        assert read("a.csv", id_column="번호", line_column="순번") == [("1", "복통\n기침")]
        with pytest.raises(PicrfError, match="--id-column"):
            read("a.csv", line_column="순번")


class TestMarkup:
    @pytest.mark.parametrize(
        ("note", "text"),
        [
            (r"{\rtf1{\fonttbl{\f0 Arial;}}\b HPI:\b0  can\rquote t\par ok}", "HPI: can’t\nok"),
            (r"{\rtf1\ansi\ansicpg949 \'b1\'e2\'c4\'a7 }", "기침 "),
            (r"{\rtf1 \u-10179?\u-8704? Fever\cell No\cell\row}", "😀 Fever\tNo\t\n"),
            (
                "<div>No rash</div>\n<p>chest&nbsp;pain,\n  <b>na</b>usea</p>",
                "No rash\nchest pain, nausea",
            ),
            ("<html><head><title>x</title></head><body>a<br>\nb<br><br>c</body>", "a\nb\n\nc"),
            (
                "<table><tr><td><p>Fever</p></td>\n<td>No</td></tr><tr><td>Rash</td></tr>",
                "Fever\tNo\nRash",
            ),
            ("<p>a</p><pre>No rash\n  Cough</pre>", "a\nNo rash\n  Cough"),
            ("<Family history><br>DM\nCRP <0.5<br/>Well", "<Family history>\nDM\nCRP <0.5\nWell"),
            ("<p>Has <del>no </del>rash</p>", "Has rash"),
            (r"No rash\nCough\r\nWell\.br\a", "No rash\r\nCough  \r\nWell   \r\na"),
        ],
    )
    def test_a_note_is_tagged_as_it_is_read(self, caplog, note, text):
        assert text_of(note) == text
        assert "--keep-markup" in caplog.text
        assert text_of(note, keep_markup=True) == note

    @pytest.mark.parametrize(
        "note", ["<S> cough <O> BP <120, >80\n<P> rest", "a\\nb\nc", "s/p \\ R knee", "{rtf}"]
    )
    def test_plain_text_is_left_as_it_is(self, caplog, note):
        assert text_of(note) == note
        assert not caplog.text

    def test_a_folder_of_such_files(self):
        save("in/a.rtf", r"{\rtf1 fever}")
        save("in/b.HTML", "<p>rash</p>")
        assert read("in") == [("a", "fever"), ("b", "rash")]

    def test_damaged_markup_is_a_fault_of_its_own_row(self):
        notes = ["a", r"{\rtf1\ansicpg949 \'ff\'ff }", "<div>" * 3000 + "b</div>", "c"]
        first, rtf, html, last = read(jsonl(*({"text": note} for note in notes)))
        assert (first, last) == (("a-1", "a"), ("a-4", "c"))
        assert "line 2: the note's RTF" in rtf
        # The libxml2 in lxml's wheels for Windows has no limit on depth, and reads it whole.
        assert html == ("a-3", "b") or "line 3: the note's HTML" in html


def attachment(text, kind="text/plain", encoding="utf-8"):
    return {"contentType": kind, "data": b64encode(text.encode(encoding)).decode()}


def reference(id, *attachments, **more):
    content = [{"attachment": each} for each in attachments]
    return {"resourceType": "DocumentReference", "id": id, "content": content, **more}


class TestFhir:
    def test_the_attachment_is_the_note(self, caplog):
        report = {"resourceType": "DiagnosticReport", "id": "c"}
        resources = [
            {"resourceType": "Patient", "id": "p", "text": {"div": "<div>Kim</div>"}},
            reference(
                "a", attachment("%PDF", "application/pdf"), attachment("<p>a</p>", "text/html")
            ),
            reference("b", attachment("기침", "text/plain; charset=EUC-KR", "euc-kr")),
            reference("wrong", attachment("rash"), status="entered-in-error"),
            report | {"presentedForm": [attachment("No mass.")]},
        ]
        bundle = {"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]}
        expected = [("a", "a"), ("b", "기침"), ("c", "No mass.")]
        assert read(jsonl(*resources)) == read(jsonl(bundle)) == expected
        assert "withdrawn or superseded: 1." in caplog.text

    def test_its_patient_and_date_are_kept(self):
        about = {"subject": {"reference": "Patient/7"}, "date": "2024-03-12T09:00:00Z"}
        path = Path(jsonl(reference("a", attachment("rash"), **about)))
        (batch,) = Notes([path], NoteOptions()).read(column_files=False)
        assert batch.metas == [{"patient": "7", "note_date": "2024-03-12T09:00:00Z"}]

    @pytest.mark.parametrize(
        ("attached", "cause"),
        [({"url": "Binary/1"}, "is a link"), ({"data": "a b?"}, "not base64")],
    )
    def test_an_attachment_with_no_text_is_a_fault(self, attached, cause):
        assert cause in read(jsonl(reference("a", attached)))[0]


TABLE = pyarrow.table({"id": [1, 2], "text": ["fever", "cough"], "year": [2024, 2025]})


class TestDataLakes:
    def test_a_delta_table_gives_its_latest_version(self):
        deltalake = pytest.importorskip("deltalake")
        deltalake.write_deltalake("lake/notes", TABLE, partition_by=["year"])
        deltalake.DeltaTable("lake/notes").delete("id = 2")
        assert read("lake/notes", meta_columns="year") == read("lake") == [(1, "fever")]
        with pytest.raises(PicrfError, match="part of a Delta table"):
            read("lake/notes/year=2025")

    def test_a_delta_table_that_only_marks_its_deleted_rows_is_refused(self):
        deltalake = pytest.importorskip("deltalake")
        deltalake.write_deltalake("a", TABLE, configuration={"delta.enableDeletionVectors": "true"})
        with pytest.raises(PicrfError, match="deletion vectors"):
            read("a")

    def test_an_iceberg_table_is_refused(self):
        save("a/metadata/v1.metadata.json", "{}")
        Path("a/data").mkdir()
        pyarrow.parquet.write_table(TABLE, "a/data/0.parquet")
        with pytest.raises(PicrfError, match="Iceberg"):
            read("a")

    def test_parquet_needs_no_suffix(self):
        save("a/_SUCCESS", "")
        pyarrow.parquet.write_table(TABLE, "a/000000_0")
        assert read("a") == read("a/000000_0") == [(1, "fever"), (2, "cough")]


@pytest.mark.parametrize(
    "flags", [["a.csv"], ["a.xlsx"], ["a.parquet"], ["a.html"], ["a.csv", "--to", "omop"]]
)
def test_an_earlier_result_in_the_folder_is_not_read_as_notes(tag, caplog, flags):
    save("in/notes.csv", "id,text\n1,복통 없음\n")
    tag("in", "-o", f"in/{flags[0]}", *flags[1:])
    assert read("in") == [("1", "복통 없음")]
    assert "passed over" in caplog.text
    with pytest.raises(PicrfError, match="holds no notes"):
        read(f"in/{flags[0]}")
