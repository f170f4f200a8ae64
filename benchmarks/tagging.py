"""What a peer needs around its CRF to go from raw text to entities."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence

from picrf import Document
from picrf._documents import tidy_entities, without_overlaps

Span = tuple[int, int]
Found = tuple[int, int, str]

# A Hangul syllable is a token, or no Korean entity could end before its particle.
_TOKEN = re.compile(r"[^\W가-힣]+|[^\s\ufeff]")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s+(?=[A-Z])|\Z")


def sentences(text: str) -> Iterator[list[Span]]:
    """The spans of each sentence's tokens, by regular expressions."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        if spans := [token.span() for token in _TOKEN.finditer(text, start, end.start())]:
            yield spans
        start = end.end()


def words(text: str, spans: Iterable[Span]) -> list[str]:
    return [text[start:end] for start, end in spans]


def tagged(
    document: Document, sentences: Iterable[list[Span]], types: Collection[str] | None
) -> Iterator[tuple[list[str], list[str]]]:
    """Each sentence's words and IOB2 tags. Of overlapping entities the longest is kept."""
    entities = without_overlaps(tidy_entities(document.entities, types))
    for spans in sentences:
        starts, ends = zip(*spans, strict=True)
        tags = ["O"] * len(spans)
        for entity in entities:
            first, stop = bisect_right(ends, entity.start), bisect_left(starts, entity.end)
            for token in range(first, stop):
                tags[token] = f"{'B' if token == first else 'I'}-{entity.label}"
        yield words(document.text, spans), tags


def decoded(spans: Iterable[Span], tags: Iterable[str]) -> list[Found]:
    """The entities that IOB2 tags spell. An I that continues nothing begins one."""
    found: list[Found] = []
    before = "O"
    for (start, end), tag in zip(spans, tags, strict=True):
        if tag[0] == "I" and tag[2:] == before[2:]:
            found[-1] = (found[-1][0], end, tag[2:])
        elif tag != "O":
            found.append((start, end, tag[2:]))
        before = tag
    return found


def f1(
    gold: Sequence[Document], found: Iterable[list[Found]], types: Collection[str] | None = None
) -> float:
    from picrf import Entity, score

    return score(gold, [[Entity(*each) for each in some] for some in found], types=types).f1
