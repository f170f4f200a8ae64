"""Synthetic Korean-English discharge notes, written and labelled by a language model.

A blank line separates notes. In `training.txt`, `[s 복통]` is an entity whose type begins with
that letter, and `[s- 복통]` is a negated one.
"""

import re
from importlib.resources import files

from picrf._documents import Document, Entity

TYPES = ("symptom", "test", "diagnosis", "medication", "procedure")

_TYPE_OF_LETTER = {name[0]: name for name in TYPES}
_MARK = re.compile(r"\[(?P<letter>[a-z])(?P<negated>-?) (?P<words>[^]]+)]")


def training_notes() -> list[Document]:
    return _notes("training")


def unseen_notes() -> list[Document]:
    """Notes without entities. Some of their terms are in no training note."""
    return _notes("unseen")


def _notes(name: str) -> list[Document]:
    notes = files(__name__).joinpath(f"{name}.txt").read_text("utf-8").strip().split("\n\n")
    return [_unmarked(f"{name}-{number:02}", note + "\n") for number, note in enumerate(notes, 1)]


def _unmarked(name: str, marked: str) -> Document:
    entities = []
    markup = 0
    for mark in _MARK.finditer(marked):
        start, length = mark.start() - markup, len(mark["words"])
        attributes = {"POLARITY": "NEG"} if mark["negated"] else {}
        label = _TYPE_OF_LETTER[mark["letter"]]
        entities.append(Entity(start, start + length, label, attributes=attributes))
        markup += len(mark[0]) - length
    return Document(name, _MARK.sub(r"\g<words>", marked), entities)
