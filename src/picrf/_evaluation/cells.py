"""From each model's predictions to its cell of the comparison."""

from dataclasses import dataclass, field, replace

import numpy as np

from picrf._documents import Document, Entity, tidy_entities
from picrf._evaluation import bootstrap, trials
from picrf._evaluation.bootstrap import Counts, Difference, Interval
from picrf._evaluation.descriptions import Annotations
from picrf._evaluation.distances import BANDS, NONE, Recall, band, distances
from picrf._evaluation.folds import groups
from picrf._evaluation.learning_curve import Step, steps
from picrf._evaluation.matching import identity
from picrf._evaluation.results import Scores
from picrf._evaluation.scoring import counts
from picrf._options import Options
from picrf._text import tokenize


@dataclass(frozen=True)
class Cell(Scores):
    """One model type with one feature set. Scores pool the predictions of all folds."""

    model_type: str
    features: str
    intervals: dict[str, Interval] | None
    differences: dict[str, Difference]
    """In F1, from other model types with the same features."""
    recall_by_distance: list[Recall]
    iterations: int
    converged: bool
    seconds_per_iteration: float
    states: int
    weights: int
    learning_curve: list[Step] | None
    predictions: list[list[Entity]] = field(repr=False)
    """For each tested document."""


class Tally:
    """Counts a model's hits in each unit that the bootstrap resamples: a document, or a group."""

    def __init__(
        self,
        tested: list[Document],
        gold: Annotations,
        group_by: str | None,
        context: str,
        keep_tokens: bool,
    ) -> None:
        self._gold = gold
        self._unit = np.arange(len(tested))
        for number, group in enumerate(groups(tested, group_by) if group_by else ()):
            self._unit[group] = number
        self._bands: dict[str, list[list[Entity]]] = {
            name: [[] for _ in tested] for name in (*BANDS, NONE)
        }
        for place, (document, entities) in enumerate(zip(tested, gold, strict=True)):
            gaps = distances(tokenize([document], context, keep_tokens).spans(), entities)
            for entity, gap in zip(entities, gaps, strict=True):
                self._bands[band(gap)][place].append(entity)

    def overall(self, predicted: Annotations) -> Counts:
        return self._by_unit(counts(self._gold, predicted))

    def by_distance(self, predicted: Annotations) -> dict[str, Counts]:
        """Gold stands in for predicted too, which makes the F1 of these counts their recall."""
        found = [set(map(identity, entities)) for entities in predicted]
        tables = {}
        for name, gold in self._bands.items():
            if any(gold):
                rows = [
                    (sum(identity(each) in hits for each in wanted), len(wanted), len(wanted))
                    for wanted, hits in zip(gold, found, strict=True)
                ]
                tables[name] = self._by_unit(np.array(rows, np.int64))
        return tables

    def _by_unit(self, by_document: Counts) -> Counts:
        totals = np.zeros((self._unit.max() + 1, 3), np.int64)
        np.add.at(totals, self._unit, by_document)
        return totals


def score_cells(
    results: dict[Options, trials.Trial],
    smaller: list[dict[Options, trials.Trial]] | None,
    seconds_per_iteration: dict[Options, float],
    tally: Tally,
) -> list[Cell]:
    """`smaller` has the results from fewer notes, if a learning curve is wanted."""
    found = {model: list(map(tidy_entities, trial.predicted)) for model, trial in results.items()}
    overall = {model: tally.overall(found[model]) for model in results}
    by_distance = {model: tally.by_distance(found[model]) for model in results}
    cells = []
    for model, trial in results.items():
        baseline = replace(model, model_type=next(iter(results)).model_type)
        rivals = [baseline]
        if model.model_type == "precursor-unshared":
            rivals.append(replace(model, model_type="precursor"))
        recalls = []
        for name, hits in by_distance[model].items():
            correct, _, gold = hits.sum(axis=0).tolist()
            other = by_distance[baseline][name]
            gain = None if model == baseline else bootstrap.difference(hits, other)
            recalls.append(Recall(name, gold, correct, correct / gold, gain))
        cells.append(
            Cell.of(
                *overall[model].sum(axis=0).tolist(),
                model_type=model.model_type,
                features=model.features,
                intervals=bootstrap.intervals(overall[model]),
                differences={
                    rival.model_type: bootstrap.difference(overall[model], overall[rival])
                    for rival in rivals
                    if rival != model and rival in results
                },
                recall_by_distance=recalls,
                iterations=trial.iterations,
                converged=trial.converged,
                seconds_per_iteration=seconds_per_iteration[model],
                states=trial.states,
                weights=trial.weights,
                learning_curve=None
                if smaller is None
                else _curve([*smaller, results], model, tally),
                predictions=trial.predicted,
            )
        )
    return cells


def _curve(sizes: list[dict[Options, trials.Trial]], model: Options, tally: Tally) -> list[Step]:
    own = [results[model] for results in sizes]
    hits = [tally.overall(list(map(tidy_entities, trial.predicted))) for trial in own]
    return steps([trial.documents for trial in own], hits)
