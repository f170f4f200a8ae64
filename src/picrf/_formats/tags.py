"""The tags of a column file, in any of IO, IOB1, IOB2, BIOES and BILOU."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picrf._formats.annotations import UNTYPED

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
Meaning = tuple[int, str]
"""A tag's role and type."""

_ROLES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
_PREFIXED = re.compile(r"(?P<role>[BIMELSU])(?:[-_](?P<type>\S.*))?", re.IGNORECASE | re.ASCII)
_SUFFIXED = re.compile(r"(?P<type>\S.*)[-_](?P<role>[BIES])")


def meanings(tags: Collection[str]) -> dict[str, Meaning]:
    """Of the distinct values of a file's last column, those that are tags."""
    outside = {tag: (OUTSIDE, "") for tag in ("O", "o") if tag in tags}
    form = max(_PREFIXED, _SUFFIXED, key=lambda form: sum(bool(form.fullmatch(t)) for t in tags))
    inside = {
        tag: (_ROLES[found["role"].upper()], found["type"] or UNTYPED)
        for tag in tags
        if (found := form.fullmatch(tag))
    }
    if outside and not inside:
        inside = {tag: (INSIDE, tag) for tag in tags if tag.strip()}  # IO, with bare types.
    return inside | outside


class Decoded(NamedTuple):
    firsts: NDArray[np.intp]
    lasts: NDArray[np.intp]
    """Each entity's first and last row."""
    labels: list[str]
    repaired: NDArray[np.intp]
    """The first rows of those that break the scheme which most of them follow."""


def decode(known: Sequence[Meaning], tags: NDArray[np.int32], opens: NDArray[np.bool_]) -> Decoded:
    """`tags` gives each row's place in `known`, and `opens` marks the first row of each sentence.

    Every scheme decodes alike: a row goes on with the entity above it if their types agree, it
    begins none, and the row above ends none.
    """
    types, kinds = np.unique(np.array([kind for _, kind in known], object), return_inverse=True)
    role, kind = np.array([role for role, _ in known], np.int8)[tags], kinds[tags]
    follows = ~opens & (kind == np.roll(kind, 1))
    unfinished = (role == BEGIN) | (role == INSIDE)
    goes_on = follows & ((role == INSIDE) | (role == END)) & np.roll(unfinished, 1)
    firsts = np.flatnonzero((role != OUTSIDE) & ~goes_on)
    lasts = np.flatnonzero((role != OUTSIDE) & ~np.roll(goes_on, -1))

    opening, closing = role[firsts], role[lasts]
    iob2 = (opening == BEGIN) & unfinished[lasts]
    iob1 = ((opening == INSIDE) | ((opening == BEGIN) & follows[firsts])) & unfinished[lasts]
    bioes = (opening == SINGLE) | ((opening == BEGIN) & (closing == END))
    legal = max(iob2, iob1, bioes, key=np.count_nonzero)
    return Decoded(firsts, lasts, types[kind[firsts]].tolist(), firsts[~legal])
