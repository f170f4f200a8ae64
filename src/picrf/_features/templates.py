"""Feature sets, as lists of templates that a model stores and so keeps for good.

A template is one *term*, or a *conjunction* of several joined by `&`. The term `token.suffix3[-1]`
reads the *source* `token` one token to the left, through the *view* `suffix3`.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from picrf._errors import PicrfError

VERSION = 1
"""Of what sources and views mean. A new one can be added without a new version."""

MOST_TERMS = 8
FARTHEST = 9
"""No term reads a token further away."""
BIAS = "token.bias[0]"
"""The template of the one feature that every token has."""

_TERM = re.compile(
    r"(token|word|head|tail|gaps|heading|(?:column|dictionary)[1-9]\d{0,3}|x\d{1,4})"
    r"\.(bias|exact|lower|shape|pattern|(?:prefix|suffix|gram)[1-9])\[([+-]?\d)\]"
)


class Term(NamedTuple):
    source: str
    view: str
    offset: int


def parse(template: str) -> tuple[Term, ...]:
    matches = [_TERM.fullmatch(term) for term in template.split("&")]
    terms = tuple(Term(m[1], m[2], int(m[3])) for m in matches if m)
    if not len(matches) == len(terms) <= MOST_TERMS:
        raise PicrfError("A feature template is not one that this version knows.")
    return terms


def _window(views: str, offsets: Iterable[int], source: str = "token") -> list[str]:
    return [f"{source}.{view}[{offset}]" for offset in offsets for view in views.split()]


def _conjunction(view: str, *offsets: int) -> str:
    return "&".join(_window(view, offsets))


_SET1 = [BIAS, *_window("lower", range(-2, 3))]
_SET2 = [
    *_SET1,
    *_window("shape", range(-2, 3)),
    *_window("prefix2 prefix3 suffix2 suffix3", range(-1, 2)),
]
_CLINICAL = [
    *_SET1,
    *_window("shape", range(-2, 3)),
    *_window("prefix3 suffix2 suffix3 suffix4", range(-1, 2)),
    *_window("exact pattern gram2 gram3 gram4 gram5", [0]),
    *_window("lower prefix2 suffix1 suffix2", [0], "word"),
    *(f"{source}.lower[0]" for source in ("head", "tail", "heading")),
    *(_conjunction("lower", *pair) for pair in [(-2, -1), (-1, 0), (0, 1), (1, 2), (-1, 1)]),
    _conjunction("lower", -1, 0, 1),
    _conjunction("shape", -1, 0, 1),
    "gaps.exact[0]",
    "gaps.exact[0]&token.lower[0]",
]


def feature_set(name: str, *, spacing: bool, columns: int, dictionaries: int) -> list[str]:
    """A file with a word in each row does not say where the spaces were: it has no `spacing`."""
    if name == "columns":
        templates = [f"column{n + 1}.exact[0]" for n in range(columns)]
    else:
        templates = {"set1": _SET1, "set2": _SET2, "clinical": _CLINICAL}[name]
    usable = [template for template in templates if spacing or "gaps." not in template]
    return usable + dictionary_templates(dictionaries)


def dictionary_templates(dictionaries: int) -> list[str]:
    sources = (f"dictionary{n + 1}" for n in range(dictionaries))
    return [template for source in sources for template in _window("exact", range(-1, 2), source)]
