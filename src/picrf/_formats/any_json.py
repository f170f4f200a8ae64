"""JSON of no named format: each record shows by its keys which tool wrote it."""

from collections.abc import Iterator

from picrf._documents import Document
from picrf._formats import bioc_json, doccano, jsonl, label_studio, prodigy
from picrf._formats.records import Record, reader


def documents(record: Record) -> Iterator[Document]:
    fields = record.fields
    entities = fields.get("entities")
    if isinstance(entities, list) and entities:
        is_doccano = not isinstance(entities[0], dict) or "start_offset" in entities[0]
        return doccano.documents(record) if is_doccano else jsonl.documents(record)
    if "text" not in fields and ("documents" in fields or "passages" in fields):
        return bioc_json.documents(record)
    if isinstance(fields.get("data"), dict) or "annotation_id" in fields:
        return label_studio.documents(record)
    if "spans" in fields or fields.get("answer") in ("accept", "reject", "ignore"):
        return prodigy.documents(record)
    if "relations" in fields or isinstance(fields.get("label", fields.get("labels")), list):
        return doccano.documents(record)
    return jsonl.documents(record)


read = reader(documents)
