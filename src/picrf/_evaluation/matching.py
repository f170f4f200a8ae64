"""Pairing a note's predicted entities with its gold ones, each entity at most once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from picrf._documents import Entity

ERRORS = ("missed", "spurious", "wrong_type", "wrong_boundary")


class Match(NamedTuple):
    kind: str
    """`correct`, or one of `ERRORS`."""
    gold: Entity | None
    predicted: Entity | None


def identity(entity: Entity) -> tuple[int, int, str]:
    return entity.start, entity.end, entity.label


# Each round pairs, among the entities still free, those that overlap and agree on a key.
_ROUNDS: tuple[tuple[str, Callable[[Entity], Hashable]], ...] = (
    ("wrong_boundary", lambda entity: entity.label),
    ("wrong_type", lambda entity: (entity.start, entity.end)),
    ("wrong_type", lambda entity: None),
)


def match(gold: Sequence[Entity], predicted: Sequence[Entity]) -> list[Match]:
    """What became of every entity of one note. Both sides must be free of duplicates."""
    wanted = {identity(entity): entity for entity in gold}
    offered = {identity(entity): entity for entity in predicted}
    matches = [
        Match("correct", wanted.pop(key), offered.pop(key)) for key in [*wanted] if key in offered
    ]
    for kind, key_of in _ROUNDS:
        groups: dict[Hashable, tuple[list[Entity], list[Entity]]] = defaultdict(lambda: ([], []))
        for side, entities in enumerate((wanted, offered)):
            for entity in entities.values():
                groups[key_of(entity)][side].append(entity)
        for sides in filter(all, groups.values()):
            for one, other in _overlapping(*sides):
                matches.append(Match(kind, wanted.pop(identity(one)), offered.pop(identity(other))))
    matches += [Match("missed", entity, None) for entity in wanted.values()]
    matches += [Match("spurious", None, entity) for entity in offered.values()]
    return matches


def _overlapping(gold: list[Entity], predicted: list[Entity]) -> Iterator[tuple[Entity, Entity]]:
    """As many overlapping pairs as can be made.

    The entity that ends first takes the partner that ends first, which leaves most for the rest.
    """
    entities = gold + predicted
    waiting = sorted(range(len(entities)), key=lambda i: -entities[i].start)
    begun: tuple[list[tuple[int, int]], ...] = ([], [])
    while waiting or all(begun):
        first_end = min((heap[0][0] for heap in begun if heap), default=None)
        if waiting and (first_end is None or entities[waiting[-1]].start < first_end):
            i = waiting.pop()
            heappush(begun[i >= len(gold)], (entities[i].end, i))
        elif all(begun):
            yield entities[heappop(begun[0])[1]], entities[heappop(begun[1])[1]]
        else:
            heappop(begun[0] or begun[1])
