"""A survey as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from picrf._checks.notes import Figures
from picrf._checks.survey import PROBLEMS, Survey
from picrf._documents import Entity
from picrf._reports.parts import Report, Table, percent

if TYPE_CHECKING:
    from picrf._checks.suspects import Suspect

_SHOWN = 3
_SUSPECTS_SHOWN = 50
_AROUND = 30
_ADVICE = {
    "wrong_offsets": "Training stops at the first of these, unless given --skip-mismatched.",
    "similar_types": "Each is learned as a type of its own. If they mean the same, rename one.",
    "shared_documents": "A score on notes that were also trained on is too high.",
    "conflicting_documents": "Every copy is trained on. Keep the right one.",
    "without_entities": "If they are not annotated yet, they teach the model to find nothing.",
    "overlapping": "Of those that overlap, the longest is trained on.",
    "discontinuous": "Each is trained on and scored from its first start to its last end.",
    "mid_token": "They are widened to whole tokens for training, and can never be found exactly.",
    "across_sequences": "They are cut there for training. A wider --context keeps them whole.",
    "conflicting_mentions": "Context may justify it. --quote shows the text.",
}


def report(survey: Survey) -> Report:
    paths = [path for path, _ in survey.corpora]
    several = len(paths) > 1
    sizes = Table(
        "Size",
        ["corpus", "documents", "sequences", "tokens", "entities", "best F1"],
        [_row(path, figures) for path, figures in survey.corpora],
        "Best F1 is the most that any model could score with these tokens and sequences.",
        [_row("all", survey.total)] if several else [],
    )
    attributes = ", ".join(f"{name} ({count:,})" for name, count in survey.attributes.items())
    types = Table(
        "Entities",
        ["type", *(paths if several else ["count"])],
        [[name, *(f"{count:,}" for count in counts)] for name, counts in survey.types.items()],
        f"Attributes: {attributes}." if attributes else "",
    )
    problems = [_problem(key, places) for key, places in survey.problems.items() if places]
    if not survey.types:
        summary = "There are no entities, so there is nothing to train on."
    elif problems:
        summary = "Places are given as document, offsets and type. --json lists them all."
    else:
        summary = "No problems were found."
    parts = [sizes, types] if survey.types else [sizes]
    return Report(f"Check of {', '.join(paths)}", [summary], [*parts, *problems])


def suspects_report(suspects: "Sequence[Suspect]") -> Report:
    if not suspects:
        return Report("Suspects", ["No annotation looks like a mistake."], [])
    shown = suspects[:_SUSPECTS_SHOWN]
    header = ["document", "kind", "annotated", "suggested", "confidence", "elsewhere"]
    table = Table(
        f"The first {len(shown):,} of {len(suspects):,}",
        [*header, "text"] if shown[0].note.quoting else header,
        list(map(_suspect, shown)),
        "Elsewhere counts the phrase's other places that are annotated as suggested, and as here. "
        "--quote shows the text, and --json lists them all.",
        words=(0, 1, 2, 3, 6),
    )
    summary = (
        "Where the annotations differ from a model that was trained on the other notes, the "
        "likeliest mistakes first. Many are the model's own errors, so read each one."
    )
    return Report("Suspects", [summary], [table])


def _suspect(suspect: "Suspect") -> list[str]:
    def place(entity: Entity | None) -> str:
        return f"{entity.start}-{entity.end} {entity.label}" if entity else "-"

    row = [
        *(suspect.note.name, suspect.kind.replace("_", " ")),
        *(place(suspect.annotated), place(suspect.suggested)),
        f"{suspect.suggested.confidence:.2f}" if suspect.suggested else "-",
        f"{suspect.as_suggested:,} to {suspect.as_annotated:,}",
    ]
    if suspect.note.quoting:
        before, text, after = suspect.quote
        row.append(" ".join(f"{before[-_AROUND:]}[{text[:80]}]{after[:_AROUND]}".split()))
    return row


def _row(name: str, figures: Figures) -> list[str]:
    counts = figures.documents, figures.sequences, figures.tokens, figures.entities
    best = "-" if figures.best_f1 is None else percent(figures.best_f1)
    return [name, *(f"{count:,}" for count in counts), best]


def _problem(key: str, places: list[str]) -> Table:
    shown = 20 if key in ("wrong_offsets", "reading", "similar_types") else _SHOWN
    rows = [[f"  {place}"] for place in places[:shown]]
    if len(places) > shown:
        rows.append([f"  and {len(places) - shown:,} more"])
    return Table(f"{PROBLEMS[key]}: {len(places):,}", [""], rows, _ADVICE.get(key, ""))
