"""What is written beside a marked entity, alike in `tag --to html` and on the service's page.

`templates/marks.css` draws it.
"""

from collections.abc import Iterable

from picrf._documents import QUALIFIERS, Entity

KEY = {
    "negated": "said to be absent",
    "uncertain": "suspected, not established",
    "hypothetical": "may happen later",
    "historical": "in the past",
    "family": "of a relative",
    "allergy": "named as an allergy",
}
"""What each qualifier says of its entity."""

# Easy to tell apart, for the first types. Later types are spread by the golden angle.
_HUES = (12, 210, 140, 275, 45, 180, 325, 85)

_DENIALS = {
    "polarity": ("neg", "negative", "negated"),
    "negation": ("true", "yes", "neg", "negated"),
    "negated": ("true", "yes", "neg", "negated"),
    "assertion": ("absent",),
}
"""How corpora spell negation as an attribute, which a model then learns."""


def hue(number: int) -> int:
    """The colour of the type with this number."""
    return _HUES[number] if number < len(_HUES) else number * 137 % 360


def qualifiers(entity: Entity) -> list[str]:
    """The qualifiers that hold. A learned negation, such as `POLARITY NEG`, counts as `negated`."""
    holding = {name for name, value in entity.attributes.items() if value == "true"}
    if any(v.lower() in _DENIALS.get(name.lower(), ()) for name, v in entity.attributes.items()):
        holding.add("negated")
    return [name for name in QUALIFIERS if name in holding]


def remarks(entity: Entity, note: str) -> list[str]:
    """Its other attributes, its code and its relations, in a few words each."""
    said = [
        f"{name}: {value}"
        for name, value in entity.attributes.items()
        if not (name in QUALIFIERS and value == "true")
    ]
    if entity.code is not None:
        said.append(with_confidence(f"code {entity.code}", entity.code_confidence))
    for relation in entity.relations:
        target = note[relation.target.start : relation.target.end]
        said.append(with_confidence(f"{relation.label} → {target}", relation.confidence))
    return said


def new_sections(entities: Iterable[Entity]) -> dict[int, str]:
    """The section of each entity that is not in that of the one before, by the entity's start."""
    changes, current = {}, None
    for entity in entities:
        if entity.section != current:
            changes[entity.start], current = entity.section or "no section", entity.section
    return changes


def with_confidence(words: str, confidence: float | None) -> str:
    return words if confidence is None else f"{words} ({confidence:.2f})"
