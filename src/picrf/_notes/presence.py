"""Whether the patient has or had what an entity names, as OHDSI defines it for `NOTE_NLP`."""

import re
from collections.abc import Collection, Mapping

from picrf._documents import QUALIFIERS

_TRUE = ("true", "yes", "y", "1")
_NEGATIVE = ("neg", "negative", "negated", "absent")
_NOT_FACTUAL = ("conditional", "hypothetical", "possible", "proposed", "hedged", "uncertain")
_PATIENT = ("", "patient", "pt", "self", "환자", "본인")

# Names and values are compared in lower case, without spaces, hyphens and underscores.
_DENYING: dict[str, tuple[str, ...]] = {
    "polarity": _NEGATIVE,  # Its 1 is present to cTAKES, and its true may mean either.
    **dict.fromkeys(("negation", "negated"), (*_TRUE, *_NEGATIVE)),
    **dict.fromkeys(
        ("conditional", "hypothetical", "ruleout", "generic", "family", "allergy"), _TRUE
    ),
    **dict.fromkeys(
        ("uncertain", "uncertainty", "speculation", "speculated"),
        (*_TRUE, *_NOT_FACTUAL, "indicatorpresent"),
    ),
    **dict.fromkeys(
        ("modality", "contextualmodality", "assertion", "certainty"),
        (*_NEGATIVE, *_NOT_FACTUAL, "generic", "verylow", "associatedwithsomeoneelse", "family"),
    ),
    "temporality": ("hypothetical", "notparticular"),
}
_WHOSE = ("subject", "experiencer")
"""Any value but the patient denies."""
_AFFIRMING: dict[str, tuple[str, ...]] = {
    "polarity": ("", "pos", "positive"),
    **dict.fromkeys(("negation", "negated"), ("", "false", "no", "affirmed")),
    "assertion": ("present",),
}
"""The empty value is that of an entity without the attribute."""
_PAST: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("historical", "history", "historyof"), _TRUE),
    "temporality": ("historical", "past"),
    "doctimerel": ("before",),
}


def term_exists(attributes: Mapping[str, str], looked_for: Collection[str]) -> str | None:
    """N if any attribute denies the term. Otherwise Y, if the model would have seen a denial.

    `looked_for` names the model's attributes, so that their absence has a meaning.
    """
    values = _loosely(dict.fromkeys(looked_for, "") | dict(attributes))
    for name, value in values:
        if value in _DENYING.get(name, ()) or (name in _WHOSE and value not in _PATIENT):
            return "N"
    affirmed = [value in _AFFIRMING[name] for name, value in values if name in _AFFIRMING]
    return "Y" if _has_cues(looked_for) or (affirmed and all(affirmed)) else None


def term_temporal(attributes: Mapping[str, str], looked_for: Collection[str]) -> str | None:
    """What is only hypothetical is neither past nor present."""
    values = _loosely(attributes)
    if any(value in _PAST.get(name, ()) for name, value in values):
        return "past"
    said = {name if value in _TRUE else value for name, value in values}
    return "present" if _has_cues(looked_for) and "hypothetical" not in said else None


def _has_cues(looked_for: Collection[str]) -> bool:
    return all(name in looked_for for name in QUALIFIERS)


def _loosely(attributes: Mapping[str, str]) -> list[tuple[str, str]]:
    def loose(word: str) -> str:
        return re.sub(r"[\s_-]", "", word).lower()

    return [(loose(name), loose(value)) for name, value in attributes.items()]
