"""Variants: training notes as someone else might have typed them.

A CRF that has seen only tidy text leans on letter case and on the spaces between Korean words.
Notes in capitals, in lower case, or typed with few spaces then lose many entities. So notes
are trained on a second time in one of those forms.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from picrf._documents import Document, Entity

_LETTERS = re.compile(r"[A-Za-z]+")
_HANGUL = re.compile(r"[가-힣]+")
_SPACES_BESIDE_HANGUL = re.compile(r"(?<=[가-힣]) +| +(?=[가-힣])")
_LEAST_SHARE = 0.2
"""Of a note's characters, that a script must have for its variants to be worth their time."""
_MOST_CHARACTERS = 600_000
"""To make variants of. More would add time, and teach nothing new."""


def _recased(change: Callable[[str], str]) -> Callable[[Document], Document]:
    def recase(document: Document) -> Document:
        text = change(document.text)
        if len(text) != len(document.text):  # `ß` has no capital of one character.
            text = "".join(new if len(new := change(c)) == 1 else c for c in document.text)
        entities = [Entity(entity.start, entity.end, entity.label) for entity in document.entities]
        return replace(document, text=text, entities=entities)

    return recase


def _unspaced(share: float) -> Callable[[Document], Document]:
    def unspace(document: Document) -> Document:
        text, random = document.text, np.random.default_rng(len(document.text))
        kept = np.ones(len(text), bool)
        for spaces in _SPACES_BESIDE_HANGUL.finditer(text):
            kept[slice(*spaces.span())] = random.random() >= share
        moved = np.append(0, kept.cumsum())
        entities = [
            Entity(moved[entity.start], moved[entity.end], entity.label)
            for entity in document.entities
            if moved[entity.start] < moved[entity.end]
        ]
        text = "".join(c for c, keep in zip(text, kept, strict=True) if keep)
        return Document(document.id, text, entities)

    return unspace


in_capitals, in_lower_case = _recased(str.upper), _recased(str.lower)
without_spaces, with_fewer_spaces = _unspaced(1.0), _unspaced(0.3)

_ROTA = [
    (_LETTERS, [in_lower_case, in_lower_case, in_capitals]),
    (_HANGUL, [without_spaces, without_spaces, with_fewer_spaces]),
]
"""By script: the forms that notes take in turn."""


def variants_of(documents: Sequence[Document]) -> tuple[list[Document], list[int]]:
    """The variants, and the number of the document that each was made from."""
    step = math.ceil(sum(len(document.text) for document in documents) / _MOST_CHARACTERS)
    variants, origins = [], []
    for turn, origin in enumerate(range(0, len(documents), step)):
        document = documents[origin]
        for script, forms in _ROTA:
            if sum(map(len, script.findall(document.text))) > _LEAST_SHARE * len(document.text):
                variant = forms[turn % len(forms)](document)
                if variant.text != document.text:
                    variants.append(variant)
                    origins.append(origin)
    return variants, origins
