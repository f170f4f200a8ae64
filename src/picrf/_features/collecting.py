"""For training: all the attributes of some tokens, as matrices, and their names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._engine.design import ones, ranges
from picrf._engine.matrices import Matrix
from picrf._features.extraction import Extractor, Fresh, Vocabulary
from picrf._features.names import Names
from picrf._features.tables import Numbering
from picrf._features.templates import MOST_TERMS
from picrf._features.views import Values, single_keys
from picrf._jit import I32, U32, U64, I32s
from picrf._text.tokens import Tokens


@dataclass(frozen=True)
class Collection:
    direct: Matrix
    uses: Matrix
    bundles: Matrix
    """As in a `Design`."""
    keys: U64
    names: Names
    """By attribute."""


class _Catalogue:
    """Numbers attributes and their values as they come."""

    def __init__(self) -> None:
        self.attributes, self.values = Numbering(), Numbering()
        self.keys: list[U64] = []
        self.parts: list[I32s] = []
        self.codes: list[U32] = []
        self.lengths: list[I32] = []

    def add_values(self, values: Values) -> I32:
        numbers, new = self.values.add(values.key)
        self.lengths.append(np.diff(values.bounds)[new])
        self.codes.append(values.codes[ranges(values.bounds[new], self.lengths[-1])])
        return numbers

    def describe(self, keys: U64, template: Any, *values: NDArray[Any]) -> None:
        parts = np.full((len(keys), 1 + MOST_TERMS), -1, np.int32)
        for place, part in enumerate((template, *values)):
            parts[:, place] = part
        self.keys.append(keys)
        self.parts.append(parts)

    def add_fresh(self, fresh: Fresh, seeds: U64) -> tuple[I32, I32]:
        """The number of each attribute of the strings, and its bundle."""
        keys, bundle, template, value = single_keys(fresh.values, fresh.readers, seeds)
        values = self.add_values(fresh.values)
        numbers, new = self.attributes.add(keys)
        self.describe(keys[new], template[new], values[value[new]])
        return numbers, fresh.first + bundle


def collect(extractor: Extractor, tokens: Tokens) -> Collection:
    catalogue = _Catalogue()
    places = np.arange(len(tokens), dtype=np.int32)
    before = places - tokens.sequence_bounds[tokens.sequence_of]
    after = tokens.sequence_bounds[tokens.sequence_of + 1] - places - 1

    def shifted(by_token: NDArray[Any], offset: int, edge: Any) -> NDArray[Any]:
        inside = (-before <= offset) & (offset <= after)
        return np.where(inside, np.roll(by_token, -offset), edge)

    uses, bundles, members, bundle_count = [], [], [], 0
    seen = np.empty((len(extractor.joined), len(tokens)), np.uint64)
    for source in extractor.sources:
        vocabulary, slots = Vocabulary(extractor, source), len(source.offsets)
        edge = vocabulary.begin()
        numbers, met = vocabulary.read(tokens)
        says = np.zeros(len(vocabulary) * slots, bool)
        for fresh in filter(None, (edge, met)):
            attributes, own = catalogue.add_fresh(fresh, extractor.seeds)
            members.append(attributes)
            bundles.append(bundle_count + own)
            says[own] = True
        for slot, offset in enumerate(source.offsets):
            bundle = shifted(numbers, offset, np.int32(0)) * slots + slot
            uses.append(np.where(says[bundle], bundle_count + bundle, np.int32(-1)))
        vocabulary.see(numbers, seen)
        bundle_count += len(says)

    direct = []
    for n, (template, terms) in enumerate(extractor.joint.items()):
        keys = extractor.joint_keys(seen, tokens.sequence_bounds, n)
        present = np.flatnonzero(keys)
        numbers, new = catalogue.attributes.add(keys[present])
        firsts = present[new]
        direct.append(np.full(len(tokens), -1, np.int32))
        direct[-1][present] = numbers
        values = [shifted(seen[row], offset, extractor.edge)[firsts] for row, offset in terms]
        catalogue.describe(keys[firsts], template, *(catalogue.values.add(v)[0] for v in values))

    count, cells = catalogue.attributes.count, (np.concatenate(bundles), np.concatenate(members))
    bounds = np.append(0, np.concatenate(catalogue.lengths).cumsum())
    return Collection(
        _side_by_side(direct, len(tokens), count),
        _side_by_side(uses, len(tokens), bundle_count),
        sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (bundle_count, count)),
        np.concatenate(catalogue.keys),
        Names(np.vstack(catalogue.parts), np.concatenate(catalogue.codes), bounds.astype(np.int32)),
    )


def _side_by_side(choices: list[I32], rows: int, width: int) -> Matrix:
    """A matrix with a one in each row for each choice that is not -1 there.

    These are the largest arrays of training, so a one takes a byte. Multiply them by floats.
    """
    stacked = np.column_stack(choices) if choices else np.empty((rows, 0), np.int32)
    choices.clear()
    present = stacked >= 0
    return ones(stacked[present], np.append(0, present.sum(axis=1).cumsum()), width, np.int8)
