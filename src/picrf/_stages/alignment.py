"""From entities, whose offsets count characters, to spans of tokens."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from picrf._documents import Entity
from picrf._runtime.jit import I32s
from picrf._stages.spans import Spans
from picrf._text.tokens import Tokens


def covering_tokens(
    tokens: Tokens, entities: Sequence[Sequence[Entity]]
) -> tuple[I32s, np.ndarray]:
    """For each note's entities in turn: the first and last tokens that each touches, and whether
    it starts and ends with them. If it touches none, the last comes before the first."""
    offsets = tokens.note_offsets[:-1].repeat([len(some) for some in entities])
    starts = np.array([e.start for some in entities for e in some], np.int64) + offsets
    ends = np.array([e.end for some in entities for e in some], np.int64) + offsets
    token_starts, token_ends = tokens.offsets(slice(None), slice(None))
    firsts, lasts = token_ends.searchsorted(starts, "right"), token_starts.searchsorted(ends) - 1
    fits = (np.append(token_starts, -1)[firsts] == starts) & (
        np.append(token_ends, -1)[lasts] == ends
    )
    return np.column_stack([firsts, lasts]).astype(np.int32), fits


def spans_of(
    tokens: Tokens, entities: Sequence[Sequence[Entity]], types: Sequence[str]
) -> tuple[Spans, NDArray[np.intp]]:
    """A row for each of the notes' entities that touches a token, and for each row its entity's
    place among them all. `types` holds every label."""
    number = {name: n for n, name in enumerate(types)}
    kinds = np.array([number[entity.label] for some in entities for entity in some], np.int32)
    rows = np.column_stack([covering_tokens(tokens, entities)[0], kinds])
    places = np.flatnonzero(rows[:, 0] <= rows[:, 1])
    places = places[rows[places, 0].argsort(kind="stable")]
    return Spans(rows[places], np.ones(len(places)), types), places
