"""Notes with their entities highlighted, as one HTML page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import BinaryIO, NamedTuple
from urllib.parse import quote

from picrf._documents import Document, Entity
from picrf._reports import marks
from picrf._reports.templating import render

_DEPTH = 3
"""How many of the entities over one character its tooltip names."""


class _Piece(NamedTuple):
    """A stretch of a note in which no entity starts or ends."""

    text: str
    inside: list[Entity]
    """The entities over it, innermost first."""
    ending: list[Entity]
    section: str | None
    """Given where an entity starts whose section is not that of the entity before."""


def write_html(
    documents: Iterable[Document],
    file: BinaryIO,
    *,
    model: str | None = None,
    threshold: float | None = None,
) -> None:
    """Write the page, holding one document at a time. `model` is the name of the model's file."""
    types: Counter[str] = Counter()
    qualified: Counter[str] = Counter()
    hues: dict[str, int] = defaultdict(lambda: marks.hue(len(hues)))

    def notes() -> Iterator[tuple[Document, Iterator[_Piece]]]:
        for document in documents:
            for entity in document.entities:
                types[entity.label] += 1
                qualified.update(marks.qualifiers(entity))
            yield document, _pieces(document)

    render(
        "notes.html",
        file,
        notes=notes(),
        model=model,
        threshold=threshold,
        types=types,
        qualified=qualified,
        hues=hues,
        key=marks.KEY,
        qualifiers=marks.qualifiers,
        remarks=marks.remarks,
        with_confidence=marks.with_confidence,
        describe=_describe,
        anchor=lambda name: quote(str(name), errors="replace"),
    )


def _pieces(document: Document) -> Iterator[_Piece]:
    starting, ending = defaultdict(list), defaultdict(list)
    entities = sorted(document.entities, key=lambda entity: (entity.start, -entity.end))
    for number, entity in enumerate(entities):
        starting[entity.start].append(number)
        ending[entity.end].append(number)
    sections = marks.new_sections(entities)
    inside: dict[int, Entity] = {}
    for start, end in pairwise(sorted({0, len(document.text), *starting, *ending})):
        inside.update((number, entities[number]) for number in starting.get(start, ()))
        innermost = list(islice(reversed(inside.values()), _DEPTH))
        ended = [inside.pop(number) for number in reversed(ending.get(end, ()))]
        yield _Piece(document.text[start:end], innermost, ended, sections.get(start))


def _describe(entities: Iterable[Entity]) -> str:
    """The tooltip, which says whose a stretch is where entities overlap."""
    lines = []
    for entity in entities:
        facts = [entity.label, *marks.qualifiers(entity)]
        if entity.section:
            facts.append(f"section: {entity.section}")
        if entity.confidence is not None:
            facts.append(f"confidence {entity.confidence:.2f}")
        lines.append(", ".join(facts))
    return "\n".join(lines)
