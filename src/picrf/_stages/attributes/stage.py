"""Entities' attributes, such as negation, learned from the words around each entity.

An attribute's commonest value, which is often none at all, is its default. Each other value has
a logistic regression against the rest.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from picrf._options import Options
from picrf._runtime.container import Arrays, require, take
from picrf._runtime.hash_tables import Interner
from picrf._runtime.jit import F32, U64, F32s
from picrf._stages.attributes.context import VERSION, add_scores, contexts
from picrf._stages.spans import Categorical, Spans
from picrf._stages.stage import Header, Stage
from picrf._text.tokens import Tokens

if TYPE_CHECKING:
    from picrf._stages.training import Training

Values = list[str | None]
"""An attribute's values, its default first. `None` is an entity without the attribute."""


class AttributeClassifier(Stage):
    name = "attributes"
    version = VERSION

    def __init__(
        self, types: Sequence[str], values: dict[str, Values], keys: U64, weights: F32s, biases: F32
    ) -> None:
        """`types` are those that it was trained on. `weights` has a row for each of `keys`, and a
        column for each value but the defaults."""
        self._known_types, self._values, self.attribute_names = types, values, tuple(values)
        self._keys, self._weights, self._biases = keys, weights, biases
        self._interner = Interner(len(keys))
        self._interner.add(keys)

    @classmethod
    def fit(cls, training: "Training") -> "AttributeClassifier | None":
        from picrf._stages.attributes.training import fit  # Tagging never needs SciPy.

        return fit(training) if training.options.attributes else None

    def apply(self, tokens: Tokens, spans: Spans) -> Spans:
        """The other spans of a span's sentence are part of its context."""
        scores, columns = np.tile(self._biases, (len(spans), 1)), {}
        if len(spans):
            found = contexts(tokens, spans.rows_typed_as(self._known_types))
            add_scores(found, self._interner.table, self._weights, scores)
        for name, values in self._values.items():
            of_others, scores = np.hsplit(scores, [len(values) - 1])
            best = np.column_stack([np.zeros(len(spans)), of_others]).argmax(axis=1)
            named = [value for value in values if value is not None]
            numbers = np.array([-1 if v is None else named.index(v) for v in values], np.int32)
            columns[name] = Categorical(numbers[best], named)
        return spans.with_attributes(columns)

    def to_stored(self) -> tuple[Header, Arrays]:
        arrays: Arrays = {"keys": self._keys, "weights": self._weights, "biases": self._biases}
        return {"types": self._known_types, "values": self._values}, arrays

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays, options: Options) -> Self:
        types, values = tuple(header["types"]), header["values"]
        require(list(values) == list(options.attributes))
        require(all(isinstance(name, str) for name in types))
        for some in values.values():
            require(isinstance(some, list) and 0 < len(set(some)) == len(some))
            require(all(isinstance(value, str | None) for value in some))
        keys, columns = take(arrays, "keys", np.uint64, None), column_count(values)
        require((keys[1:] > keys[:-1]).all())
        weights = take(arrays, "weights", np.float32, len(keys), columns)
        return cls(types, values, keys, weights, take(arrays, "biases", np.float32, columns))


def column_count(values: dict[str, Values]) -> int:
    return sum(len(some) - 1 for some in values.values())
