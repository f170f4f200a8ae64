"""A survey as tables."""

from picrf._checks.notes import Figures
from picrf._checks.survey import PROBLEMS, Survey
from picrf._reports.parts import Report, Table, percent

_SHOWN = 3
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
