"""Excel. Text is written as text, so no entity is a formula."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any, BinaryIO

from picrf._errors import needs_extra
from picrf._outputs.entity_table import TableWriter, from_chunk, to_batch, to_chunk
from picrf._outputs.tagged import Tagged
from picrf._outputs.writer import scratch_folder
from picrf._progress import log

with needs_extra("excel", "Writing Excel"):
    import xlsxwriter

_SHEET_ROWS = 1_048_575
"""Below the header. A full sheet goes on in the next."""
_CELL_CHARACTERS = 32_767
_NO_DATE = datetime.datetime(1980, 1, 1)
"""In place of the time of writing, so that the same notes give the same bytes."""
_WIDTHS = {"start": 7, "end": 7, "label": 24, "text": 36, "meta": 36, "snippet": 60}
_TIME_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}


class Excel(TableWriter):
    def draft(self, tagged: Tagged, first: bool, losses: Counter[str]) -> bytes:
        return to_chunk(to_batch(self.table(tagged, losses)))

    def write_stream(self, chunks: Iterable[bytes], file: BinaryIO) -> None:
        write_table(map(from_chunk, chunks), file, "entities")


def write_table(batches: Iterable[Any], file: BinaryIO, name: str) -> None:
    with scratch_folder(file) as folder, ExitStack() as opened:
        options = {"constant_memory": True, "tmpdir": folder} if folder else {"in_memory": True}
        book = xlsxwriter.Workbook(file, {"use_zip64": True, **options})
        opened.callback(_close_sheets, book)
        book.set_properties({"created": _NO_DATE})
        cut = _write_rows(book, iter(batches), name)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    if cut:
        log.warning(
            f"xlsx cannot hold over {_CELL_CHARACTERS:,} characters in a cell: "
            f"{cut:,} are cut short."
        )


def _write_rows(book: Any, batches: Iterator[Any], name: str) -> int:
    """Gives the number of cells that were cut short."""
    styles = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
    first = next(batches)
    sheet, number, cut = _add_sheet(book, name, first.schema.names), 0, 0
    for batch in chain([first], batches):
        for row in zip(*batch.to_pydict().values(), strict=True):
            if number == _SHEET_ROWS:
                sheet, number = _add_sheet(book, name, first.schema.names), 0
            number += 1
            for column, cell in enumerate(row):
                if cell is not None:
                    _write_cell(sheet, (number, column), cell, styles.get(type(cell)))
                    cut += isinstance(cell, str) and len(cell) > _CELL_CHARACTERS
    return cut


def _write_cell(sheet: Any, place: tuple[int, int], cell: Any, style: Any) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(*place, cell)
    elif isinstance(cell, int | float) and abs(cell) < 10**15:  # A cell keeps 15 digits.
        sheet.write_number(*place, cell)
    elif isinstance(cell, datetime.date):
        # Excel has no time zones, and its calendar is right only from March 1900 on.
        if getattr(cell, "tzinfo", None) or cell.isoformat() < "1900-03":
            sheet.write_string(*place, cell.isoformat())
        else:
            sheet.write_datetime(*place, cell, style)
    elif (text := str(cell)[:_CELL_CHARACTERS]).startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(*place, text[0], text[1], text[2:])  # Or it would pass for markup.
    else:
        sheet.write_string(*place, text, style)


def _add_sheet(book: Any, title: str, names: Sequence[str]) -> Any:
    count = len(book.worksheets())
    sheet = book.add_worksheet(f"{title} {count + 1}" if count else title)
    bold = book.add_format({"bold": True})
    for column, name in enumerate(names):
        sheet.set_column(column, column, _WIDTHS.get(name, max(14, len(name) + 2)))
        _write_cell(sheet, (0, column), name, bold)
    sheet.freeze_panes(1, 0)
    return sheet


def _close_sheets(book: Any) -> None:
    """The library leaves its files open when a run fails, and Windows removes no open file."""
    for sheet in book.worksheets():
        if sheet.row_data_fh:
            with suppress(OSError):  # A full disk refuses what is still in the buffer.
                sheet.row_data_fh.close()
