"""picrf's own JSON Lines, which holds everything."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from picrf._documents import Document, Entity
from picrf._errors import PicrfError
from picrf._formats.annotations import Annotation, assemble
from picrf._formats.records import Record, as_record, dumps, parse, reader
from picrf._formats.source import Source
from picrf._formats.table import ReadOptions


def documents(record: Record) -> Iterator[Document]:
    text, meta = record.get("text", str), record.get("meta", dict, {})
    annotations = map(annotation, record.each("entities"))
    yield assemble(record.source, record.id(), text, annotations, meta, record.where)


read = reader(documents)


def decode(
    line: str, default_id: str | int, *, path: Path = Path("-"), number: int = 1
) -> Document:
    """The document on one line. `path` and `number` are for messages."""
    source = Source(path, ReadOptions())
    values = [value for _, value in parse(line, source, number)]
    if len(values) != 1:
        raise PicrfError(f"{source.place(number)}: must hold one JSON object. Correct the line.")
    return next(documents(as_record(values[0], source, number, default_id)))


def annotation(entity: Record) -> Annotation:
    spans = [(entity.get("start", int), entity.get("end", int))]
    quote = entity.get("text", str, None) or None
    if fragments := entity.get("fragments", list, None):
        pairs = all(type(f) is list and list(map(type, f)) == [int, int] for f in fragments)
        if not pairs or (fragments[0][0], fragments[-1][1]) != spans[0]:
            raise entity.error('"fragments" must be [start, end] pairs that span their entity.')
        spans, quote = list(map(tuple, fragments)), None
    label, confidence = entity.get("label", str), entity.confidence("confidence")
    return Annotation(spans, label, quote, entity.where, confidence, entity.strings("attributes"))


def write(documents: Iterable[Document], file: BinaryIO, losses: Counter[str]) -> None:
    file.writelines(map(encode, documents))


def encode(document: Document, *, note: bool = True) -> bytes:
    """One line, with its line end. Without `note`, it has no "text" but that of the entities."""
    record = {
        "id": document.id,
        "text": document.text,
        "meta": dict(document.meta),
        "entities": list(map(entity_fields, document.entities)),
    }
    if not note:
        del record["text"]
    return dumps(record) + b"\n"


def entity_fields(entity: Entity) -> dict[str, Any]:
    fields = {
        "start": entity.start,
        "end": entity.end,
        "label": entity.label,
        "text": entity.text,
        "confidence": None if entity.confidence is None else float(entity.confidence),
        "attributes": dict(entity.attributes),
    }
    if entity.fragments:
        fields["fragments"] = entity.fragments
    return fields
