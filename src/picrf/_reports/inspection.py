"""The report of `inspect`."""

from collections.abc import Iterator
from typing import Any

from picrf._evaluation.inspection import Inspection, Precursors, Reasons
from picrf._reports.parts import Cell, Report, Shaded, Table, counted, headings, settings, signed

_MATRIX_TYPES = 20
_STRONGEST_PAIRS = 20
_NOTATION = "token.lower[-1]=no means that the token one to the left, lower-cased, is 'no'."


def model_report(title: str, result: Inspection) -> Report:
    facts = result.description
    corpus, training = facts["corpus"], facts["training"]
    ending = "Converged in" if training["converged"] else "Stopped before convergence, after"
    summary = [
        f"Trained by picrf {facts['versions']['picrf']} on "
        f"{counted(corpus['documents'], 'document')} with {counted(corpus['tokens'], 'token')}. "
        f"{ending} {counted(training['iterations'], 'iteration')}, "
        f"with {training['weights']:,} weights for {training['states']:,} states.",
        f"Options: {settings(facts['options'])}",
    ]
    if not result.precursors:
        summary.append(f"A {facts['options']['model_type']} model has no precursor table.")
    tables = [_types(facts), _features(result)]
    return Report(title, summary, [*tables, *_precursors(result.precursors)])


def note_report(title: str, entities: list[Reasons]) -> Report:
    summary = f"It finds {counted(len(entities), 'entity', 'entities')} in this text."
    if entities:
        summary += (
            " A weight is the feature's pull towards the entity and away from none, in log odds. "
            + _NOTATION
        )
    return Report(title, [summary], list(map(_reasons, entities)))


def _types(facts: dict[str, Any]) -> Table:
    rows = [[name, f"{count:,}"] for name, count in facts["corpus"]["entities"].items()]
    return Table("Types", ["Type", "Entities in training"], rows)


def _features(result: Inspection) -> Table:
    rows = [
        ["" if place else kind, each.tag[0], signed(each.weight), each.feature]
        for kind, strongest in result.features.items()
        for place, each in enumerate(strongest)
    ]
    note = f"A weight is for the type's tag against the outside tag, in log odds. {_NOTATION}"
    return Table(
        "Strongest features", ["Type", "Tag", "Weight", "Feature"], rows, note, words=(0, 3)
    )


def _precursors(table: Precursors | None) -> Iterator[Table]:
    if table is None:
        return
    types = [kind for kind in table.before if kind is not None]
    pairs = [(table.score(before, after), before, after) for before in types for after in types]
    score, before, after = max(pairs)
    note = (
        "How much the previous entity, across outside tokens, favours the type of the next one, in "
        "log odds less the row and column means. (none) is the sequence's start or end. "
        f"After {before}, {after} is favoured by {signed(score)}."
    )
    if len(types) > _MATRIX_TYPES:
        pairs.sort(key=lambda pair: -abs(pair[0]))
        strongest: list[list[Cell]] = [
            [*names, _shaded(score)] for score, *names in pairs[:_STRONGEST_PAIRS]
        ]
        header = ["Previous", "Next", "Score"]
        yield Table(
            "Strongest precursors", header, strongest, f"{note} --json has all.", words=(0, 1)
        )
        return
    across, down = headings(types)
    rows: list[list[Cell]] = [
        [name, *map(_shaded, scores)]
        for name, scores in zip([*down, "(none)"], table.scores, strict=True)
    ]
    yield Table("Precursors", ["Previous \\ next", *across, "(none)"], rows, note)


def _shaded(score: float) -> Shaded:
    return Shaded(signed(score), max(-1, min(score, 1)))


def _reasons(entity: Reasons) -> Table:
    title = f"{entity.text} ({entity.start}-{entity.end}): {entity.label}"
    if entity.precursor is None:
        note = "No entity comes before it in its sequence."
    elif entity.precursor_score is None:
        note = f"It follows {entity.precursor}."
    else:
        verb = "favours" if entity.precursor_score >= 0 else "counts against"
        size = abs(entity.precursor_score)
        note = f"It follows {entity.precursor}, which {verb} {entity.label} by {size:.2f}."
    rows = [[signed(each.weight), each.feature] for each in entity.features]
    title += f", confidence {entity.confidence:.2f}"
    return Table(title, ["Weight", "Feature"], rows, note, words=(1,))
