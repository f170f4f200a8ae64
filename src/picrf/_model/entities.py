"""From the table of spans to `Entity` objects, and back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from picrf._documents import Entity, Relation, found_entities
from picrf._fields import FIELDS
from picrf._stages.spans import IMPLIED, Categorical, Spans
from picrf._text.tokens import Tokens

_fill = object.__setattr__
"""Sets a field of an entity that nobody else has seen yet."""
_Links = dict[int, list[tuple[Any, ...]]]
"""For the row of a source, each relation's target row, label and confidence."""


def entities_by_note(tokens: Tokens, spans: Spans) -> Iterator[list[Entity]]:
    """Each note's entities, which are made only when it is that note's turn. A whole batch of them
    would live long enough to set off the garbage collector's full passes."""
    starts, ends = tokens.offsets(spans.first, spans.last)
    cuts, text = spans.first.searchsorted(tokens.note_bounds), tokens.text
    counts = cuts[1:] - cuts[:-1]
    note_offsets = tokens.note_offsets[:-1].repeat(counts)
    entities = found_entities(  # Without its swap of `__class__`, tagging takes a fifth longer.
        (starts - note_offsets).tolist(),
        (ends - note_offsets).tolist(),
        map(spans.types.__getitem__, spans.type.tolist()),
        [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)],
        spans.confidence.tolist(),
        _attributes(spans),
        _fields(spans),
    )
    links = _links(spans)
    return (
        _linked(list(islice(entities, count)), links, first)
        for first, count in zip(cuts.tolist(), counts.tolist(), strict=False)
    )


def described(entities: Sequence[Entity], spans: Spans, places: Sequence[int]) -> list[Entity]:
    """The entities with what the table says of them, in place of what they came with. Row n is
    of `entities[places[n]]`."""
    copies = [replace(entity, attributes={}, relations=(), fields={}) for entity in entities]
    in_rows = [copies[place] for place in places]
    for entity, attributes, fields in zip(in_rows, _attributes(spans), _fields(spans), strict=True):
        _fill(entity, "attributes", attributes)
        _fill(entity, "fields", fields)
    _linked(in_rows, _links(spans), 0)
    return copies


def _attributes(spans: Spans) -> Iterator[dict[str, str]]:
    sets, numbers = spans.attribute_sets
    return map(dict.copy, map(sets.__getitem__, numbers.tolist()))


def _fields(spans: Spans) -> list[dict[str, Any]]:
    """A row starts from what its attributes imply. The other fields are empty in most rows, so only
    their cells with a value are visited."""
    implied = [
        {name: value for name in IMPLIED if (value := getattr(each, name)) is not None}
        for each in spans.presences
    ]
    by_row = list(map(dict.copy, map(implied.__getitem__, spans.attribute_sets[1].tolist())))
    for name in filter(spans.columns.__contains__, FIELDS):
        column = spans.columns[name]
        is_categorical = isinstance(column, Categorical)
        cells = column.numbers if is_categorical else column
        if len(rows := (cells >= 0 if is_categorical else cells == cells).nonzero()[0]):
            values = cells.take(rows).tolist()
            values = map(column.values.__getitem__, values) if is_categorical else values
            for row, value in zip(rows.tolist(), values, strict=True):
                by_row[row][name] = value
    return by_row


def _links(spans: Spans) -> _Links:
    links: _Links = {}
    if spans.links:
        for source, *link in zip(*(column.tolist() for column in spans.links), strict=True):
            links.setdefault(source, []).append(tuple(link))
    return links


def _linked(entities: list[Entity], links: _Links, first: int) -> list[Entity]:
    """The entities are those of one note, which begins at the row `first`."""
    for row in filter(links.__contains__, range(first, first + len(entities)) if links else ()):
        relations = (
            Relation(label, _bare(entities[target - first]), confidence)
            for target, label, confidence in links[row]
        )
        _fill(entities[row - first], "relations", tuple(relations))
    return entities


def _bare(entity: Entity) -> Entity:
    return Entity(entity.start, entity.end, entity.label, entity.text)
