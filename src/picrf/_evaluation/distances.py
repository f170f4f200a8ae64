"""How far each entity stands from the one before it, which is what the paper is about."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from picrf._documents import Document, Entity
from picrf._evaluation.bootstrap import Difference
from picrf._text import tokenize

Sequences = Sequence[Sequence[tuple[int, int]]]
"""The spans of the tokens of each sentence, line or note."""

NONE = "none before"
BANDS = ("1", "2", "3", "4-5", "6-10", "11+")
_BAND_ENDS = (1, 2, 3, 5, 10)


@dataclass(frozen=True)
class Corpus:
    """A corpus as the paper describes its own."""

    documents: int
    sentences: int
    tokens: int
    entities: int
    types: dict[str, int]
    mean_distance: float | None
    distances: dict[str, int]


@dataclass(frozen=True)
class Recall:
    distance: str
    gold: int
    correct: int
    recall: float
    difference: Difference | None


def distances(sequences: Sequences, entities: Sequence[Entity]) -> list[int | None]:
    """For each entity, its first token minus the last token of the entity before it.

    That is the last one to end by its start, so entities that overlap are not neighbours. It is
    `None` if there is none in the sequence. Neighbours within one token count as adjacent.
    """
    starts = [start for tokens in sequences for start, _ in tokens]
    ends = [end for tokens in sequences for _, end in tokens]
    sequence_of = [number for number, tokens in enumerate(sequences) for _ in tokens]
    entity_ends = sorted(entity.end for entity in entities)

    def distance(entity: Entity) -> int | None:
        if not (before := bisect_right(entity_ends, entity.start)):
            return None
        first = bisect_right(ends, entity.start)
        last = bisect_left(starts, entity_ends[before - 1]) - 1
        if last < 0 or first == len(ends) or sequence_of[last] != sequence_of[first]:
            return None
        return max(first - last, 1)

    return list(map(distance, entities))


def band(distance: int | None) -> str:
    return NONE if distance is None else BANDS[bisect_left(_BAND_ENDS, distance)]


def describe(
    documents: Sequence[Document], gold: Sequence[Sequence[Entity]], keep_tokens: bool
) -> Corpus:
    sentences = tokens = 0
    gaps: list[int] = []
    for document, entities in zip(documents, gold, strict=True):
        spans = tokenize([document], "sentence", keep_tokens).spans()
        sentences += len(spans)
        tokens += sum(map(len, spans))
        gaps += filter(None, distances(spans, entities))
    types = Counter(entity.label for entities in gold for entity in entities)
    bands = Counter(map(band, gaps))
    return Corpus(
        documents=len(documents),
        sentences=sentences,
        tokens=tokens,
        entities=types.total(),
        types=dict(sorted(types.items())),
        mean_distance=fmean(gaps) if gaps else None,
        distances={name: bands[name] for name in BANDS},
    )
