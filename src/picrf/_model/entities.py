"""From the table of spans to `Entity` objects, and back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import isnan
from typing import Any

from picrf._documents import Entity, Relation, found_entities
from picrf._stages.spans import Spans
from picrf._text.tokens import Tokens

_fill = object.__setattr__
"""Sets a field of an entity that nobody else has seen yet."""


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
        [spans.types[kind] for kind in spans.type.tolist()],
        [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)],
        spans.confidence.tolist(),
    )
    descriptions = _Descriptions(spans)
    return (
        descriptions.fill(list(islice(entities, count)), first)
        for first, count in zip(cuts.tolist(), counts.tolist(), strict=False)
    )


def described(entities: Sequence[Entity], spans: Spans, places: Sequence[int]) -> list[Entity]:
    """The entities with what the table says of them, in place of what they came with. Row n is
    of `entities[places[n]]`."""
    blank: dict[str, Any] = {"section": None, "code": None, "code_confidence": None}
    copies = [replace(entity, attributes={}, relations=(), **blank) for entity in entities]
    _Descriptions(spans).fill([copies[place] for place in places], 0)
    return copies


class _Descriptions:
    """What stages have said of some rows. Most say nothing of most, so only those are listed."""

    def __init__(self, spans: Spans) -> None:
        self._attributes: dict[int, dict[str, str]] = {}
        for name, column in spans.attributes.items():
            (rows,) = (column.numbers >= 0).nonzero()
            for row, number in zip(rows.tolist(), column.numbers[rows].tolist(), strict=True):
                self._attributes.setdefault(row, {})[name] = column.values[number]

        self._fields: dict[str, list[Any]] = {
            name: spans.columns[name].tolist()
            for name in ("section", "code")
            if name in spans.columns and (spans.columns[name].numbers >= 0).any()
        }
        if "code" in self._fields:
            confidences = spans.columns["code_confidence"].tolist()
            self._fields["code_confidence"] = [None if isnan(c) else c for c in confidences]

        self._links: dict[int, list[tuple[Any, ...]]] = {}
        if spans.links:
            for source, *link in zip(*(column.tolist() for column in spans.links), strict=True):
                self._links.setdefault(source, []).append(tuple(link))

    def fill(self, entities: list[Entity], first: int) -> list[Entity]:
        """The entities are those of one note, which begins at the row `first`."""
        for name, values in self._fields.items():
            for entity, value in zip(entities, values[first : first + len(entities)], strict=True):
                _fill(entity, name, value)
        rows = range(first, first + len(entities))
        for row in filter(self._attributes.__contains__, rows if self._attributes else ()):
            _fill(entities[row - first], "attributes", self._attributes[row])
        for row in filter(self._links.__contains__, rows if self._links else ()):
            relations = (
                Relation(label, _bare(entities[target - first]), confidence)
                for target, label, confidence in self._links[row]
            )
            _fill(entities[row - first], "relations", tuple(relations))
        return entities


def _bare(entity: Entity) -> Entity:
    return Entity(entity.start, entity.end, entity.label, entity.text)
