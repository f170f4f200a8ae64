"""Tables with one note in each row: CSV and its kin, Excel and Parquet."""

import csv
import datetime
import math
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import Any

from picrf._errors import PicrfError, needs_extra
from picrf._formats.source import LINE_CHARACTERS
from picrf._notes.options import Columns
from picrf._notes.records import MARKING, UNDECODED, Input, Record, Where
from picrf._progress import log

_ABOVE_HEADER = 30
"""How many rows are searched for the header, since exports put titles above it."""
_SEPARATORS = ",\t;|"
_EXCEL_ROWS, _EXCEL_CELL = 1_048_576, 32_767
_QUOTING = "Put a note in double quotes, and double each quote inside it."


def read_csv(input: Input) -> Iterator[Record]:
    csv.field_size_limit(LINE_CHARACTERS)
    lines = input.lines()
    above, dialect, width, columns = _csv_header(input, lines)
    rows = csv.reader(lines, strict=True, **dialect)
    while True:
        line = above + rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error:
            cause = f"has a quote that does not close its field. {_QUOTING}"
            if above + rows.line_num > line:
                # It may have swallowed other rows, so there is no safe place to go on from.
                raise input.source.error(cause, line) from None
            yield input.fault(cause, line)
            continue
        if not any(map(str.strip, row)):
            continue
        if len(row) < width or any(map(str.strip, row[width:])):
            cause = f"has {len(row)} fields, but the header has {width}. {_QUOTING}"
            yield input.fault(cause, line)
        else:
            yield _note(input, row, columns, line)


def _csv_header(input: Input, lines: Iterator[str]) -> tuple[int, dict[str, Any], int, Columns]:
    """The header's line, dialect, width and columns. Its separator is the one that shows `text`."""
    tabs_first = input.options.format == "tsv" or ".tsv" in input.path.name.lower()
    seen = ""
    for number, line in enumerate(islice(lines, _ABOVE_HEADER), 1):
        seen += line[:1000]
        present = [mark for mark in _SEPARATORS if mark in line]
        for mark in present or ["\t" if tabs_first else ","]:
            dialect = {"delimiter": mark, "skipinitialspace": mark + " " in line}
            names = next(csv.reader([line], **dialect), [])  # type: ignore[arg-type]
            if columns := input.columns(names, number):
                while not names[-1].strip():
                    names.pop()
                return number, dialect, len(names), columns
    if not seen.strip():
        raise input.source.error("is empty. Export the notes again.")
    if UNDECODED in seen or "\0" in seen:
        raise input.source.error(input.not_text())
    raise input.source.error(f"{input.no_text()} For a token on each row, give --format conll.")


def read_excel(input: Input) -> Iterator[Record]:
    """The rows of every sheet that has the text column."""
    with needs_extra("excel", "Reading Excel"):
        import openpyxl

    passed_over = []
    with _library(input, "an Excel workbook (.xlsx)"), input.path.open("rb") as file:
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > (
            input.source.unpacked_limit()
        ):
            raise input.source.packing_error()
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook:
            for number, sheet in enumerate(workbook.worksheets, 1):
                sheet.reset_dimensions()  # Some programs declare fewer rows than they write.
                rows = enumerate(islice(sheet.iter_rows(), _EXCEL_ROWS), 1)
                for _, cells in islice(rows, _ABOVE_HEADER):
                    if columns := input.columns(list(map(_cell, cells)), f"sheet {number}"):
                        yield from _sheet(input, rows, columns, number)
                        break
                else:
                    passed_over.append(number)
            if len(passed_over) == len(workbook.worksheets):
                raise input.source.error(input.no_text())
    for number in passed_over:
        log.info("%s, sheet %d: passed over, with no column of notes.", input.path, number)


def _sheet(
    input: Input, rows: Iterator[tuple[int, Any]], columns: Columns, sheet: int
) -> Iterator[Record]:
    width = 1 + max(columns.text, columns.id or 0, *columns.meta.values())
    full = []
    for number, cells in rows:
        if all(cell.value is None or not str(cell.value).strip() for cell in cells):
            continue
        where = f"sheet {sheet}, row {number}"
        row = list(islice(chain(map(_cell, cells), [None] * width), width))
        if columns.text < len(cells) and cells[columns.text].data_type == "e":
            cause = "Excel took the note for a formula. Import it into a column formatted as text."
            yield input.fault(cause, where)
            continue
        if len(str(row[columns.text])) == _EXCEL_CELL:
            full.append(where)
        yield _note(input, row, columns, where)
    if full:
        log.warning(
            f"{input.path}: notes that fill a cell, which Excel may have cut short: "
            f"{len(full):,}. The first: {full[0]}."
        )


def _cell(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        # Excel spells a control character, such as the CR of a line end, as _x000D_.
        return re.sub(r"_x(00[01][0-9A-F])_", lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and "h" not in cell.number_format.lower():
        return value if value.time() != datetime.time() else value.date()
    return value


def read_parquet(input: Input) -> Iterator[Record]:
    with needs_extra("parquet", "Reading Parquet"):
        import pyarrow.parquet

    with (
        _library(input, "a Parquet file"),
        input.path.open("rb") as file,
        pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False) as table,
    ):
        names = table.schema_arrow.names
        found = input.columns(names, None)
        if found is None:
            raise input.source.error(input.no_text())
        places = {found.text, found.id, *found.meta.values()}
        wanted = [name for place, name in enumerate(names) if place in places]
        columns = input.columns(wanted, None) or found
        size, number = input.path.stat().st_size, 0
        for batch in table.iter_batches(256, columns=wanted, use_threads=False):
            values = [_values(batch[name], input.options.encoding) for name in wanted]
            for row in zip(*values, strict=True):
                number += 1
                yield _note(input, row, columns, f"row {number}")
            input.done = size * number // max(number, table.metadata.num_rows)


def _values(column: Any, encoding: str) -> list[Any]:
    """Strings are decoded here, since Arrow would refuse a whole batch for one bad byte."""
    import pyarrow

    kind = str(column.type)
    if kind.startswith("dictionary"):
        return _values(column.dictionary_decode(), encoding)
    if kind.startswith(("timestamp[ns", "time64[ns")):  # Finer than Python's own times.
        return [text and text.replace(" ", "T") for text in column.cast("string").to_pylist()]
    if re.fullmatch(r"(large_)?(string|binary)(_view)?", kind):
        encoding = encoding if "binary" in kind else "utf-8"
        packed = column.cast(pyarrow.large_binary()).to_pylist()
        return [None if each is None else each.decode(encoding, MARKING) for each in packed]
    return list(column.to_pylist())


@contextmanager
def _library(input: Input, kind: str) -> Iterator[None]:
    """Keep back a library's errors and warnings, which are of many kinds and may quote a note."""
    if not input.path.is_file():
        raise input.source.error(f"{kind} cannot be read from a pipe. Name the file.")
    warnings.filterwarnings("ignore", module="openpyxl")
    with input.reading():
        try:
            yield
        except (PicrfError, PermissionError, MemoryError):
            raise
        except Exception:
            raise input.source.error(
                f"is not {kind}, or is damaged, packed or locked by a password. Save it again."
            ) from None


def _note(input: Input, row: Sequence[Any], columns: Columns, where: Where) -> Record:
    text, id = row[columns.text], None if columns.id is None else row[columns.id]
    if type(id) is not str and (id := _plain(id)) is not None:
        # A column of whole numbers with one gap in it is often saved as floats.
        whole = type(id) is int or (type(id) is float and id.is_integer())
        id = int(id) if whole else str(id)
    if type(text) is not str:
        if isinstance(text, list | dict):
            return input.fault("the note is a list or a record. Make it one string.", where, id)
        text = "" if (text := _plain(text)) is None else str(text)
    meta = {name: _plain(row[place]) for name, place in columns.meta.items()}
    return input.note(id, text, meta, where)


def _plain(value: Any) -> Any:
    """A cell as JSON can hold it."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)
