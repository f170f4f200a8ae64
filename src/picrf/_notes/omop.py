"""The NOTE_NLP table of the OMOP Common Data Model, version 5.4."""

import datetime
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from picrf._documents import Document
from picrf._version import __version__

COLUMNS = (
    "note_nlp_id",
    "note_id",
    "section_concept_id",
    "snippet",
    "offset",
    "lexical_variant",
    "note_nlp_concept_id",
    "note_nlp_source_concept_id",
    "nlp_system",
    "nlp_date",
    "nlp_datetime",
    "term_exists",
    "term_temporal",
    "term_modifiers",
)
_VARIANT_LENGTH, _MODIFIERS_LENGTH = 250, 2000

# For each attribute that bears on it, the values by which the patient has or lacks the condition.
# The empty value is that of an entity without the attribute.
_NEGATION: dict[str, tuple[str, ...]] = {
    "Y": ("", "false", "no", "affirmed"),
    "N": ("true", "yes", "neg", "negated"),
}
_EXISTENCE: dict[str, dict[str, tuple[str, ...]]] = {
    "polarity": {"Y": ("", "pos", "positive"), "N": ("neg", "negative", "negated")},
    "negation": _NEGATION,
    "negated": _NEGATION,
    "assertion": {
        "Y": ("present",),
        "N": ("absent", "conditional", "hypothetical", "associated_with_someone_else"),
    },
}


def rows(
    documents: Iterable[Document], learned: Collection[str], first_id: int
) -> Iterator[tuple[Any, ...]]:
    """`learned` names the attributes that were looked for, so that their absence has a meaning."""
    system, today = f"picrf {__version__}", datetime.date.today().isoformat()
    found = ((document.id, entity) for document in documents for entity in document.entities)
    for number, (note_id, entity) in enumerate(found, first_id):
        modifiers = f"type={entity.label};end={entity.end}"
        if entity.confidence is not None:
            modifiers += f";confidence={entity.confidence:.4f}"
        for name, value in entity.attributes.items():
            modifiers += f";{name}={value}"
        yield (
            *(number, note_id, None, None, entity.start, entity.text[:_VARIANT_LENGTH], None, None),
            *(system, today, None, term_exists(entity.attributes, learned), None),
            modifiers[:_MODIFIERS_LENGTH],
        )


def term_exists(attributes: Mapping[str, str], learned: Collection[str]) -> str | None:
    """N if any attribute denies the term, Y if all that bear on it affirm it, and else no claim."""
    answers = set()
    for name in (*learned, *attributes):
        if meanings := _EXISTENCE.get(name.lower()):
            value = attributes.get(name, "").lower()
            answers.add(next((key for key, values in meanings.items() if value in values), None))
    return "N" if "N" in answers else "Y" if answers == {"Y"} else None
