"""i2b2 2010 concepts, placed by line (from 1) and word (from 0, and the last is included)."""

import re
from collections.abc import Iterator
from functools import cache

from picrf._documents import Document
from picrf._formats.annotations import Annotation, assemble, mismatch
from picrf._formats.source import Source

_PLACE = r"(\d{1,9}):(\d{1,9})"
_CONCEPT = re.compile(rf'c="(.*)" {_PLACE} {_PLACE}\|\|t="([^"]*)"(?:\|\|a="([^"]*)")?')
_WORD = re.compile(r"[^\s\ufeff]+")


def read(source: Source) -> Iterator[Document]:
    text = source.note_text()
    line_starts = [0, *(found.end() for found in re.finditer(r"\r*\n|\r+", text)), len(text)]

    @cache
    def words(line: int) -> list[tuple[int, int]]:
        if not 0 < line < len(line_starts):
            return []
        return [word.span() for word in _WORD.finditer(text, *line_starts[line - 1 : line + 1])]

    annotations = []
    for number, line in source.lines():
        found = _CONCEPT.fullmatch(line.strip())
        if not found:
            raise source.error(
                'is not an i2b2 concept. Write it as c="chest pain" 3:0 3:1||t="problem".', number
            )
        first_line, first, last_line, last = map(int, found.group(2, 3, 4, 5))
        if first >= len(words(first_line)) or last >= len(words(last_line)):
            fault = f"the note lacks the words {first_line}:{first} to {last_line}:{last}."
            mismatch(source, f"{fault} Count lines from 1 and words from 0", number)
            continue
        spans = [(words(first_line)[first][0], words(last_line)[last][1])]
        attributes = {"assertion": found[7]} if found[7] else {}
        annotations.append(
            Annotation(spans, found[6], found[1], number, None, attributes, str.lower)
        )
    yield assemble(source.counting_characters(), source.name, text, annotations)
