"""What a model has learned, and why it found the entities of a note."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from picrf._evaluation.results import plain
from picrf._model import Model
from picrf._model.explain import explain, strongest_features, transition_scores


@dataclass(frozen=True)
class Precursors:
    """`scores[row][column]` is how much `before[row]` favours `after[column]` as the next entity.

    `None` stands for no entity: none so far in the sequence, or none until its end.
    """

    before: list[str | None]
    after: list[str | None]
    scores: list[list[float]]

    def score(self, before: str | None, after: str | None) -> float:
        return self.scores[self.before.index(before)][self.after.index(after)]


@dataclass(frozen=True)
class Weight:
    feature: str
    weight: float


@dataclass(frozen=True)
class TagWeight(Weight):
    tag: str


@dataclass(frozen=True)
class Reasons:
    """One entity, and what spoke for it."""

    start: int
    end: int
    label: str
    text: str
    confidence: float | None
    features: list[Weight]
    precursor: str | None
    precursor_score: float | None
    """From the precursor table, if outside tokens carried the precursor here."""


@dataclass(frozen=True)
class Inspection:
    description: dict[str, Any]
    features: dict[str, list[TagWeight]]
    precursors: Precursors | None
    entities: list[Reasons] | None

    def to_dict(self) -> dict[str, Any]:
        parts = plain(self)
        return {**parts.pop("description"), **parts}


def inspect(model: Model, top: int, note: str | None = None) -> Inspection:
    """`top` is how many features to list for each type and for each entity of the `note`."""
    table = precursor_table(model)
    features = {
        kind: [TagWeight(each.name, each.weight, each.tag) for each in strongest]
        for kind, strongest in strongest_features(model, top).items()
    }
    entities = None if note is None else _reasons(model, note, table, top)
    return Inspection(model.describe(), features, table, entities)


def precursor_table(model: Model) -> Precursors | None:
    """The edges that leave the induced outside states, less their row and column means.

    An amount can move from the edges into a state to those out of it, or from a tag's edges to its
    bias, and no probability changes. The first shifts a row and the second a column, so what
    remains is unique. An outside state's edge to itself shifts with neither, and is left out.
    """
    if not model.options.model_type.startswith("precursor"):
        return None
    states, _, scores = transition_scores(model)
    outside = {s.memory: n for n, s in enumerate(states) if s.tag and s.tag.type is None}
    kinds = [*model.types, None]
    leaving = scores[[outside[kind] for kind in kinds]]
    # Under bioes, an entity opens by one of two edges.
    openings = [
        [n for n, state in enumerate(states) if state.tag and state.tag.type == kind]
        for kind in model.types
    ]
    columns = [np.nanmean(leaving[:, edges], axis=1) for edges in openings]
    table = np.column_stack([*columns, leaving[:, -1]])
    table -= table.mean(axis=0)
    table -= table.mean(axis=1, keepdims=True)
    return Precursors(kinds, kinds, table.tolist())


def _reasons(model: Model, note: str, table: Precursors | None, top: int) -> list[Reasons]:
    reasons = []
    for found in explain(model, note):
        entity, score = found.entity, None
        if table and found.precursor_score is not None:
            score = table.score(found.precursor, entity.label)
        quote = entity.start, entity.end, entity.label, entity.text, entity.confidence
        features = [Weight(*each) for each in found.features[:top]]
        reasons.append(Reasons(*quote, features, found.precursor, score))
    return reasons
