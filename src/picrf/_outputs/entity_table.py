"""The table with a row for each entity, which CSV, Excel and Parquet share."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from picrf._fields import CODE, CODE_CONFIDENCE, FIELDS, SECTION
from picrf._io.corpora.records import dumps
from picrf._io.dates import NOTE_DATE
from picrf._io.tables.parquet import FineTime
from picrf._io.tables.rows import are_all, spelled
from picrf._model import pipeline_of
from picrf._outputs.columns import TEXT, Column, picked, plain, strings, where
from picrf._outputs.json_lines import json_of
from picrf._outputs.related import Link, links_of, related_columns
from picrf._outputs.tagged import Tagged, json_value
from picrf._outputs.writer import Writer
from picrf._progress import log
from picrf._stages.spans import Categorical

Table = dict[str, Column]

TIME, DATE = pa.timestamp("us"), pa.date32()
_SNIPPET_CHARACTERS = 1000
_FLAGS = strings(["false", "true"]).cast(pa.bool_())


class TableWriter(Writer):
    """The columns depend on the model and the options alone, so every chunk has the same."""

    keeps_types: ClassVar[bool] = True
    """If not, the notes' own columns stay as they were spelled."""

    def table(self, tagged: Tagged, losses: Counter[str]) -> Table:
        notes, output = tagged.notes, self.output
        ids = self._typed(notes.ids) if are_all(notes.ids, int) else strings(map(str, notes.ids))
        spans = {"note_id": picked(ids, tagged.note_of), **tagged.span_columns}
        fields = {name: tagged.field(name) for name in self._field_names}
        last: Table = {}
        if not output.wide:
            metas = where(json_of(notes.metas), np.array(list(map(bool, notes.metas)), bool))
            last["meta"] = picked(metas, tagged.note_of)
        if output.snippet:
            last["snippet"] = strings(tagged.quotes(*tagged.sentences(_SNIPPET_CHARACTERS)))

        taken = {*spans, *fields, *last}
        related: Table = {}
        if output.wide:
            related = _named_apart("related", related_columns(tagged, self._links), taken)
            asked = {*output.meta_names, NOTE_DATE}  # The date is there for the stages.
            losses["meta"] += len(notes) - sum(map(asked.issuperset, notes.metas))
        elif tagged.spans.links:
            losses["relations"] += len(tagged.spans.links.source)
        attributes = _named_apart("attribute", self._attributes(tagged), taken)
        meta = _named_apart("meta", self._meta(tagged), taken)
        return spans | meta | fields | attributes | related | last

    def warn(self, losses: Counter[str]) -> None:
        super().warn(losses)
        if losses["relations"]:
            log.info("With --wide, the table has columns for these.")

    @cached_property
    def _field_names(self) -> list[str]:
        if not self.output.wide:
            return [field.name for field in self.model.fields if not field.minor]
        wanted = {*self.model.fields, SECTION, CODE, CODE_CONFIDENCE}
        return [name for name, field in FIELDS.items() if field in wanted]

    @cached_property
    def _links(self) -> list[Link]:
        return list(links_of(pipeline_of(self.model).stage("relations")))

    def _attributes(self, tagged: Tagged) -> Iterator[tuple[str, Column]]:
        stages, nothing = pipeline_of(self.model).stages, np.full(len(tagged), -1, np.int32)
        for name in self.model.attribute_names:
            column = tagged.spans.attributes.get(name, Categorical(nothing, ()))
            if any(name in stage.attribute_values for stage in stages):
                yield name, picked(strings(column.values), column.numbers)
            else:
                yield name, picked(_FLAGS, (column.numbers >= 0).astype(np.int8))

    def _meta(self, tagged: Tagged) -> Iterator[tuple[str, Column]]:
        for name in self.output.meta_names if self.output.wide else ():
            values = [meta.get(name) for meta in tagged.notes.metas]
            yield name, picked(self._typed(values), tagged.note_of)

    def _typed(self, values: Sequence[Any]) -> Column:
        if values and are_all(values, str):
            return strings(values)
        cells, kind = strings(map(_spelled, values)), common_type(map(_type_of, values))
        if kind == pa.null():
            return pa.nulls(len(cells))
        return cells.cast(kind) if self.keeps_types else cells


def _named_apart(prefix: str, columns: Iterable[tuple[str, Column]], taken: set[str]) -> Table:
    """A name that is taken gets the prefix. Databases take no heed of letter case in names."""
    renamed = {}
    for name, column in columns:
        while name.casefold() in taken:
            name = f"{prefix}_{name}"
        taken.add(name.casefold())
        renamed[name] = column
    return renamed


def _type_of(value: Any) -> Any:
    match value:
        case None:
            return pa.null()
        case bool():
            return pa.bool_()
        case int() if abs(value) < 2**63:
            return pa.int64()
        case float():
            return pa.float64()
        case FineTime():
            return TIME
        case datetime.datetime():
            return TIME if value.tzinfo is None else pa.timestamp("us", "UTC")
        case datetime.date():
            return DATE
    return TEXT


def common_type(types: Iterable[Any]) -> Any:
    """The Arrow type of a column whose cells have these types."""
    known = set(types) - {pa.null()}
    for narrow, wide in ((pa.int64(), pa.float64()), (DATE, TIME)):
        if known == {narrow, wide}:
            return wide
    return TEXT if len(known) > 1 else next(iter(known), pa.null())


def _spelled(value: Any) -> str:
    if isinstance(value, FineTime):
        return value[: len("2000-01-01T00:00:00.000000")]
    is_json = isinstance(value, bool | list | dict)
    return dumps(json_value(value)).decode() if is_json else spelled(value)


def to_batch(table: Table) -> Any:
    return pa.RecordBatch.from_arrays(list(map(plain, table.values())), list(table))


def to_chunk(batch: Any) -> bytes:
    """In Arrow's own format, for the files that cannot be appended to."""
    with pa.ipc.new_stream(chunk := pa.BufferOutputStream(), batch.schema) as stream:
        stream.write_batch(batch)
    return chunk.getvalue().to_pybytes()


def from_chunk(chunk: bytes) -> Any:
    return pa.ipc.open_stream(chunk).read_next_batch()
