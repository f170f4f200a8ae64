"""The state graph. A state is a tag and a memory; model types differ in what they remember."""

from array import array
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picrf import _limits
from picrf._crf.tags import Tag
from picrf._errors import PicrfError
from picrf._runtime.jit import I32, U32


class State(NamedTuple):
    tag: Tag | None
    memory: Hashable


BOUNDARY = State(None, None)
"""Where each sequence comes from and returns to. Its edges hold the start and end weights."""


def first_order(before: State, tag: Tag) -> Hashable:
    return None


def second_order(before: State, tag: Tag) -> Hashable:
    return before.tag


def precursor(before: State, tag: Tag) -> Hashable:
    """Lee and Choi's induction: an outside token carries the type of the entity before it."""
    if tag.type is not None or before.tag is None:
        return None
    return before.tag.type or before.memory


_MEMORIES = {
    "first-order": first_order,
    "second-order": second_order,
    "precursor": precursor,
    "precursor-unshared": precursor,
}


class Wiring(NamedTuple):
    """A graph as kernels see it. Edges are numbered by target, and the boundary state is last."""

    column: U32
    """By state: the column of emissions that it reads."""
    tag_bounds: U32
    """The states of each tag."""
    in_bounds: U32
    source: U32
    """The edges into each state, and where each edge comes from."""
    out_bounds: U32
    out_edge: U32
    out_target: U32
    """The edges out of each state, and where each of those leads."""


@dataclass(frozen=True)
class Graph:
    tags: Sequence[Tag]
    states: Sequence[State]
    """Ordered by tag, with the boundary last."""
    tag: I32
    column: I32
    """By state. A tag's states share a column of emissions, except in `precursor-unshared`."""
    source: I32
    target: I32
    """By edge."""

    @property
    def columns(self) -> int:
        return int(self.column[-1])

    def edges_between(self, sources: I32, targets: I32) -> NDArray[np.intp]:
        """The number of the edge from each source to its target, which must exist."""
        size = np.int64(len(self.states))
        return (self.target * size + self.source).searchsorted(targets * size + sources)

    @cached_property
    def wiring(self) -> Wiring:
        states = np.arange(len(self.states) + 1)
        out_edge = self.source.argsort(kind="stable")
        arrays = (
            self.column,
            self.tag.searchsorted(np.arange(len(self.tags) + 1)),
            self.target.searchsorted(states),
            self.source,
            self.source[out_edge].searchsorted(states),
            out_edge,
            self.target[out_edge],
        )
        return Wiring(*(each.astype(np.uint32) for each in arrays))


def build_graph(
    model_type: str, tags: Sequence[Tag], allows: Callable[[Tag | None, Tag | None], bool]
) -> Graph:
    """Every state and edge that a legal tag sequence can reach, and no other.

    A state has one edge for each tag that may follow, so paths and tag sequences correspond
    one to one. Saved models list their transitions in the order made here.
    """
    remember = _MEMORIES[model_type]
    followers = {a: [b for b in tags if allows(a, b)] for a in (None, *tags)}
    states, number, edges = [BOUNDARY], {BOUNDARY: 0}, array("i")
    for source, state in enumerate(states):
        for tag in followers[state.tag]:
            following = State(tag, remember(state, tag))
            if number.setdefault(following, len(states)) == len(states):
                states.append(following)
            edges.extend((source, number[following]))
        if source and allows(state.tag, None):
            edges.extend((source, 0))
        if len(states) > _limits.STATES or len(edges) > 2 * _limits.EDGES:
            raise PicrfError(
                f"A {model_type} model of {len(tags)} tags is past the limit of "
                f"{_limits.STATES:,} states or {_limits.EDGES:,} edges. "
                "Use fewer types, the iob2 scheme, or another model type."
            )

    tag_number = {tag: n for n, tag in enumerate((*tags, None))}
    tag_of = np.array([tag_number[state.tag] for state in states], np.int32)
    order = tag_of.argsort(kind="stable")
    sources, targets = order.argsort().astype(np.int32)[np.reshape(edges, (-1, 2)).T]
    by_target = np.lexsort((sources, targets))
    unshared = model_type == "precursor-unshared"
    return Graph(
        tags=tags,
        states=[states[n] for n in order],
        tag=tag_of[order],
        column=np.arange(len(states), dtype=np.int32) if unshared else tag_of[order],
        source=sources[by_target],
        target=targets[by_target],
    )
