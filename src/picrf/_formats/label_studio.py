"""Label Studio's JSON: tasks, each with a note in `data` and regions in a `result`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from picrf._documents import Document
from picrf._formats.annotations import ASTRAL, Annotation, Offsets, assemble, check_depth, fitted
from picrf._formats.configuration import LABELS, NOTE, control_name
from picrf._formats.links import Link, links_of
from picrf._formats.output import note_losses
from picrf._formats.records import Record, dumps, reader


def documents(task: Record) -> Iterator[Document]:
    if "data" not in task.fields:
        raise task.error('"data" is missing. Export from Label Studio as JSON, not JSON-MIN.')
    data = task.inner(task.fields["data"], '"data"')
    result = _result(task)
    if result is None:
        place = task.source.place(task.where)
        task.source.findings.add("tasks left out, since nobody annotated them", place)
        return
    key = _note_key(data, result)
    text = data.get(key, str)
    annotations, places = _annotations(result)
    annotations, links = _in_code_points(task, text, annotations), _links(result, places)
    own_id = key != "id" and type(data.fields.get("id")) in (str, int)
    id, meta = (data if own_id else task).id(), data.others(key, "id")
    yield assemble(task.source, id, text, annotations, meta, task.where, links)


read = reader(documents)


def _result(task: Record) -> list[Record] | None:
    """The regions of the ground truth, else of the last annotation, else of the last prediction."""
    findings, place = task.source.findings, task.source.place(task.where)
    given = task.each("annotations") or task.each("completions")
    if done := [each for each in given if not each.fields.get("was_cancelled")]:
        if len(done) > 1:
            findings.add("tasks annotated more than once, of which one is read", place)
        truths = [each for each in done if each.fields.get("ground_truth")]
        return (truths or done)[-1].each("result")
    # An export lists predictions by their ids alone.
    predictions = [each for each in task.get("predictions", list, ()) if isinstance(each, dict)]
    if given or not predictions:
        return None
    findings.add("tasks with no annotation, whose prediction is read", place)
    return task.inner(predictions[-1], "a prediction").each("result")


def _note_key(data: Record, result: list[Record]) -> str:
    strings = [key for key, value in data.fields.items() if isinstance(value, str) and key != "id"]
    named = [region.fields.get("to_name") for region in result[:1]]
    for key in (*named, "text"):
        if key in strings:
            return str(key)
    if len(strings) != 1:
        raise data.error('it is not clear which field of "data" is the note. Name it "text".')
    return strings[0]


def _annotations(result: list[Record]) -> tuple[list[Annotation], dict[str, int]]:
    """A region's labels are entities, and its per-region choices are their attributes.

    With them comes the place of each region's first entity, by the region's id.
    """
    annotations: list[Annotation] = []
    places: dict[str, int] = {}
    attributes: dict[str, dict[str, str]] = {}
    for number, region in enumerate(result):
        value = region.inner(region.get("value", dict, {}), '"value"')
        if "start" not in value.fields:
            continue  # A relation, or a choice about the whole note.
        id = str(region.fields.get("id", number))
        shared = attributes.setdefault(id, {})
        if choices := value.get("choices", list, None):
            shared[region.get("from_name", str)] = ",".join(map(str, choices))
        elif region.get("type", str, "labels") == "labels":
            spans = [(value.get("start", int), value.get("end", int))]
            quote, confidence = value.get("text", str, None), _score(region)
            places.setdefault(id, len(annotations))
            for label in value.get("labels", list, None) or [""]:
                annotations.append(
                    Annotation(
                        spans, str(label), quote, region.where, confidence, shared, _unescaped
                    )
                )
        elif "labels" in region.get("type", str):
            what = "regions left out, since they are not spans of plain text"
            region.source.findings.add(what, region.source.place(region.where))
    return annotations, places


def _links(result: list[Record], places: dict[str, int]) -> Iterator[Link]:
    for region in result:
        if region.fields.get("type") == "relation":
            a, b = (places.get(region.name(end) or "") for end in ("from_id", "to_id"))
            ways = {"left": [(b, a)], "bi": [(a, b), (b, a)]}
            for first, second in ways.get(region.get("direction", str, ""), [(a, b)]):
                for label in region.get("labels", list, None) or [""]:
                    yield Link(str(label), first, second, region.where, _score(region))


def _score(region: Record) -> float | None:
    score = region.fields.get("score")
    return float(score) if isinstance(score, int | float) and 0 <= score <= 1 else None


def _unescaped(quote: str) -> str:
    """The editor writes a line break in a quote as a backslash and an n."""
    return quote.replace("\\n", "\n")


def _in_code_points(task: Record, text: str, annotations: list[Annotation]) -> list[Annotation]:
    """Some versions count an emoji as two, as a browser does. The quotes show which one it was."""
    if task.source.reading.utf16_offsets or not ASTRAL.search(text):
        return annotations
    check_depth(task.source, text, annotations)
    if task.source.reading.crlf_as_one:
        text = text.replace("\r\n", "\n")
    from_utf16 = Offsets(text).from_utf16
    converted = [
        replace(each, spans=[(from_utf16(start), from_utf16(end)) for start, end in each.spans])
        for each in annotations
    ]
    return max(annotations, converted, key=lambda way: sum(bool(fitted(a, text)) for a in way))


def write(documents: Iterable[Document], file: BinaryIO, losses: Counter[str]) -> None:
    file.write(b"[")
    for number, document in enumerate(documents):
        file.write((b",\n" if number else b"\n") + encode(document, losses=losses))
    file.write(b"\n]\n")


def encode(document: Document, *, losses: Counter[str] | None = None) -> bytes:
    """One task, with the entities as a prediction."""
    losses = Counter() if losses is None else losses
    note_losses(document, "label-studio", losses)
    result: list[dict[str, Any]] = []
    for number, entity in enumerate(document.entities, 1):
        span = {"start": entity.start, "end": entity.end, "text": entity.text}
        region = {"id": f"e{number}", "from_name": LABELS, "to_name": NOTE, "type": "labels"}
        score = {} if entity.confidence is None else {"score": float(entity.confidence)}
        result.append({**region, "value": span | {"labels": [entity.label]}, **score})
        for name, value in entity.attributes.items():
            choice = {"from_name": control_name(name), "type": "choices"}
            result.append(region | choice | {"value": span | {"choices": [str(value)]}})
    for link in links_of(document, losses):
        ends = {"from_id": f"e{link.first}", "to_id": f"e{link.second}", "direction": "right"}
        score = {} if link.confidence is None else {"score": float(link.confidence)}
        result.append({"type": "relation", **ends, "labels": [link.label], **score})
    data = {"text": document.text, "id": document.id}
    data |= {"meta": dict(document.meta)} if document.meta else {}  # type: ignore[dict-item]
    return dumps({"data": data, "predictions": [{"model_version": "picrf", "result": result}]})
