"""Annotated notes as someone else might have typed them, with their entities moved along."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from picrf import Document


def retyped(document: Document, change: Callable[[str], str]) -> Document:
    """`change` may add or take away whitespace, and change the case of letters."""
    text = change(document.text)
    places = [n for n, character in enumerate(text) if not character.isspace()]
    sizes = (len(change(character)) * (not character.isspace()) for character in document.text)
    before = [0, *accumulate(sizes)]
    entities = [
        replace(
            entity,
            start=places[before[entity.start]],
            end=places[before[entity.end] - 1] + 1,
            text="",
            fragments=(),
            relations=(),
        )
        for entity in document.entities
    ]
    return Document(document.id, text, entities)


def wrapped_at(width: int) -> Callable[[str], str]:
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return lambda text: "\n".join(map(wrapper.fill, text.split("\n")))
