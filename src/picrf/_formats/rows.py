"""The rows of a column file. A file repeats its lines, so each distinct line is parsed once."""

import re
from array import array
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress, count, repeat

import numpy as np
from numpy.typing import NDArray

from picrf._errors import PicrfError
from picrf._formats.source import BOM, FILE_CHARACTERS, Source

DOCSTART = "-DOCSTART-"
_ROW, _BLANK, _COMMENT, _MARK = range(4)
_HEADER = re.compile(r".*[\t ](?:(?:(?:ner?|bio|iob2?)[-_]?)?(?:tags?|labels?)|ner)", re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


@dataclass
class Rows:
    source: Source
    distinct: list[list[str]]
    """`distinct[column][n]` is a cell of the nth distinct row."""
    ids: NDArray[np.int32]
    """Which distinct row each row is."""
    lines: NDArray[np.intp]
    sentences: NDArray[np.intp]
    """The row at which each sentence begins, and then the number of rows."""
    marks: NDArray[np.intp]
    """The number of rows above each -DOCSTART-."""

    def column(self, number: int) -> tuple[str, ...]:
        return tuple(np.array(self.distinct[number], object)[self.ids].tolist())

    def error(self, message: str, faulty: NDArray[np.bool_] | list[bool]) -> PicrfError:
        """An error at the first row that is one of the `faulty` distinct rows."""
        return self.source.error(message, int(self.lines[np.array(faulty)[self.ids].argmax()]))


def read_rows(source: Source) -> Rows:
    texts, ids = _distinct_lines(source)
    kinds = np.array([_kind(text) if text[:1] in "#-" else _ROW for text in texts], np.int8)
    first = next(compress(count(), kinds == _ROW), None)
    if first is not None and _HEADER.fullmatch(texts[first][-100:].replace('"', "")):
        kinds[first] = _BLANK
    kind, is_row = kinds[ids], kinds == _ROW
    lines = np.flatnonzero(kind == _ROW)
    above = np.cumsum(kind == _ROW)
    sentences = np.unique(np.r_[0, above[(kind == _BLANK) | (kind == _MARK)], len(lines)])
    renumbered = (np.cumsum(is_row, dtype=np.int32) - 1)[ids[lines]]
    rows = Rows(source, [], renumbered, lines + 1, sentences, above[kind == _MARK])
    rows.distinct = _columns(rows, list(compress(texts, is_row.tolist())))
    return rows


def _distinct_lines(source: Source) -> tuple[list[str], NDArray[np.int32]]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    ids = array("i")
    for lines in source.line_batches(FILE_CHARACTERS):
        ids.extend(map(numbers.__getitem__, lines))
    # Joining files leaves their byte-order marks at the start of lines.
    texts = [text[1:] if text[:1] == BOM and text[1:2] != "\t" else text for text in numbers]
    return list(map(str.rstrip, texts)), np.frombuffer(ids, np.int32)


def _kind(line: str) -> int:
    if line.startswith(DOCSTART):
        return _MARK
    return _COMMENT if line.startswith("## ") else _ROW if line else _BLANK


def _columns(rows: Rows, texts: list[str]) -> list[list[str]]:
    if not texts:
        return [[], []]
    tabs = np.array(list(map(str.count, texts, repeat("\t"))))
    if 2 * np.count_nonzero(tabs[rows.ids]) < len(rows.ids):
        texts = _with_tabs(texts)
        tabs = np.array(list(map(str.count, texts, repeat("\t"))))
    shares = np.bincount(tabs[rows.ids])
    width = len(shares) - int(shares[::-1].argmax())
    if width == 1 and rows.source.annotated:
        raise rows.error(
            "the row has one column. Give each token a tag, after a tab or a space, not after a "
            "comma or a semicolon.",
            tabs == 0,
        )
    if (odd := tabs != width - 1).any():
        raise rows.error(
            f"most rows have {width} columns, and this one has {tabs[odd][0] + 1}. Correct the "
            'row, or if it is a title or a comment, begin it with "## ".',
            odd,
        )
    cells = _unquoted([cell.strip(" ") or cell for cell in "\t".join(texts).split("\t")])
    return [cells[column::width] for column in range(width)]


def _with_tabs(texts: list[str]) -> list[str]:
    """Rows whose columns were set apart by spaces. One that begins with two spaces, in a file of
    characters, is the row of a space."""
    split = [list(filter(None, text.replace("\t", " ").split(" "))) for text in texts]
    width = max(map(len, split))
    return [
        "\t".join([" ", *cells] if len(cells) == width - 1 and text[:2] == "  " else cells)
        for text, cells in zip(texts, split, strict=True)
    ]


def _unquoted(cells: list[str]) -> list[str]:
    """Undo a spreadsheet's quoting. It leaves no bare quotation mark, and it quotes either every
    cell or those with a comma or a quotation mark."""
    quoted = [cell for cell in cells if '"' in cell]
    if not quoted or not all(map(_QUOTED.fullmatch, quoted)):
        return cells
    if len(quoted) < len(cells) and not all(re.search('[",]', cell[1:-1]) for cell in quoted):
        return cells
    return [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]
