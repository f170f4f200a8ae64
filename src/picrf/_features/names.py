"""What attributes are called. Tagging needs only their keys; people need these."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picrf._features.extraction import EDGE
from picrf._runtime.hashing import hash_spans, mix
from picrf._runtime.jit import I32, U32, U64, I32s, kernel
from picrf._text.alphabet import from_codes


class Names(NamedTuple):
    parts: I32s
    """By attribute: its template, then the value of each term, then -1."""
    codes: U32
    bounds: I32
    """Value n is spelled `codes[bounds[n] : bounds[n + 1]]`."""

    def name(self, attribute: int, templates: Sequence[str]) -> str:
        """As in `token.lower[-1]=no & token.lower[0]=fever`."""
        template, *values = self.parts[attribute].tolist()
        terms = []
        for term, value in zip(templates[template].split("&"), values, strict=False):
            spelled = from_codes(self.codes[self.bounds[value] : self.bounds[value + 1]])
            terms.append(f"{term}={'<edge>' if spelled == EDGE else spelled}" if spelled else term)
        return " & ".join(terms)

    def keys(self, seeds: U64) -> U64:
        """What tagging knows each attribute by, given the templates' seeds."""
        return _keys(self.parts, seeds, hash_spans(self.codes, self.bounds[:-1], self.bounds[1:]))

    def only(self, attributes: NDArray[Any]) -> "Names":
        """The names of some attributes, with no trace of the others' words."""
        parts, lengths = self.parts[attributes], np.diff(self.bounds)
        used = np.zeros(len(lengths) + 1, bool)
        used[parts[:, 1:]] = True
        used = used[:-1]
        parts[:, 1:] = np.append(used.cumsum(dtype=np.int32) - 1, np.int32(-1))[parts[:, 1:]]
        bounds = np.append(0, lengths[used].cumsum()).astype(np.int32)
        return Names(parts, self.codes[used.repeat(lengths)], bounds)


@kernel
def _keys(parts: I32s, seeds: U64, values: U64) -> U64:
    keys = np.empty(len(parts), np.uint64)
    for n in range(len(parts)):
        keys[n] = seeds[parts[n, 0]]
        for place in range(1, parts.shape[1]):
            if parts[n, place] >= 0:
                keys[n] = mix(keys[n], values[parts[n, place]])
    return keys
