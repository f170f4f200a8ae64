"""Variants: training notes as someone else might have typed them.

A CRF that has seen only tidy text leans on letter case and on the spaces between Korean words.
Notes in capitals, in lower case, or typed with few spaces then lose many entities. So notes
are trained on a second time in one of those forms.
"""

import math
import random
import re
from collections.abc import Callable, Iterator, Sequence

from picrf._documents import Document

_LETTERS = re.compile(r"[A-Za-z]+")
_HANGUL = re.compile(r"[가-힣]+")
_SPACES_BESIDE_HANGUL = re.compile(r"(?<=[가-힣]) +| +(?=[가-힣])")
_LEAST_SHARE = 0.2
"""Of a note's characters, that a script must have for its variants to be worth their time."""
_MOST_CHARACTERS = 600_000
"""To make variants of. More would add time, and teach nothing new."""


def without_spaces(text: str) -> str:
    return _SPACES_BESIDE_HANGUL.sub("", text)


def with_fewer_spaces(text: str) -> str:
    choose = random.Random(len(text))
    return _SPACES_BESIDE_HANGUL.sub(lambda spaces: spaces[0] * (choose.random() >= 0.3), text)


_ROTA: list[tuple[re.Pattern[str], list[Callable[[str], str]]]] = [
    (_LETTERS, [str.lower, str.lower, str.upper]),
    (_HANGUL, [without_spaces, without_spaces, with_fewer_spaces]),
]
"""By script: the forms that notes take in turn."""


def variants_of(documents: Sequence[Document]) -> Iterator[tuple[int, str]]:
    """Each variant's text, after the number of its document."""
    step = math.ceil(sum(len(document.text) for document in documents) / _MOST_CHARACTERS)
    for turn, origin in enumerate(range(0, len(documents), step)):
        text = documents[origin].text
        for script, forms in _ROTA:
            if sum(map(len, script.findall(text))) > _LEAST_SHARE * len(text):
                variant = forms[turn % len(forms)](text)
                if variant != text:
                    yield origin, variant
