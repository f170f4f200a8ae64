"""The forms in which names are compared.

Saved models depend on these rules, which belong to version 1 of the codes stage.
"""

import re
import unicodedata
from collections.abc import Sequence

from picrf._features.sources import Strings
from picrf._runtime.hashing import hash_spans
from picrf._runtime.jit import U64

_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[+<>≤≥%#]|-(?<=[\w(]-)(?![\s]*\w)")
"""Letters, a number, or a sign that tells names apart, as in `ER+` and `ER-`."""


def words_of(name: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", name).replace("\xad", "").lower())


def name_keys(names: Sequence[str]) -> U64:
    """Names have the same key if only case, spacing and punctuation tell them apart."""
    return hash_spans(*Strings.of([_plain(words_of(name)) for name in names]))


def _plain(words: list[str]) -> str:
    """Numbers stay apart, since `C3-4` is not `C34`."""
    return "".join([f"{word} " if word[0].isdigit() else word for word in words])
