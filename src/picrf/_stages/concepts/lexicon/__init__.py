"""The lexicon: concepts, their names, and which are kinds of which. Its tables lie beside this."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from picrf._stages.concepts.modifiers import (
    Reading,
    as_head,
    heads_of,
    may_be_shortened,
    shorter_readings,
)
from picrf._stages.concepts.rows import DOUBT, Row, built_in_rows, items_of
from picrf._stages.concepts.spelling import key_of
from picrf._stages.type_names import types_meant_by

_LONGEST_NAME = 100
_NEIGHBOURS = {
    "symptom": ("diagnosis",),
    "diagnosis": ("symptom",),
    "test": ("procedure",),
    "medication": ("procedure",),
    "procedure": ("test", "medication"),
}
"""Corpora draw these lines differently. But insulin as a test is not the drug, nor HIV as a test
the disease."""
_BETWEEN_INGREDIENTS = re.compile(r" [/+] ?|/ ?|\+ ?|-(?=[^\W\d]{5})")
_SHORT_PLURAL = 4
"""The length of one such as `tics`, whose key keeps its ending."""

Sense = tuple[str, Row]
"""A name as its row writes it, and that row."""


class Meaning(NamedTuple):
    """What the lexicon makes of an entity's text and type."""

    concept: str | None = None
    choices: tuple[str, ...] = ()
    """With no concept: those that the name may stand for, if its note bears one out."""
    name: str = ""
    """The part of the text that is a name."""
    row: Row | None = None
    """The concept's, unless the concept says less than the text."""
    is_doubtful: bool = False
    """Whether the name has other meanings, so that only the type chose the concept."""


NO_MEANING = Meaning()


class Lexicon:
    """The built-in rows, and over them the user's own. A concept is known by its English name."""

    def __init__(self, own_rows: Sequence[Row] = ()) -> None:
        self.own_rows = tuple(own_rows)
        self.rows = {row.concept: row for row in (*built_in_rows(), *own_rows)}
        self.meaning_of = lru_cache(2**16)(self._meaning_of)
        """For an entity's text and type. Notes repeat their names, so the answers are kept."""
        self._meaning_of_head = lru_cache(2**14)(self._read_head)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.own_rows,)

    def concepts_named(self, name: str) -> tuple[str, ...]:
        """All that a user may mean by a name, in any spelling. A concept's own name means it."""
        senses = self._senses.get(key_of(name), ())
        own = [row for written, row in senses if written == row.concept]
        if len(own) > 1:
            own = [row for row in own if row.concept == name] or own
        return _concepts(own or (row for _, row in senses))

    def type_of(self, concept: str) -> str:
        """One of the five types. A combination of drugs need have no row."""
        return self.rows[concept].type if concept in self.rows else "medication"

    def broader(self, concept: str) -> set[str]:
        """The concept and all that it is a kind of. A combination is of each ingredient."""
        found, queue = {concept}, [concept]
        for each in queue:
            above = items_of(self.rows[each].broader) if each in self.rows else each.split("/")
            queue += set(above) - found
            found.update(above)
        return found

    def narrower(self, concept: str) -> set[str]:
        """The concept and all the rows that are kinds of it."""
        return {each for each in self.rows if concept in self.broader(each)}

    def nearest_names(self, name: str, most: int = 3) -> list[str]:
        """For a name that may be misspelt."""
        keys = get_close_matches(key_of(name), self._senses, most, cutoff=0.65)
        return [self._senses[key][0][0].removesuffix(DOUBT) for key in keys]

    @cached_property
    def _senses(self) -> dict[str, list[Sense]]:
        """By the key of the name."""
        senses: dict[str, list[Sense]] = {}
        for row in self.rows.values():
            for name in row.names:
                senses.setdefault(key_of(name.removesuffix(DOUBT)), []).append((name, row))
        own = set(self.own_rows)
        for row in own:  # The user's word on a name is the last.
            for key in map(key_of, row.sure_names):
                senses[key] = [(n, r) for n, r in senses[key] if r in own or r.type != row.type]
        senses.pop("", None)
        return senses

    def _meaning_of(self, text: str, entity_type: str) -> Meaning:
        if len(text) > _LONGEST_NAME:
            return NO_MEANING
        text = " ".join(text.split())
        if senses := self._senses_of(text):
            return _chosen(senses, text, types_meant_by(entity_type))
        for reading in shorter_readings(text) if may_be_shortened(text) else ():
            if meaning := self._read(reading, entity_type):
                return meaning
        for head in heads_of(text):
            if meaning := self._meaning_of_head(head, entity_type):
                return meaning
        return self._combination(text, entity_type)

    def _read_head(self, head: str, entity_type: str) -> Meaning | None:
        return self._read(as_head(head), entity_type) if self._senses_of(head) else None

    def _senses_of(self, name: str) -> list[Sense] | None:
        senses = self._senses.get(key_of(name))
        if not senses and len(name) == _SHORT_PLURAL and name.endswith("s"):
            return self._senses.get(key_of(name[:-1]))
        return senses

    def _read(self, reading: Reading, entity_type: str) -> Meaning | None:
        """None if the reading is no name, or none that fits."""
        senses = self._senses_of(reading.name)
        if senses and reading.limits:
            senses = [sense for sense in senses if reading.fits(sense[1].concept, sense[1].type)]
        if not senses:
            return None
        meaning = _chosen(senses, reading.name, types_meant_by(entity_type))
        return meaning._replace(row=None) if reading.is_broader else meaning

    def _combination(self, text: str, entity_type: str) -> Meaning:
        """`Valsartan/amlodipine` is the row of those ingredients, or else a concept of its own."""
        parts = _BETWEEN_INGREDIENTS.split(text)
        if len(parts) < 2:
            return NO_MEANING
        drugs = []
        for part in parts:
            drug = self.meaning_of(part, entity_type)
            if not drug.concept or drug.is_doubtful or self.type_of(drug.concept) != "medication":
                return NO_MEANING
            drugs.append(drug.concept)
        ingredients = _ingredients("/".join(drugs))
        concept = self._combinations.get(ingredients, ingredients)
        return Meaning(concept, name=text, row=self.rows.get(concept))

    @cached_property
    def _combinations(self) -> dict[str, str]:
        return {_ingredients(concept): concept for concept in self.rows if "/" in concept}


@cache
def built_in_lexicon() -> Lexicon:
    return Lexicon()


def _chosen(senses: list[Sense], name: str, types: tuple[str, ...]) -> Meaning:
    """The entity's own type comes first. A neighbouring type, or any if the entity's type says
    nothing, serves only for a name with no doubt."""
    written, row = senses[0]
    if len(senses) == 1 and row.type in types:
        return Meaning(row.concept, (), name, row, written.endswith(DOUBT))
    near = {each for type in types for each in (type, *_NEIGHBOURS[type])} or _NEIGHBOURS.keys()
    senses = [(written, row) for written, row in senses if row.type in near]
    sure = [(written, row) for written, row in senses if not written.endswith(DOUBT)]
    fitting = [(written, row) for written, row in senses if row.type in types] or sure
    if len(_concepts(row for _, row in fitting)) > 1:
        as_written = [sense for sense in fitting if sense[0].removesuffix(DOUBT) == name]
        fitting = as_written or fitting  # `Tg` is not `TG`.
        fitting = [sense for sense in fitting if sense in sure] or fitting
    if len(_concepts(row for _, row in fitting)) != 1:
        return Meaning(choices=_concepts(row for _, row in senses), name=name)
    is_doubtful = any(written.endswith(DOUBT) for written, _ in fitting)
    return Meaning(fitting[0][1].concept, (), name, fitting[0][1], is_doubtful)


def _concepts(rows: Iterable[Row]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(row.concept for row in rows))


def _ingredients(combination: str) -> str:
    return "/".join(sorted(set(combination.split("/"))))
