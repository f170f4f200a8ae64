"""Notes and their entities. Spans are the truth; tags are an encoding of them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from itertools import zip_longest
from operator import index
from typing import Any

from picrf import _limits
from picrf._errors import PicrfError

QUALIFIERS = ("negated", "uncertain", "hypothetical", "historical", "family", "allergy")
"""The attributes that cues give. Each is present only when it holds, with the value "true"."""


@dataclass(frozen=True, slots=True)
class Entity:
    """A typed span of a note. Offsets count code points, and `end` is exclusive.

    A discontinuous entity runs from its least start to its greatest end, and lists its
    pieces in `fragments`. Its `section`, `code` and `relations` take no part in `==`.
    """

    start: int
    end: int
    label: str
    text: str = ""
    confidence: float | None = None
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)
    fragments: tuple[tuple[int, int], ...] = field(default=(), repr=False, kw_only=True)
    section: str | None = field(default=None, repr=False, compare=False, kw_only=True)
    code: str | None = field(default=None, repr=False, compare=False, kw_only=True)
    code_confidence: float | None = field(default=None, repr=False, compare=False, kw_only=True)
    relations: "tuple[Relation, ...]" = field(default=(), repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "start", index(self.start))
            object.__setattr__(self, "end", index(self.end))
        except TypeError:
            raise PicrfError("An entity's start and end must be whole numbers.") from None
        if not 0 <= self.start < self.end:
            raise PicrfError(
                f"The offsets {self.start}-{self.end} are not a span. "
                "Give a start of 0 or more, and an end after it."
            )
        if not isinstance(self.label, str) or not self.label.strip():
            raise PicrfError(f"The entity at {self.start}-{self.end} has no type. Give it a label.")


def _unpickle(entity: Entity, state: Sequence[Any]) -> None:
    """A pickle lists the fields of its own release. Those added since keep their defaults."""
    for declared, value in zip_longest(fields(Entity), state, fillvalue=MISSING):
        assert isinstance(declared, Field)
        object.__setattr__(entity, declared.name, declared.default if value is MISSING else value)


Entity.__setstate__ = _unpickle  # type: ignore[attr-defined]


@dataclass(frozen=True, slots=True)
class Relation:
    """A typed link from the entity that holds it to another entity of the same note."""

    label: str
    target: Entity
    """The other entity's span and label. Its other fields are on the note's own copy of it."""
    confidence: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.label, str) or not self.label.strip():
            raise PicrfError("A relation has no type. Give it a label.")
        if not isinstance(self.target, Entity):
            raise PicrfError("A relation's target must be a picrf.Entity.")


def entity_key(entity: Entity) -> tuple[int, int, str]:
    """What tells an entity from the others of its note, and what a relation knows its target by."""
    return entity.start, entity.end, entity.label


def retargeted(entity: Entity, change: Callable[[Entity], Entity | None]) -> Entity:
    """The entity with `change` made to its relations' targets. None drops a relation."""
    relations = tuple(
        relation if target is relation.target else replace(relation, target=target)
        for relation in entity.relations
        if (target := change(relation.target)) is not None
    )
    return entity if relations == entity.relations else replace(entity, relations=relations)


class _Draft(Entity):
    """An entity that is not frozen yet."""

    __slots__ = ()
    __init__, __setattr__, __delattr__ = object.__init__, object.__setattr__, object.__delattr__


def found_entities(
    starts: Iterable[int],
    ends: Iterable[int],
    labels: Iterable[str],
    texts: Iterable[str],
    confidences: Iterable[float | None],
) -> Iterator[Entity]:
    """Entities from our own columns, which need no check. The constructor is much slower."""
    for row in zip(starts, ends, labels, texts, confidences, strict=True):
        entity: Any = _Draft()
        entity.start, entity.end, entity.label, entity.text, entity.confidence = row
        entity.attributes, entity.fragments, entity.relations = {}, (), ()
        entity.section = entity.code = entity.code_confidence = None
        entity.__class__ = Entity
        yield entity


@dataclass(frozen=True, slots=True)
class GivenTokens:
    """The rows of a column file, as spans of its document's text."""

    starts: Sequence[int]
    ends: Sequence[int]
    sentence_ends: Sequence[int]
    """For each sentence, the number of rows up to its end. A line break separates sentences."""
    columns: Sequence[Sequence[str]]
    """`columns[c][row]`: the cells as they were written, the token first and the tag last."""
    characters: bool = False
    """Whether rows are joined by nothing, as are characters or morphemes, not by one space."""
    bounded: bool = False
    """Whether the file marked its documents. If not, this document is just one sentence."""


@dataclass(frozen=True, slots=True)
class Document:
    """A note, with the entities annotated or found in it."""

    id: str | int
    text: str = field(repr=False)
    entities: Sequence[Entity] = field(default=(), repr=False)
    meta: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    tokens: GivenTokens | None = field(default=None, repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        check_note(self.text)
        if self.tokens and len(self.tokens.ends) and self.tokens.ends[-1] > len(self.text):
            raise PicrfError(
                "A document's tokens end past its text. To change the text, pass tokens=None too."
            )
        object.__setattr__(self, "entities", tuple(map(self._checked, self.entities)))

    def _checked(self, entity: Entity) -> Entity:
        if not isinstance(entity, Entity):
            raise PicrfError("A document's entities must be picrf.Entity objects.")
        if not entity.relations:
            return self._quoted(entity)
        if not all(isinstance(relation, Relation) for relation in entity.relations):
            raise PicrfError("An entity's relations must be picrf.Relation objects.")
        return retargeted(self._quoted(entity), self._quoted)

    def _quoted(self, entity: Entity) -> Entity:
        if entity.end > len(self.text):
            raise PicrfError(
                f"The entity at {entity.start}-{entity.end} ends past its note, which has "
                f"{len(self.text)} characters. Offsets must count the characters of the text."
            )
        quote = self.text[entity.start : entity.end]
        if entity.text == quote:
            return entity
        if entity.text:
            raise PicrfError(
                f"The entity at {entity.start}-{entity.end} quotes other text than its note has "
                "there. Correct the offsets, or leave the quote out."
            )
        return replace(entity, text=quote)


def check_note(text: object) -> None:
    """Refuse what is not a note, or is too long to be one."""
    if not isinstance(text, str):
        raise PicrfError(f"A note's text must be a string, not {type(text).__name__}.")
    if len(text) > _limits.NOTE_CHARACTERS:
        raise PicrfError(
            f"A note has {len(text):,} characters, and the limit is "
            f"{_limits.NOTE_CHARACTERS:,}. Split it into smaller notes."
        )


def tidy_entities(entities: Iterable[Entity], types: Collection[str] | None = None) -> list[Entity]:
    """Entities as training and scoring count them: of the chosen types, in the order of the text,
    without whitespace at their edges, and each once.

    The copies of an entity pool their code and relations. Each relation is there once, and only
    if its target is.
    """
    distinct: dict[tuple[int, int, str], Entity] = {}
    relations: dict[tuple[int, int, str], list[Relation]] = {}
    for entity in entities:
        if types is not None and entity.label not in types:
            continue
        entity = _trimmed(entity)
        key = entity_key(entity)
        first = distinct.setdefault(key, entity)
        if entity.code and not first.code:
            distinct[key] = replace(first, code=entity.code, code_confidence=entity.code_confidence)
        if entity.relations:
            relations.setdefault(key, []).extend(retargeted(entity, _trimmed).relations)
    for key, pooled in relations.items():
        once: dict[object, Relation] = {}
        for relation in pooled:
            if (target := entity_key(relation.target)) in distinct:
                once.setdefault((relation.label, target), relation)
        if (kept := tuple(once.values())) != distinct[key].relations:
            distinct[key] = replace(distinct[key], relations=kept)
    return [distinct[key] for key in sorted(distinct)]


def _trimmed(entity: Entity) -> Entity:
    core = entity.text.strip()
    if not core or core == entity.text:
        return entity
    start = entity.start + entity.text.index(core)
    return replace(entity, start=start, end=start + len(core), text=core)


def without_overlaps(entities: Iterable[Entity]) -> list[Entity]:
    """Of overlapping entities keep the longest; ties go to the earlier start, then the type."""
    ranked = sorted(entities, key=lambda e: (e.start - e.end, e.start, e.label))
    taken = bytearray(max((entity.end for entity in ranked), default=0))
    kept = []
    for entity in ranked:
        # What is already kept is no shorter, so it can only overlap by covering an end.
        if not (taken[entity.start] or taken[entity.end - 1]):
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            kept.append(entity)
    return sorted(kept, key=lambda entity: entity.start)
