"""Lists for the tests of terms and codes, and what a model makes of them."""

import csv
from pathlib import Path

import picrf
from picrf._model.explain import explain


def table(name, *rows):
    """A CSV file in the current folder. A row is its cells, or a string that commas part."""
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(r.split(",") if isinstance(r, str) else r for r in rows)
    return name


def tagger(*terms):
    rows = ([term, "T"] for term in terms)
    return picrf.assemble(always=table("always.csv", "term,label", *rows), cues=False)


def texts(model, note):
    return [entity.text for entity in model.tag(note)]


def reasons(model, note, about):
    """For each entity, in words."""
    return [[r.words for r in each.reasons if r.about == about] for each in explain(model, note)]
