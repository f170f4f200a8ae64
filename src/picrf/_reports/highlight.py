"""Notes with their entities highlighted, as one HTML page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import BinaryIO, NamedTuple

from picrf._documents import Document, Entity
from picrf._reports.templating import render

# Easy to tell apart, for the first types to appear. Later types are spread by the golden angle.
_HUES = (12, 210, 140, 275, 45, 180, 325, 85)
_DEPTH = 3
"""How many of the entities over one character its tooltip names."""


class _Piece(NamedTuple):
    """A stretch of a note in which no entity starts or ends."""

    text: str
    inside: list[Entity]
    """The entities over it, innermost first."""
    ending: list[Entity]


def write_html(documents: Iterable[Document], file: BinaryIO) -> None:
    """Write the page, holding one document at a time."""
    totals: Counter[str] = Counter()
    hues: dict[str, int] = defaultdict(
        lambda: _HUES[len(hues)] if len(hues) < len(_HUES) else len(hues) * 137 % 360
    )

    def notes() -> Iterator[tuple[Document, Iterator[_Piece]]]:
        for document in documents:
            totals.update(entity.label for entity in document.entities)
            yield document, _pieces(document)

    render("notes.html", file, notes=notes(), hues=hues, totals=totals, describe=_describe)


def _pieces(document: Document) -> Iterator[_Piece]:
    starting, ending = defaultdict(list), defaultdict(list)
    entities = sorted(document.entities, key=lambda entity: (entity.start, -entity.end))
    for number, entity in enumerate(entities):
        starting[entity.start].append(number)
        ending[entity.end].append(number)
    inside: dict[int, Entity] = {}
    for start, end in pairwise(sorted({0, len(document.text), *starting, *ending})):
        inside.update((number, entities[number]) for number in starting.get(start, ()))
        innermost = list(islice(reversed(inside.values()), _DEPTH))
        ended = [inside.pop(number) for number in reversed(ending.get(end, ()))]
        yield _Piece(document.text[start:end], innermost, ended)


def _describe(entities: Iterable[Entity]) -> str:
    lines = []
    for entity in entities:
        facts = [entity.label, *(f"{name}: {value}" for name, value in entity.attributes.items())]
        if entity.confidence is not None:
            facts.append(f"confidence {entity.confidence:.2f}")
        lines.append(", ".join(facts))
    return "\n".join(lines)
