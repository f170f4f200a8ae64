"""The score that decided on a span, as a few reasons in plain words.

The reranker takes the CRF's opinion as one number. What it adds for that number is split among the
CRF's own topics, in proportion, so that all the reasons add up to the reranker's log odds.
"""

from typing import NamedTuple

import numpy as np

from picrf._runtime.jit import I32, I32s
from picrf._stages.reranker.explaining import RerankerExplainer
from picrf._stages.reranker.stage import Reranker
from picrf._stages.spans import Spans
from picrf._stages.stage import Reason
from picrf._stages.tagger.explaining import TaggerExplainer, log_odds
from picrf._stages.tagger.stage import Tagger
from picrf._stages.topics import Shares, Topic
from picrf._text.tokens import Tokens

_SLIGHT = 0.1
"""In log odds. A topic that counts for less joins the baseline."""
_WORDS_BESIDE, _CHARACTERS_BESIDE = 2, 30


class Score(NamedTuple):
    log_odds: float
    reasons: list[Reason]
    """Their weights add up to `log_odds`. Those in favour come first."""
    features: list[tuple[str, float]]
    """Each CRF feature's pull towards this entity and away from none, the strongest first."""
    precursor: str | None
    """The type of the entity before it in its sequence."""
    is_adjacent: bool
    """Whether no outside token lies between the two."""


class Scores:
    """Of one note's spans. `entities` are what the tagger and the reranker found together."""

    def __init__(
        self,
        tagger: Tagger,
        reranker: Reranker | None,
        tokens: Tokens,
        candidates: Spans,
        entities: Spans,
    ) -> None:
        self._tokens, self._candidates, self._entities = tokens, candidates, entities
        self._types = tagger.types
        self._tagger = TaggerExplainer(tagger, tokens)
        self._reranker = reranker and RerankerExplainer(reranker, tokens, candidates)

    def of_candidate(self, row: int) -> Score:
        span, probability = self._candidates.rows[row], self._candidates.confidence[row]
        if not self._reranker:
            return self._score(span, probability, {}, log_odds(probability))
        return self._score(span, probability, *self._reranker.explain(row))

    def of_tokens(self, first: int, last: int) -> tuple[str, float, Score]:
        """For tokens that are no candidate: their likeliest type, and the CRF's opinion of that."""
        probabilities = self._tagger.probabilities(first, last)
        kind = int(probabilities.argmax())
        span, probability = np.array([first, last, kind], np.int32), float(probabilities[kind])
        return (
            self._types[kind],
            probability,
            self._score(span, probability, {}, log_odds(probability)),
        )

    def _score(self, span: I32, probability: float, shares: Shares, of_crf: float) -> Score:
        """`shares` are the reranker's own, and `of_crf` is what it adds for the CRF's opinion."""
        previous, following = self._nearest_entities(span)
        crf_shares, features = self._tagger.explain(span, probability, previous, following)
        total, crf_total = sum(shares.values()) + of_crf, sum(crf_shares.values())
        scale = of_crf / crf_total if abs(crf_total) > 1e-3 else 1
        joint = {t: shares.get(t, 0) + scale * crf_shares.get(t, 0) for t in Topic}
        del joint[Topic.BASELINE]
        stated = {topic: weight for topic, weight in joint.items() if abs(weight) >= _SLIGHT}
        stated[Topic.BASELINE] = total - sum(stated.values())

        gaps = self._words(span, previous, following)
        reasons = [
            Reason("entity", topic.value.format(**gaps), weight)
            for topic, weight in sorted(stated.items(), key=lambda share: -share[1])
        ]
        precursor = self._types[previous[0, 2]] if len(previous) else None
        return Score(total, reasons, features, precursor, span[0] - 1 in previous[:, 1])

    def _nearest_entities(self, span: I32) -> tuple[I32s, I32s]:
        """The entity before it in its sequence and the one after, each as one row or none."""
        entities, sequence_of = self._entities, self._tokens.sequence_of
        before = entities.last.searchsorted(span[0])
        after = entities.first.searchsorted(span[1], "right")
        sides = entities.rows[max(before - 1, 0) : before], entities.rows[after : after + 1]
        previous, following = (s[sequence_of[s[:, 0]] == sequence_of[span[0]]] for s in sides)
        return previous, following

    def _words(self, span: I32, previous: I32s, following: I32s) -> dict[str, str]:
        """What fills the gaps in the topics' words."""
        tokens, text = self._tokens, self._tokens.text
        sequence = tokens.sequence_of[span[0]]
        first, stop = tokens.sequence_bounds[sequence : sequence + 2]
        (opening, start), (closing, end) = tokens.offsets([first, span[0]], [stop - 1, span[1]])
        before = text[max(opening, start - _CHARACTERS_BESIDE) : start].split()[-_WORDS_BESIDE:]
        after = text[end : min(closing, end + _CHARACTERS_BESIDE)].split()[:_WORDS_BESIDE]
        return {
            "quote": quoted(text[start:end]),
            "before": quoted(" ".join(before)) if before else "the start of its sentence",
            "after": quoted(" ".join(after)) if after else "the end of its sentence",
            "previous": self._named(previous),
            "following": self._named(following),
        }

    def _named(self, entity: I32s) -> str:
        if not len(entity):
            return "none"
        (start,), (end,) = self._tokens.offsets(entity[:, 0], entity[:, 1])
        return f"{quoted(self._tokens.text[start:end])} ({self._types[entity[0, 2]]})"


def quoted(words: str) -> str:
    """On one line."""
    return '"' + " ".join(words.split()) + '"'
