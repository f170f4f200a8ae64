"""doccano's JSON Lines, with `label` triples or with `entities` and `relations`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from picrf._documents import Document
from picrf._formats.annotations import ASTRAL, Annotation, assemble
from picrf._formats.records import Record, dumps, reader

_LISTS = ("label", "labels", "entities")
_OWN = ("id", "text", "relations", "Comments", "comments", *_LISTS)
_TRIPLE = ("start_offset", "end_offset", "label")


def documents(record: Record) -> Iterator[Document]:
    # Exports before version 1.6 call the note "data".
    key = "data" if "text" not in record.fields and "data" in record.fields else "text"
    text, meta = record.get(key, str), record.others(key, *_OWN)
    annotations = [_annotation(record, e) for key in _LISTS for e in record.get(key, list, ())]
    document = assemble(record.source, record.id(), text, annotations, meta, record.where)
    if not record.source.reading.utf16_offsets and _after_emoji(document):
        what = "notes with entities after an emoji, which need --utf16-offsets if made in doccano"
        record.source.findings.add(what, record.source.place(record.where))
    yield document


read = reader(documents)


def _annotation(record: Record, given: Any) -> Annotation:
    if isinstance(given, list) and len(given) == 3:
        given = dict(zip(_TRIPLE, given, strict=True))
    if not isinstance(given, dict):
        raise record.error("a label is not [start, end, type]. Export a sequence labeling project.")
    entity = record.inner(given, "an entity")
    spans = [(entity.get("start_offset", int), entity.get("end_offset", int))]
    return Annotation(spans, entity.get("label", str), where=record.where)


def write(documents: Iterable[Document], file: BinaryIO, losses: Counter[str]) -> None:
    for document in documents:
        losses["emoji"] += _after_emoji(document)
        file.write(encode(document))


def _after_emoji(document: Document) -> bool:
    """doccano's editor counts UTF-16 units, scripts count characters, and no quote shows which."""
    found = ASTRAL.search(document.text)
    return found is not None and any(found.start() < entity.end for entity in document.entities)


def encode(document: Document) -> bytes:
    labels = [[entity.start, entity.end, entity.label] for entity in document.entities]
    record = {"id": document.id, "text": document.text, "label": labels}
    return dumps(record | ({"meta": dict(document.meta)} if document.meta else {})) + b"\n"
