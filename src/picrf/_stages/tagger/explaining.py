"""What the CRF has learned, and why it gives a span its probability.

Adding the same amount to all of a feature's weights changes no probability, so a feature's *pull*
towards a tag is its weight for that tag less its weight for the outside tag.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit

from picrf._crf.sums import trace
from picrf._features.collecting import collect
from picrf._features.templates import Term, parse
from picrf._runtime.jit import F64, I32, I32s
from picrf._runtime.matrices import Matrix
from picrf._stages.tagger.stage import Tagger
from picrf._stages.topics import Shares, Topic
from picrf._text.tokens import Tokens

_RESOLUTION = 1e-5
"""A probability from float32 marginals says no more than this of its distance from 0 or 1."""
_MEMORY = 2
"""So many tokens after an entity, every model type is in the state that it then stays in."""


class Feature(NamedTuple):
    name: str
    tag: str
    weight: float


def strongest_features(tagger: Tagger, n: int) -> dict[str, list[Feature]]:
    """Each type's `n` strongest features, each with the tag of that type that it favours most."""
    graph, templates = tagger.weights.graph, tagger.emitter.extractor.templates
    weights = _weights(tagger).tocsc()
    outside = weights[:, [0]].toarray()
    strongest = {}
    for kind, spelling in zip(tagger.types, tagger.scheme.spelling, strict=True):
        tags = np.unique(spelling)
        pulls = weights[:, graph.column[graph.tag.searchsorted(tags)]].toarray() - outside
        best = pulls.max(axis=1)
        strongest[kind] = [
            Feature(
                tagger.names.name(f, templates),
                str(graph.tags[tags[pulls[f].argmax()]]),
                float(best[f]),
            )
            for f in (-best).argsort(kind="stable")[:n]
            if best[f] > 0
        ]
    return strongest


def log_odds(probability: float) -> float:
    return float(logit(np.clip(probability, _RESOLUTION, 1 - _RESOLUTION)))


class TaggerExplainer:
    """For spans of some tokens. A span is (first token, last token, type), in one sequence."""

    def __init__(self, tagger: Tagger, tokens: Tokens) -> None:
        self._tagger, self._tokens = tagger, tokens
        self._emissions = tagger.emissions(tokens)
        self._found = collect(tagger.emitter.extractor, tokens)
        self._terms = list(map(parse, tagger.emitter.extractor.templates))
        _, found, known = np.intersect1d(self._found.keys, tagger.emitter.keys, return_indices=True)
        shape = len(self._found.keys), len(tagger.emitter.keys)
        self._weights = sparse.csr_array((np.ones(len(found)), (found, known)), shape)
        self._weights @= _weights(tagger)
        self._of_encoder = (
            tagger.encoder.vectors(tokens) @ tagger.encoder_weights if tagger.encoder else None
        )

    def probabilities(self, first: int, last: int) -> F64:
        """That these tokens are exactly one entity, for each type."""
        chain, scheme = self._tagger.weights.chain, self._tagger.scheme
        start, stop = self._sequence(first)
        bounds = np.array([0, stop - start], np.int32)
        posterior, _ = chain.posterior(self._emissions[start:stop], bounds)
        spans = [(first - start, last - start, kind) for kind in range(len(scheme.types))]
        return chain.span_probabilities(posterior, scheme.spelling, np.array(spans, np.int32))

    def explain(
        self, span: I32, probability: float, previous: I32s, following: I32s
    ) -> tuple[Shares, list[tuple[str, float]]]:
        """The span's log odds by topic, and each feature's pull, the strongest first.

        `previous` and `following` hold the nearest entity on that side, or no row. With gain(C)
        the score of the path that has the span and the entities C, less that of C alone:

            log odds = gain()                                       the pulls, and a baseline
                     + gain(previous) - gain()                      the entity before it
                     + gain(previous, following) - gain(previous)   the entity after it
                     + the rest                                     every other path

        Where the probability is too near 0 or 1 to give the rest, the gain stands for the log odds.
        """
        shares, features = self._pulls(span)
        contexts = previous[:0], previous, np.vstack([previous, following])
        alone, preceded, between = (self._gain(span, context) for context in contexts)
        shares[Topic.BASELINE] += alone - sum(shares.values())
        shares[Topic.ENTITY_BEFORE] = preceded - alone
        shares[Topic.ENTITY_AFTER] = between - preceded
        rest = log_odds(probability) - between
        if probability > 1 - 10 * _RESOLUTION:
            rest = max(rest, 0)
        elif probability < _RESOLUTION:
            rest = min(rest, 0)
        shares[Topic.RIVALS] = rest
        return shares, sorted(features.items(), key=lambda feature: -abs(feature[1]))

    def _pulls(self, span: I32) -> tuple[Shares, dict[str, float]]:
        """Of the features at the span's tokens: by topic, and by name."""
        found, templates = self._found, self._tagger.emitter.extractor.templates
        inside, length = slice(span[0], span[1] + 1), span[1] - span[0] + 1
        columns = self._columns(self._path(span[None], span[0], span[1] + 1)[0])
        places, features = (found.direct[inside] + found.uses[inside] @ found.bundles).nonzero()
        weights = self._weights[features].toarray()
        pulls = weights[np.arange(len(places)), columns[places]] - weights[:, 0]

        shares: Shares = defaultdict(float)
        by_name: dict[str, float] = defaultdict(float)
        for n in np.flatnonzero(pulls):
            by_name[found.names.name(features[n], templates)] += float(pulls[n])
            topics = _topics(self._terms[found.names.parts[features[n], 0]], places[n], length)
            for topic in topics:
                shares[topic] += float(pulls[n]) / len(topics)
        if self._of_encoder is not None:
            added = self._of_encoder[inside]
            pull = float((added[np.arange(length), columns] - added[:, 0]).sum())
            shares[Topic.ENCODER] = by_name["encoder"] = pull
        return shares, by_name

    def _gain(self, span: I32, others: I32s) -> float:
        """The two paths part only near these spans, so only that stretch is scored."""
        spans = np.vstack([others, span])
        start, stop = self._sequence(span[0])
        start = max(start, spans[:, 0].min() - 1)
        stop = min(stop, spans[:, 1].max() + 1 + _MEMORY)
        return self._score(spans, start, stop) - self._score(others, start, stop)

    def _score(self, spans: I32s, start: int, stop: int) -> float:
        states, uses = self._path(spans, start, stop)
        emitted = self._emissions[np.arange(start, stop), self._columns(states)]
        return float(emitted.sum(dtype=np.float64) + uses @ self._tagger.weights.transitions)

    def _path(self, spans: I32s, start: int, stop: int) -> tuple[I32, I32]:
        """The states that spell the spans over these tokens, and how often each edge is used."""
        tags = self._tagger.scheme.encode(
            spans - np.array([start, start, 0], np.int32), stop - start
        )
        return trace(self._tagger.weights.graph.wiring, tags, np.array([0, len(tags)], np.int32))

    def _columns(self, states: I32) -> I32:
        return self._tagger.weights.graph.column[states]

    def _sequence(self, token: int) -> tuple[int, int]:
        number = self._tokens.sequence_of[token]
        start, stop = self._tokens.sequence_bounds[number : number + 2].tolist()
        return start, stop


def _topics(terms: tuple[Term, ...], place: int, length: int) -> list[Topic]:
    """What a template reads from this place in a span. One that reads both sides has two topics."""
    for term in terms:
        if term.view == "bias":
            return [Topic.BASELINE]
        if term.source == "heading":
            return [Topic.HEADING]
        if term.source.startswith("dictionary"):
            return [Topic.DICTIONARY]
        if term.source.startswith("column") and term.source != "column1":
            return [Topic.COLUMNS]
    read = [place + term.offset for term in terms]
    sides = {Topic.BEFORE: min(read) < 0, Topic.AFTER: max(read) >= length}
    return [topic for topic, is_read in sides.items() if is_read] or [Topic.WORDS]


def _weights(tagger: Tagger) -> Matrix:
    bounds, columns, values = tagger.weights.features
    shape = len(tagger.emitter.keys), tagger.weights.graph.columns
    return sparse.csr_array((values, columns, bounds), shape)
