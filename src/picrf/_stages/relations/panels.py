"""Panels such as `Na/K/Cl 131/3.1/99`, whose entities pair off in order.

A *list* is a run of entities of one type with a slash between each two. A *panel* is two lists of
one length, one after the other. No corpus has every panel, so this is a rule and not a feature.
"""

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.jit import I32, I32s
from picrf._stages.relations.pairs import Pairs
from picrf._text.tokens import Tokens


class Panels:
    def __init__(self, tokens: Tokens, spans: I32s, sentences: I32) -> None:
        first, last, types = spans.T
        goes_on = (first[1:] == last[:-1] + 2) & (np.diff(types) == 0) & (np.diff(sentences) == 0)
        goes_on &= tokens.codes[tokens.starts[first[1:] - 1]] == ord("/")
        lists = np.append(0, (~goes_on).cumsum())[: len(spans)]
        self._first = lists.searchsorted(lists).astype(np.int32)
        self._length = np.bincount(lists)[lists]

    def are_crossed(self, pairs: Pairs) -> NDArray[np.bool_]:
        """Whether each pair joins a panel's two lists out of order."""
        return self._joins_lists(pairs) & (
            abs(pairs.source - pairs.target) != self._length[pairs.source]
        )

    def stand_ins(self, pairs: Pairs) -> Pairs:
        """The pair that each is judged as: itself, or in a panel `Cl 131`, where the lists meet."""
        source, target = pairs
        second, in_panel = self._first[np.maximum(source, target)], self._joins_lists(pairs)
        return Pairs(
            np.where(in_panel, second - (source < target), source),
            np.where(in_panel, second - (target < source), target),
        )

    def _joins_lists(self, pairs: Pairs) -> NDArray[np.bool_]:
        source, target = pairs
        length, apart = self._length[source], abs(self._first[source] - self._first[target])
        return (self._length[target] == length) & (apart == length)
