"""What a model has learned, and why it found an entity.

Adding the same amount to all of a feature's weights changes no probability, so a feature's weight
for a tag is given relative to its weight for the outside tag.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from picrf._crf.graph import Graph, State
from picrf._crf.sums import trace
from picrf._documents import Entity
from picrf._features.collecting import collect
from picrf._model.model import Model, pipeline_of
from picrf._runtime.jit import F32, F64s, I32s
from picrf._runtime.matrices import Matrix
from picrf._stages.alignment import covering_tokens
from picrf._stages.tagger.stage import Tagger
from picrf._text.tokens import Note


class Feature(NamedTuple):
    name: str
    tag: str
    weight: float


class Transitions(NamedTuple):
    states: list[State]
    """Each has a `tag` (a letter and a type) and a `memory`. The last is the boundary."""
    names: list[str]
    scores: F64s
    """`scores[source, target]` is the edge's total score, and NaN where there is no edge."""


@dataclass(frozen=True)
class Explanation:
    entity: Entity
    features: list[tuple[str, float]]
    """Each feature's pull towards this entity and away from none, the strongest first."""
    precursor: str | None
    """The type of the entity before it in its sequence."""
    precursor_score: float | None
    """How much the edge into it favours it over the same edge with no entity before. None unless
    the model carries a precursor to it."""


def strongest_features(model: Model, n: int) -> dict[str, list[Feature]]:
    """Each type's `n` strongest features, each with the tag of that type that it favours most."""
    tagger = pipeline_of(model).stage("tagger")
    graph, weights, templates = (
        tagger.weights.graph,
        _weights(tagger).tocsc(),
        tagger.emitter.extractor.templates,
    )
    outside = weights[:, [0]].toarray()
    strongest = {}
    for kind, spelling in zip(model.types, tagger.scheme.spelling, strict=True):
        tags = np.unique(spelling)
        own = weights[:, graph.column[graph.tag.searchsorted(tags)]].toarray() - outside
        best = own.max(axis=1)
        strongest[kind] = [
            Feature(
                tagger.names.name(a, templates),
                str(graph.tags[tags[own[a].argmax()]]),
                float(best[a]),
            )
            for a in (-best).argsort(kind="stable")[:n]
            if best[a] > 0
        ]
    return strongest


def transition_scores(model: Model) -> Transitions:
    graph, induced = (
        pipeline_of(model).stage("tagger").weights.graph,
        model.options.model_type.startswith("precursor"),
    )
    scores = np.full((len(graph.states),) * 2, np.nan)
    scores[graph.source, graph.target] = pipeline_of(model).stage("tagger").weights.transitions
    return Transitions(
        list(graph.states), [_name(state, induced) for state in graph.states], scores
    )


def explain(model: Model, note: Note) -> list[Explanation]:
    """The entities of `model.tag(note)`, each with its reasons."""
    tagger, entities, tokens = (
        pipeline_of(model).stage("tagger"),
        model.tag(note),
        pipeline_of(model).tokenize([note]),
    )
    if not entities:
        return []
    kinds = np.array([model.types.index(entity.label) for entity in entities], np.int32)
    spans: I32s = np.column_stack([covering_tokens(tokens, [entities])[0], kinds])
    graph, extractor = tagger.weights.graph, tagger.emitter.extractor
    states, _ = trace(
        graph.wiring, tagger.scheme.encode(spans, len(tokens)), tokens.sequence_bounds
    )
    found = collect(extractor, tokens)
    keys = found.keys
    _, theirs, ours = np.intersect1d(keys, tagger.emitter.keys, return_indices=True)
    weights = np.zeros((len(keys), graph.columns), np.float32)
    weights[theirs] = _weights(tagger)[ours].toarray()
    weights -= weights[:, :1]
    dense = tagger.encoder.vectors(tokens) @ tagger.encoder_weights if tagger.encoder else None

    explanations = []
    for n, (entity, (first, last, _)) in enumerate(zip(entities, spans.tolist(), strict=True)):
        own, columns = slice(first, last + 1), graph.column[states[first : last + 1]]
        rows, attributes = (found.direct[own] + found.uses[own] @ found.bundles).nonzero()
        distinct, which = np.unique(attributes, return_inverse=True)
        pulls = np.bincount(which, weights[attributes, columns[rows]], len(distinct))
        features = [
            (found.names.name(attribute, extractor.templates), pull)
            for attribute, pull in zip(distinct.tolist(), pulls.tolist(), strict=True)
            if pull
        ]
        if dense is not None:
            chosen = dense[np.arange(first, last + 1), columns]
            features.append(("encoder", float((chosen - dense[own, 0]).sum())))
        features.sort(key=lambda feature: -abs(feature[1]))
        precursor = score = None
        if n and tokens.sequence_of[spans[n - 1, 1]] == tokens.sequence_of[first]:
            precursor = entities[n - 1].label
            if model.options.model_type.startswith("precursor") and spans[n - 1, 1] + 1 < first:
                score = _precursor_score(
                    graph, tagger.weights.transitions, states[first - 1], states[first]
                )
        explanations.append(Explanation(entity, features, precursor, score))
    return explanations


def _precursor_score(graph: Graph, transitions: F32, outside: int, opening: int) -> float:
    def lift(state: int) -> float:
        """Opening this entity from an outside state, against staying outside."""
        edges = graph.source == state
        scores = dict(zip(graph.target[edges].tolist(), transitions[edges].tolist(), strict=True))
        return float(scores[opening] - scores[state])

    return lift(outside) - lift(graph.states.index(State(graph.tags[0], None)))


def _weights(tagger: Tagger) -> Matrix:
    keys, (bounds, columns, scores) = tagger.emitter.keys, tagger.weights.features
    return sparse.csr_array((scores, columns, bounds), (len(keys), tagger.weights.graph.columns))


def _name(state: State, induced: bool) -> str:
    if state.tag is None:
        return "start/end"
    if induced and state.tag.type is None:
        return f"{state.memory or ''}[O]+"
    return f"{state.memory} {state.tag}" if state.memory else str(state.tag)
