"""Tables of entities as CSV, Parquet and Excel.

CSV is its chunks one after another. For the other two a chunk is packed first, since their files
cannot be appended to, and so cannot be resumed.
"""

import datetime
import io
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from picrf._errors import needs_extra
from picrf._notes.entity_tables import Kind, Table, common_kind
from picrf._notes.spelling import csv_fields
from picrf._notes.strings import Strings, joined
from picrf._progress import log

_FORMULA_SIGNS = frozenset("=+-@＝＋－＠")
# Signs, and the first bytes of whitespace and of the full-width signs.
_MAY_OPEN_FORMULA = np.isin(np.arange(256), [*b"=+-@\xc2\xe1\xe2\xe3\xef", *range(1, 33)])

_GROUP_ROWS = 32_768
_SHEET_ROWS = 1_048_575
"""Below the header."""
_CELL_CHARACTERS = 32_767
_NO_DATE = datetime.datetime(1980, 1, 1)
"""In place of the time of writing, so that the same notes give the same bytes."""
_WIDTHS = {
    "start": 7,
    "end": 7,
    "label": 24,
    "text": 36,
    "attributes": 24,
    "meta": 36,
    "snippet": 60,
}
_TIME_FORMATS = {"date": "yyyy-mm-dd", "time": "yyyy-mm-dd hh:mm:ss"}


def csv_header(names: Iterable[str]) -> bytes:
    return (",".join(csv_fields(_inert(Strings.of(names))).tolist()) + "\r\n").encode()


def csv_rows(table: Table) -> bytes:
    fields = [
        csv_fields(_inert(cells)) if kind == "text" else cells for kind, cells in table.values()
    ]
    return joined(*[part for field in fields for part in (",", field)][1:], "\r\n").tobytes()


def _inert(cells: Strings) -> Strings:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    (rows,) = _MAY_OPEN_FORMULA[cells.first_bytes()].nonzero()
    texts = ("'" * (text.lstrip()[:1] in _FORMULA_SIGNS) + text for text in cells[rows].tolist())
    return cells.with_rows(rows, Strings.of(texts))


def pack_for_parquet(table: Table, open_kinds: bool) -> bytes:
    """In Arrow's own format. With `open_kinds`, other chunks may yet change a column's kind."""
    arrow = _arrow()
    kinds: dict[str, Kind] = {name: column.kind for name, column in table.items()}
    kinds["note_id"] = "text"
    arrays = [_arrow_strings(column.cells) for column in table.values()]
    batch = arrow.record_batch(arrays, list(table), metadata={"kinds": json.dumps(kinds)})
    batch = batch if open_kinds else _typed(batch, kinds)
    packed = arrow.BufferOutputStream()
    with arrow.ipc.new_stream(packed, batch.schema) as stream:
        stream.write_batch(batch)
    return packed.getvalue().to_pybytes()


def write_parquet(chunks: Iterable[bytes], file: BinaryIO, open_kinds: bool) -> None:
    arrow = _arrow()
    batches = _with_common_kinds(chunks, file) if open_kinds else map(_unpacked, chunks)
    group = [next(batches)]
    # Few values of the other columns repeat, so a dictionary would only cost time.
    repeating = [name for name in group[0].schema.names if not name.endswith("confidence")]
    with arrow.parquet.ParquetWriter(file, group[0].schema, use_dictionary=repeating) as writer:
        rows = len(group[0])
        for batch in batches:
            if rows >= _GROUP_ROWS:
                writer.write_table(arrow.Table.from_batches(group))
                group, rows = [], 0
            group.append(batch)
            rows += len(batch)
        writer.write_table(arrow.Table.from_batches(group))


def _with_common_kinds(chunks: Iterable[bytes], file: BinaryIO) -> Iterator[Any]:
    """Parquet declares its types first, but the last note may be the first with a fraction."""
    seen: dict[str, set[Kind]] = {}
    sizes = []
    with (
        _scratch(file) as folder,
        (folder / "chunks").open("w+b") if folder else io.BytesIO() as kept,
    ):
        for chunk in chunks:
            for name, kind in json.loads(_unpacked(chunk).schema.metadata[b"kinds"]).items():
                seen.setdefault(name, set()).add(kind)
            sizes.append(kept.write(chunk))
        kinds = {name: common_kind(each) for name, each in seen.items()}
        kept.seek(0)
        yield from (_typed(_unpacked(kept.read(size)), kinds) for size in sizes)


def _arrow() -> Any:
    with needs_extra("parquet", "Writing Parquet"):
        import pyarrow.ipc
        import pyarrow.parquet

    return pyarrow


def _arrow_strings(cells: Strings) -> Any:
    arrow, cells = _arrow(), cells.packed()
    valid, offsets = np.packbits(cells.filled, bitorder="little"), np.append(0, cells.ends)
    buffers = list(map(arrow.py_buffer, (valid, offsets, cells.data)))
    return arrow.Array.from_buffers(arrow.large_string(), len(cells), buffers)


def _typed(batch: Any, kinds: dict[str, Kind]) -> Any:
    arrow = _arrow()
    types = {
        "integer": arrow.int64(),
        "number": arrow.float64(),
        "flag": arrow.bool_(),
        "date": arrow.date32(),
        "time": arrow.timestamp("us"),
        "instant": arrow.timestamp("us", "UTC"),
    }
    arrays = [batch[name].cast(types.get(kind, arrow.string())) for name, kind in kinds.items()]
    return arrow.record_batch(arrays, list(kinds))


def _unpacked(chunk: bytes) -> Any:
    return _arrow().ipc.open_stream(chunk).read_next_batch()


def pack_for_excel(table: Table) -> bytes:
    return json.dumps(
        {name: (kind, cells.tolist()) for name, (kind, cells) in table.items()}
    ).encode()


def write_excel(chunks: Iterable[bytes], file: BinaryIO) -> None:
    """Text is written as text, so no entity is a formula. A full sheet goes on in the next."""
    with needs_extra("excel", "Writing Excel"):
        import xlsxwriter

    with _scratch(file) as folder, ExitStack() as opened:
        options = {"constant_memory": True, "tmpdir": folder} if folder else {"in_memory": True}
        workbook = xlsxwriter.Workbook(file, {"use_zip64": True, **options})
        opened.callback(_close_sheets, workbook)
        workbook.set_properties({"created": _NO_DATE})
        styles = {kind: workbook.add_format({"num_format": f}) for kind, f in _TIME_FORMATS.items()}
        tables = map(json.loads, chunks)
        first = next(tables)
        sheet, number, cut = _add_sheet(workbook, list(first)), 0, 0
        for table in chain([first], tables):
            kinds, columns = zip(*table.values(), strict=True)
            for row in zip(*columns, strict=True):
                if number == _SHEET_ROWS:
                    sheet, number = _add_sheet(workbook, list(first)), 0
                number += 1
                for column, cell in enumerate(row):
                    if cell:
                        kind = kinds[column]
                        _write_cell(sheet, (number, column), kind, cell, styles.get(kind))
                        cut += len(cell) > _CELL_CHARACTERS
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    if cut:
        log.warning(
            f"xlsx cannot hold over {_CELL_CHARACTERS:,} characters in a cell: "
            f"{cut:,} are cut short."
        )


def _write_cell(sheet: Any, place: tuple[int, int], kind: Kind, cell: str, style: Any) -> None:
    text = cell[:_CELL_CHARACTERS]
    if kind == "flag":
        sheet.write_boolean(*place, cell == "true")
    elif kind in ("integer", "number") and abs(float(cell)) < 10**15:  # A cell keeps 15 digits.
        sheet.write_number(*place, float(cell))
    elif kind in _TIME_FORMATS and cell >= "1900-03":  # Excel's calendar is right from then on.
        sheet.write_datetime(*place, datetime.datetime.fromisoformat(cell), style)
    elif text.startswith("<r>") and text.endswith("</r>"):  # The library would take it for markup.
        sheet.write_rich_string(*place, text[0], text[1], text[2:])
    else:
        sheet.write_string(*place, text, style)


def _add_sheet(workbook: Any, names: Sequence[str]) -> Any:
    count = len(workbook.worksheets())
    sheet = workbook.add_worksheet(f"entities {count + 1}" if count else "entities")
    bold = workbook.add_format({"bold": True})
    for column, name in enumerate(names):
        sheet.set_column(column, column, _WIDTHS.get(name, max(14, len(name) + 2)))
        _write_cell(sheet, (0, column), "text", name, bold)
    sheet.freeze_panes(1, 0)
    return sheet


def _close_sheets(workbook: Any) -> None:
    """The library leaves its files open when a run fails, and Windows removes no open file."""
    for sheet in workbook.worksheets():
        if sheet.row_data_fh:
            with suppress(OSError):  # A full disk refuses what is still in the buffer.
                sheet.row_data_fh.close()


@contextmanager
def _scratch(file: BinaryIO) -> Iterator[Path | None]:
    """A folder beside a partial file, never in the temp folder. A stream has none."""
    if not str(getattr(file, "name", "")).endswith(".partial"):
        yield None
        return
    folder = Path(file.name).with_suffix(".sheets.partial")
    folder.mkdir(0o700, exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
