"""The mentions of some subjects, from notes that are tagged now or from what `picrf tag` saved."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from picrf._io.dates import NOTE_DATE, note_date
from picrf._io.notes.batch import Batch
from picrf._io.tables.rows import spelled
from picrf._job.cores import map_on_cores
from picrf._model import Model, pipeline_of
from picrf._outputs.columns import Column, numbers, plain, strings
from picrf._outputs.tagged import Tagged
from picrf._patients.subjects import Subject
from picrf._presence import QUALIFIERS, qualifiers_of

FIELDS = (
    *("concept", "code", "present", "current", "event_date"),
    *("dose", "dose_number", "dose_unit", "per_day"),
    *("value", "value_number", "value_second", "value_unit"),
)
"""Those that the answers rest on, beside the qualifiers."""
_NO_PATIENT = ("", "null", "none", "nan", "na", "n/a", "#n/a", "\\n", "<na>")


class Found(NamedTuple):
    """A batch's part of the two tables that the answers are made from."""

    notes: pa.Table
    """`patient`, `note_id` and `note_date`, any of which may be null."""
    mentions: pa.Table
    """`note`, a row of `notes`; `subject`, a number; `match`; the span; fields and qualifiers."""


def tagged_now(
    batches: Iterator[Batch],
    model: Model,
    subjects: Sequence[Subject],
    patient_column: str,
    threshold: float,
    cores: int,
) -> Iterator[Found]:
    work = partial(_tag, model, subjects, patient_column, threshold)
    return map_on_cores(work, batches, pipeline_of(model), cores)


def _tag(
    model: Model, subjects: Sequence[Subject], patient_column: str, threshold: float, notes: Batch
) -> Found:
    pipeline = pipeline_of(model)
    tokens = pipeline.tokenize(notes.to_tag())
    tagged = Tagged(notes, tokens, pipeline.run(tokens, threshold))

    def column(name: str) -> Column:
        if name in QUALIFIERS:
            return numbers(_holds(tagged, name).view(np.int8)).cast(pa.bool_())
        if name == "note":
            return numbers(tagged.note_of)
        return tagged.field(name) if name in FIELDS else tagged.span_columns[name]

    return Found(notes_table(notes, patient_column), mentions_table(column, subjects))


def _holds(tagged: Tagged, qualifier: str) -> np.typing.NDArray[np.bool_]:
    sets, set_of = tagged.spans.attribute_sets
    return np.array([qualifier in qualifiers_of(each) for each in sets], bool)[set_of]


def notes_table(notes: Batch, patient_column: str) -> pa.Table:
    patients = [spelled(meta.get(patient_column)).strip() for meta in notes.metas]
    days = (note_date(meta.get(NOTE_DATE)) for meta in notes.metas)
    columns = {
        "patient": strings(None if id.lower() in _NO_PATIENT else id for id in patients),
        "note_id": strings(map(str, notes.ids)),
        "note_date": strings(day.isoformat() if day else None for day in days),
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def mentions_table(column: Callable[[str], Column], subjects: Sequence[Subject]) -> pa.Table:
    """`column` gives each of the columns of a table of entities. An entity that names several
    subjects has a row for each."""
    matches = np.array([_matches(subject, column(subject.field)) for subject in subjects])
    subject, rows = matches.nonzero()
    names, chosen = ("note", "start", "end", "text", *FIELDS, *QUALIFIERS), numbers(rows)
    columns = [numbers(subject), numbers(matches[subject, rows])]
    columns += [plain(column(name).take(chosen)) for name in names]
    return pa.Table.from_arrays(columns, ["subject", "match", *names])


def _matches(subject: Subject, column: Column) -> np.typing.NDArray[np.int8]:
    """Each distinct value is judged once."""
    encoded = column.dictionary_encode()
    by_value = np.array([*map(subject.match, encoded.dictionary.to_pylist()), 0], np.int8)
    return by_value[encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
