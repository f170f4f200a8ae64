"""The table that flows through a model's stages: one row for each span of a batch's tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picrf._fields import CURRENT, FIELDS, PRESENT
from picrf._presence import Presence, presence
from picrf._runtime.jit import F64, I32, I32s

IMPLIED = (PRESENT.name, CURRENT.name)
"""The fields that follow from a row's attributes."""


@dataclass(frozen=True)
class Categorical:
    """A column of few values. Row n holds `values[numbers[n]]`, or nothing if that number is -1."""

    numbers: I32
    values: Sequence[Any]

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(self.numbers[rows], self.values)

    def tolist(self) -> list[Any]:
        return np.array([*self.values, None], object)[self.numbers].tolist()


class Links(NamedTuple):
    """Relations between rows of the table, in order of their sources."""

    source: I32
    target: I32
    label: Categorical
    confidence: F64


@dataclass(frozen=True)
class Spans:
    """Rows are in order of their first tokens. They may overlap."""

    rows: I32s
    """The columns `first`, `last` and `type` side by side, as kernels take them."""
    confidence: F64
    """The CRF's probability, until the reranker replaces it."""
    types: Sequence[str]
    """What the numbers in `type` stand for."""
    attributes: Mapping[str, Categorical] = field(default_factory=dict)
    """Qualifiers and learned attributes, by name."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """What else stages have added. A declared field is a `Categorical` or, if it is a number, an
    array of floats with NaN where it is empty. The other columns are for later stages."""
    links: Links | None = None

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty((0, 3), np.int32), np.empty(0), ())

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def first(self) -> I32:
        return self.rows[:, 0]

    @property
    def last(self) -> I32:
        """The last token, not the one after it."""
        return self.rows[:, 1]

    @property
    def type(self) -> I32:
        return self.rows[:, 2]

    def take(self, rows: NDArray[Any]) -> Self:
        """The rows with these numbers. Links are made once the rows are final."""
        assert self.links is None
        return replace(
            self,
            rows=self.rows.take(rows, axis=0),
            confidence=self.confidence[rows],
            attributes={name: column[rows] for name, column in self.attributes.items()},
            columns={name: column[rows] for name, column in self.columns.items()},
        )

    def confident(self, threshold: float) -> Self:
        """The rows whose confidence reaches the threshold, and the links between those rows."""
        stays = self.confidence >= threshold
        if stays.all():
            return self
        kept = replace(self, links=None).take(np.flatnonzero(stays))
        if self.links is None:
            return kept
        source, target, label, confidence = self.links
        both, row = stays[source] & stays[target], stays.cumsum(dtype=np.int32) - 1
        links = Links(row[source[both]], row[target[both]], label[both], confidence[both])
        return replace(kept, links=links)

    def with_attributes(self, attributes: Mapping[str, Categorical]) -> Self:
        return replace(self, attributes={**self.attributes, **attributes})

    def with_columns(self, **columns: Any) -> Self:
        return replace(self, columns={**self.columns, **columns})

    @cached_property
    def attribute_sets(self) -> tuple[list[dict[str, str]], I32]:
        """The distinct sets of attributes, and the number of each row's set."""
        if not self.attributes:
            return [{}], np.zeros(len(self), np.int32)
        names, columns = list(self.attributes), list(self.attributes.values())
        digits = np.array([column.numbers for column in columns]) + 1
        *places, size = accumulate((len(c.values) + 1 for c in columns), mul, initial=1)
        keys = np.array(places, np.int64 if size < 2**63 else object) @ digits
        _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
        sets = [
            {names[n]: columns[n].values[digit - 1] for n, digit in enumerate(row) if digit}
            for row in digits[:, examples].T.tolist()
        ]
        return sets, numbers.astype(np.int32)

    @cached_property
    def presences(self) -> list[Presence]:
        """For each of `attribute_sets`."""
        return [presence(each, self.attributes) for each in self.attribute_sets[0]]

    @cached_property
    def field_columns(self) -> dict[str, Categorical | F64]:
        """The declared fields that stages have filled, after `present` and `current`."""
        columns: dict[str, Categorical | F64] = {}
        for name in IMPLIED:
            answers = [getattr(each, name) for each in self.presences]
            numbers = np.array([-1 if answer is None else answer for answer in answers], np.int32)
            columns[name] = Categorical(numbers[self.attribute_sets[1]], (False, True))
        return columns | {name: self.columns[name] for name in FIELDS if name in self.columns}

    def rows_typed_as(self, types: Sequence[str]) -> I32s:
        """`rows` with each type numbered as in `types`. One that is not there is `len(types)`."""
        number = {name: n for n, name in enumerate(types)}
        renumbered = np.array([number.get(name, len(types)) for name in self.types], np.int32)
        return np.column_stack([self.first, self.last, renumbered[self.type]])
