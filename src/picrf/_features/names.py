"""What features are called. Tagging needs only their keys; people need these."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picrf._features.extraction import EDGE
from picrf._runtime.container import Arrays, require, take, take_bounds
from picrf._runtime.jit import I32, U32, I32s
from picrf._text.alphabet import from_codes


class Names(NamedTuple):
    parts: I32s
    """By feature: its template, then the value of each term, then -1."""
    codes: U32
    bounds: I32
    """Value n is spelled `codes[bounds[n] : bounds[n + 1]]`."""

    def name(self, feature: int, templates: Sequence[str]) -> str:
        """As in `token.lower[-1]=no & token.lower[0]=fever`."""
        template, *values = self.parts[feature].tolist()
        terms = []
        for term, value in zip(templates[template].split("&"), values, strict=False):
            spelled = from_codes(self.codes[self.bounds[value] : self.bounds[value + 1]])
            terms.append(f"{term}={'<edge>' if spelled == EDGE else spelled}" if spelled else term)
        return " & ".join(terms)

    def only(self, features: NDArray[Any]) -> "Names":
        """The names of some features, with no trace of the others' words."""
        parts, lengths = self.parts[features], np.diff(self.bounds)
        used = np.zeros(len(lengths) + 1, bool)
        used[parts[:, 1:]] = True
        used = used[:-1]
        parts[:, 1:] = np.append(used.cumsum(dtype=np.int32) - 1, np.int32(-1))[parts[:, 1:]]
        bounds = np.append(0, lengths[used].cumsum()).astype(np.int32)
        return Names(parts, self.codes[used.repeat(lengths)], bounds)

    def followed_by(self, others: "Names", templates: I32) -> "Names":
        """`templates` gives the number that each of the others' templates has among ours."""
        ours, theirs = self.parts, others.parts.copy()
        theirs[:, 0] = templates[theirs[:, 0]]
        theirs[:, 1:] += (theirs[:, 1:] >= 0) * np.int32(len(self.bounds) - 1)
        parts = np.full(
            (len(ours) + len(theirs), max(ours.shape[1], theirs.shape[1])), -1, np.int32
        )
        parts[: len(ours), : ours.shape[1]], parts[len(ours) :, : theirs.shape[1]] = ours, theirs
        bounds = np.append(self.bounds, others.bounds[1:] + np.int32(len(self.codes)))
        return Names(parts, np.append(self.codes, others.codes), bounds)

    @classmethod
    def from_stored(cls, arrays: Arrays, features: int, templates: int, most_terms: int) -> "Names":
        codes = take(arrays, "codes", np.uint32, None, high=0x110000)
        bounds = take_bounds(arrays, "bounds", None, len(codes))
        parts = take(arrays, "parts", np.int32, features, None, low=-1)
        require(parts.shape[1] > most_terms)
        require(parts[:, 0].max(initial=0) < templates and parts[:, 0].min(initial=0) == 0)
        require(all(values.max(initial=-1) < len(bounds) - 1 for values in parts.T[1:]))
        return cls(parts, codes, bounds)
