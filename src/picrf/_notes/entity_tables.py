"""Tables with one row for each entity, and none of the note's other text."""

import csv
import datetime
import io
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from picrf._documents import Document
from picrf._errors import needs_extra
from picrf._progress import log

COLUMNS = ("note_id", "start", "end", "label", "text", "confidence", "attributes", "meta")
Row = Sequence[Any]

_FORMULA_SIGNS = frozenset("=+-@＝＋－＠")
_SHEET_ROWS = 1_048_575
"""Below the header."""
_CELL_CHARACTERS = 32_767
_NO_DATE = datetime.datetime(1980, 1, 1)
"""In place of the time of writing, so that the same notes give the same bytes."""
_GROUP_ROWS = 32_768
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def rows(documents: Iterable[Document]) -> Iterator[Row]:
    for document in documents:
        id, meta = document.id, _as_json(document.meta) if document.entities else None
        for e in document.entities:
            attributes = _as_json(e.attributes) if e.attributes else None
            yield id, e.start, e.end, e.label, e.text, e.confidence, attributes, meta


def _as_json(values: Mapping[str, Any]) -> str | None:
    return _encode(dict(values)).encode(errors="backslashreplace").decode() if values else None


def as_csv(table: Iterable[Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return text.getvalue().encode(errors="backslashreplace")


def for_spreadsheets(table: Iterable[Row]) -> Iterator[Row]:
    """Put an apostrophe before what a spreadsheet would take for a formula."""

    def inert(value: Any) -> Any:
        risky = type(value) is str and value.lstrip()[:1] in _FORMULA_SIGNS
        return "'" + value if risky else value

    for id, start, end, label, text, confidence, attributes, meta in table:
        yield inert(id), start, end, inert(label), inert(text), confidence, attributes, meta


def pack(documents: Iterable[Document]) -> bytes:
    """The rows as a chunk of a journal, for the formats that cannot be appended to."""
    return json.dumps(list(rows(documents))).encode()


def write_parquet(chunks: Iterable[bytes], file: BinaryIO) -> None:
    with needs_extra("parquet", "Writing Parquet"):
        import pyarrow.parquet

    kinds = {"start": "int64", "end": "int64", "confidence": "float64"}
    schema = pyarrow.schema([(name, kinds.get(name, "string")) for name in COLUMNS])
    table = _unpacked(chunks)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while columns := list(zip(*islice(table, _GROUP_ROWS), strict=True)):
            columns[0] = tuple(map(str, columns[0]))
            writer.write_batch(pyarrow.record_batch(columns, schema=schema))


def write_excel(chunks: Iterable[bytes], file: BinaryIO) -> None:
    """Text is written as text, so no entity is a formula. A full sheet goes on in the next."""
    with needs_extra("excel", "Writing Excel"):
        import xlsxwriter

    with _spooling(file) as options:
        workbook = xlsxwriter.Workbook(file, {"use_zip64": True, **options})
        workbook.set_properties({"created": _NO_DATE})
        sheet, cut = _add_sheet(workbook), 0
        for number, row in enumerate(_unpacked(chunks)):
            if number and number % _SHEET_ROWS == 0:
                sheet = _add_sheet(workbook)
            for column, value in enumerate(row):
                cut += _write_cell(sheet, number % _SHEET_ROWS + 1, column, value)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    if cut:
        log.warning(
            f"xlsx cannot hold over {_CELL_CHARACTERS:,} characters in a cell: "
            f"{cut:,} are cut short."
        )


def _unpacked(chunks: Iterable[bytes]) -> Iterator[Row]:
    return chain.from_iterable(map(json.loads, chunks))


@contextmanager
def _spooling(file: BinaryIO) -> Iterator[dict[str, Any]]:
    """Where the library keeps its sheets: beside a partial file, and never in the temp folder."""
    if not str(getattr(file, "name", "")).endswith(".partial"):
        yield {"in_memory": True}
        return
    folder = Path(file.name).with_suffix(".sheets.partial")
    folder.mkdir(0o700, exist_ok=True)
    try:
        yield {"constant_memory": True, "tmpdir": folder}
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> bool:
    """Whether it had to be cut short."""
    if value is None:
        return False
    if not isinstance(value, str) and abs(value) < 10**15:  # A cell keeps 15 digits of a number.
        sheet.write_number(row, column, value)
        return False
    text = str(value)[:_CELL_CHARACTERS]
    if text.startswith("<r>") and text.endswith("</r>"):  # The library would take it for markup.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
    return len(text) < len(str(value))


def _add_sheet(workbook: Any) -> Any:
    count = len(workbook.worksheets())
    sheet = workbook.add_worksheet(f"entities {count + 1}" if count else "entities")
    for column, width in enumerate((14, 7, 7, 24, 36, 11, 24, 36)):
        sheet.set_column(column, column, width)
    sheet.write_row(0, 0, COLUMNS, workbook.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    return sheet
