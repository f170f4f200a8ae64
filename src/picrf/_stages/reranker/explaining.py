"""Why the reranker gives a candidate its confidence."""

from collections import defaultdict

import numpy as np

from picrf._linear.classifier import Feature
from picrf._stages.reranker.describing import notes_of
from picrf._stages.reranker.feature_table import span_features
from picrf._stages.reranker.span_features import GROUPS, NAMES, VERSIONS, F, P
from picrf._stages.reranker.stage import Reranker
from picrf._stages.spans import Spans
from picrf._stages.topics import Shares, Topic
from picrf._text.tokens import Tokens

_TOPICS_OF_GROUPS = {
    "crf": None,
    "overlaps": Topic.RIVALS,
    "shape": Topic.WORDS,
    "copies": Topic.MENTIONS,
    "abbreviation": Topic.ABBREVIATION,
    "phrase": Topic.WORDS,
    "words": Topic.WORDS,
    "list": Topic.LIST,
}
_TOPICS: dict[str, Topic | None] = {
    **{name: _TOPICS_OF_GROUPS[group] for group, names in GROUPS.items() for name in names},
    **{name: None for name in NAMES if name.startswith("log_odds_if_")},
    "word_before_odds": Topic.BEFORE,
    "word_after_odds": Topic.AFTER,
}
"""Each dense feature's topic. Those with `None` pass on the CRF's opinion, which has its own."""


class RerankerExplainer:
    def __init__(self, reranker: Reranker, tokens: Tokens, candidates: Spans) -> None:
        self._reranker, self._candidates = reranker, candidates
        conjunctions = VERSIONS[reranker.features_version].conjunctions
        topics = [_topic({P._fields[part] for part in pair}) for pair in conjunctions]
        self._features = span_features(
            notes_of(tokens),
            reranker.lexicon.index,
            conjunctions,
            candidates.rows,
            candidates.confidence,
        )
        rows, keys = np.arange(len(candidates), dtype=np.int32), self._features.sparse.T.copy()
        sparse = (Feature(topic, rows, own) for topic, own in zip(topics, keys, strict=True))
        self._of_conjunctions = reranker.conjunctions.shares(sparse, len(rows))

    def explain(self, row: int) -> tuple[Shares, float]:
        """A candidate's log odds, in two parts: by topic, and what the CRF's opinion adds.

        The second is measured from a probability of one half, which says nothing either way.
        """
        reranker, weights = self._reranker, self._reranker.dense_weights
        terms = weights * np.minimum(self._features.dense[row, : len(weights)], reranker.ceilings)
        undecided = float(weights[F.probability]) / 2
        shares: Shares = defaultdict(float)
        shares[Topic.BASELINE] = float(reranker.biases[self._candidates.type[row]]) + undecided
        of_crf = -undecided
        for name, term in zip(NAMES, terms.tolist(), strict=False):
            if topic := _TOPICS[name]:
                shares[topic] += term
            else:
                of_crf += term
        for topic, share in self._of_conjunctions.items():
            shares[topic] += float(share[row, 0])
        return shares, of_crf


def _topic(parts: set[str]) -> Topic:
    """Of a conjunction."""
    return Topic.BEFORE if "before" in parts else Topic.AFTER if "after" in parts else Topic.WORDS
