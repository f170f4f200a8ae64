"""Which pairs of entities a relation may join."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.jit import I32

REACH = 12
"""A target is among so many entities on either side of its source. This keeps time linear."""

_STEPS = np.array([*range(-REACH, 0), *range(1, REACH + 1)], np.int32)
_BLOCK = 4096


class Pairs(NamedTuple):
    """Entities by their numbers, in order of source and then target."""

    source: I32
    target: I32


def candidate_pairs(types: I32, sentences: I32, joins: NDArray[np.bool_]) -> Iterator[Pairs]:
    """Given each entity's type and sentence: the pairs within reach in one sentence whose types
    have `joins[source's, target's]`. Blocks bound the memory, and never part a source's pairs."""
    sources = np.flatnonzero((joins.sum(axis=1) > 0)[types]).astype(np.int32)
    for start in range(0, len(sources), _BLOCK):
        source = sources[start : start + _BLOCK, None]
        target = (source + _STEPS).clip(0, len(types) - 1)
        wanted = (target - source == _STEPS) & (sentences[source] == sentences[target])
        wanted &= joins[types[source], types[target]]
        if wanted.any():
            yield Pairs(source.ravel().repeat(wanted.sum(axis=1)), target[wanted])
