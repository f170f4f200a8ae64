"""Notes from a text file, from JSON, and from an annotated corpus."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from picrf import _limits
from picrf._errors import PicrfError
from picrf._formats import Findings, stream
from picrf._formats.records import parse
from picrf._formats.source import FILE_CHARACTERS
from picrf._notes.options import Columns, find_columns
from picrf._notes.records import UNDECODED, Fault, Input, Note, Record, Where

_FindKeys = Callable[[tuple[str, ...]], Columns | None]


def read_text(input: Input) -> Iterator[Record]:
    """The whole file is one note."""
    try:
        with input.text() as file:
            text = file.read(_limits.NOTE_CHARACTERS + 1)
    except PicrfError as error:
        yield Fault(str(error), input.name)
        return
    flaws = [place for place in map(text.find, (UNDECODED, "\0")) if place >= 0]
    yield input.note(input.name, text, {}, text.count("\n", 0, min(flaws)) + 1 if flaws else None)


def read_corpus(input: Input) -> Iterator[Record]:
    """The notes of any corpus, without their annotations."""
    if not input.path.is_file():
        raise input.source.error("an annotated corpus cannot be read from a pipe. Name the file.")
    documents = stream([input.path], input.source.reading, annotated=False, findings=Findings())
    for number, document in enumerate(documents, 1):
        record = input.note(document.id, document.text, document.meta, f"document {number}")
        yield record._replace(tokens=document.tokens) if isinstance(record, Note) else record


def read_json(input: Input) -> Iterator[Record]:
    """An object on each line or, as annotation tools export them, a list of objects."""
    lines = enumerate(input.lines(), 1)
    find_keys = lru_cache(64)(partial(find_columns, given=input.options))
    count = 0
    for number, line in lines:
        if line.isspace():
            continue
        if count == 0 and _spans_lines(line):
            values = list(parse(_rest(input, line, lines), input.source, number))
        elif UNDECODED in line or "\0" in line:
            values = [(number, input.fault(input.flaw(line) or "", number))]
        else:
            try:
                values = list(parse(line, input.source, number))
            except PicrfError as error:
                values = [(number, input.refused(error))]
        for start, value in values:
            listed = type(value) is list
            for item in value if listed else [value]:
                if count == 0 and _is_bioc(item):
                    yield from read_corpus(input)
                    return
                count += 1
                where = f"record {count}" if listed else start
                yield item if isinstance(item, Fault) else _note(input, item, find_keys, where)


def _spans_lines(first: str) -> bool:
    first = first.strip()
    return first == "{" or (first.startswith("[") and not first.endswith("]"))


def _rest(input: Input, first: str, lines: Iterator[tuple[int, str]]) -> str:
    kept, size = [first], 0
    for _, line in lines:
        kept.append(line)
        if (size := size + len(line)) > FILE_CHARACTERS:
            cause = f"has over {FILE_CHARACTERS:,} characters, the limit. Save it as JSON Lines."
            raise input.source.error(cause)
    return "".join(kept)


def _is_bioc(value: Any) -> bool:
    return type(value) is dict and "documents" in value and "text" not in value


def _note(input: Input, fields: Any, find_keys: _FindKeys, where: Where) -> Record:
    if type(fields) is not dict:
        return input.fault('is not a JSON object. Write each note as {"text": ...}.', where)
    try:
        keys = find_keys(tuple(fields))
        if keys is None and (data := fields.get("data")) is not None:
            # Label Studio keeps a task's own fields there, and old doccano keeps the note.
            fields = fields | (data if type(data) is dict else {"text": data})
            keys = find_keys(tuple(fields))
    except PicrfError as error:
        return input.fault(str(error), where)
    if keys is None:
        return input.fault(input.no_text("key"), where)
    values = list(fields.values())
    text, id = values[keys.text], None if keys.id is None else values[keys.id]
    meta = fields.get("meta") or {}
    if type(id) is float and id.is_integer():
        id = int(id)
    if id is not None and type(id) not in (str, int):
        return input.fault("the id must be a string or a whole number. Correct it.", where)
    if text is not None and type(text) is not str:
        return input.fault("the note must be a string. Correct it.", where, id)
    if type(meta) is not dict:
        return input.fault('"meta" must be a JSON object, in braces. Correct it.', where, id)
    if keys.meta:
        meta = meta | {name: values[place] for name, place in keys.meta.items()}
    return input.note(id, text or "", meta, where)
