"""Column files: a token to a row, its tag last, and a blank row after each sentence.

A file has millions of rows, so each step here takes all of them at once.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, repeat
from operator import add

from picrf import _limits
from picrf._documents import Document, Entity, GivenTokens
from picrf._errors import PicrfError
from picrf._formats.conll_writer import DOCSTART, encode, write
from picrf._formats.source import Source
from picrf._formats.tags import Tags

__all__ = ["encode", "read", "write"]

_HEADER = re.compile(r"(?:(?:ner?|bio|iob2?)[-_]?)?(?:tags?|labels?)|ner", re.IGNORECASE)


def read(source: Source) -> Iterator[Document]:
    lines = list(map(str.rstrip, source.text().split("\n"), repeat(" \t")))
    numbers, sentence_ends, marks = _layout(lines)
    if not numbers and not marks:
        return
    columns = _columns(source, [lines[number - 1] for number in numbers], numbers)
    del lines
    tags = Tags(set(columns[-1]))
    if not source.annotated and (len(columns) == 1 or tags.unknown):
        columns.append(("",) * len(numbers))
    elif tags.unknown:
        raise source.error(
            "the last column is not a tag such as O, B-test or I-test. Correct it, or move the "
            "tags to the last column.",
            next(n for n, tag in zip(numbers, columns[-1], strict=True) if tag in tags.unknown),
        )
    lengths = list(map(len, columns[0]))
    if min(lengths, default=1) == 0:
        raise source.error("the row has no token. Add it.", numbers[lengths.index(0)])
    longest = max(lengths, default=0)
    if longest > _limits.TOKEN_CHARACTERS:
        raise source.error(
            f"a token has over {_limits.TOKEN_CHARACTERS:,} characters, the limit. Split it.",
            numbers[lengths.index(longest)],
        )

    def document(number: int, bounds: Sequence[int]) -> Document:
        gap = "" if longest == 1 else " "
        sentences, entities, length = [], [], 0
        starts, ends = array("i"), array("i")
        for first, last in pairwise(bounds):
            sentence = gap.join(columns[0][first:last])
            steps = map(add, lengths[first : last - 1], repeat(len(gap)))
            begun = list(accumulate(steps, initial=length))
            ended = list(map(add, begun, lengths[first:last]))
            for head, tail, label in tags.entities(columns[-1][first:last], numbers[first:last]):
                quote = sentence[begun[head] - length : ended[tail] - length]
                entities.append(Entity(begun[head], ended[tail], label, quote))
            starts.fromlist(begun)
            ends.fromlist(ended)
            sentences.append(sentence)
            length += len(sentence) + 1
        given = GivenTokens(
            starts,
            ends,
            tuple(bound - bounds[0] for bound in bounds[1:]),
            tuple(column[bounds[0] : bounds[-1]] for column in columns),
            characters=longest == 1,
            bounded=bool(marks),
        )
        try:
            return Document(f"{source.name}-{number}", "\n".join(sentences), entities, tokens=given)
        except PicrfError as error:
            raise source.error(error, numbers[bounds[0]]) from None

    # A document is a run of sentences: from one mark to the next, or just one.
    count = len(sentence_ends) - 1
    cuts = [*([0] if marks[0] else []), *marks, count] if marks else range(count + 1)
    for number, (first, last) in enumerate(pairwise(cuts), 1):
        yield document(number, sentence_ends[first : last + 1])
    repaired, line = tags.repairs()
    if repaired:
        source.findings.add("ill-formed tag sequences repaired", source.place(line), repaired)


def _layout(lines: list[str]) -> tuple[list[int], list[int], list[int]]:
    """The line numbers of the rows, the count of rows before each sentence and after the last,
    and the count of sentences before each -DOCSTART-."""
    numbers: list[int] = []
    sentence_ends, marks = [0], []
    special = [n for n, line in enumerate(lines, 1) if not line or line[0] in "#-"]
    special = [n for n in special if not (s := lines[n - 1]) or s.startswith(("## ", DOCSTART))]
    first = next((n for n, line in enumerate(lines) if line and line[:3] != "## "), 0)
    previous = 0
    if _HEADER.fullmatch(re.split("[\t ]", lines[first])[-1]) and lines[first].split()[1:]:
        previous = first + 1
        special = [n for n in special if n > previous]
    lines.append("")
    for number in [*special, len(lines)]:
        numbers += range(previous + 1, number)
        previous, line = number, lines[number - 1]
        if line[:1] != "#" and len(numbers) > sentence_ends[-1]:
            sentence_ends.append(len(numbers))
        if line[:1] == "-":
            marks.append(len(sentence_ends) - 1)
    return numbers, sentence_ends, marks


def _columns(source: Source, rows: list[str], numbers: list[int]) -> list[tuple[str, ...]]:
    if not rows:
        return [(), ()]
    tabs = list(map(str.count, rows, repeat("\t")))
    if 2 * tabs.count(0) > len(rows):
        rows = _with_tabs(rows)
        tabs = list(map(str.count, rows, repeat("\t")))
    width = Counter(tabs).most_common(1)[0][0] + 1
    if width == 1 and source.annotated:
        raise source.error(
            "the row has one column. Give each token a tag, after a tab or a space, not after a "
            "comma or a semicolon.",
            numbers[tabs.index(0)],
        )
    if tabs.count(width - 1) != len(rows):
        odd = next(row for row, count in enumerate(tabs) if count != width - 1)
        raise source.error(
            f"most rows have {width} columns, and this one has {tabs[odd] + 1}. Correct the row, "
            'or if it is a title or a comment, begin it with "## ".',
            numbers[odd],
        )
    cells = "\t".join(rows).split("\t")
    shared: dict[str, str] = {}
    cells = list(map(shared.setdefault, cells, cells))
    return [tuple(cells[column::width]) for column in range(width)]


def _with_tabs(rows: list[str]) -> list[str]:
    """Rows whose columns were set apart by spaces. One that begins with two spaces, in a file of
    characters, is the row of a space."""
    split = [list(filter(None, row.replace("\t", " ").split(" "))) for row in rows]
    width = max(map(len, split))
    return [
        "\t".join([" ", *cells] if len(cells) == width - 1 and row[:2] == "  " else cells)
        for row, cells in zip(rows, split, strict=True)
    ]
