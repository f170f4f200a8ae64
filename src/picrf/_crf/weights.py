"""A trained CRF's weights, as the tagger, `picrf.CRF` and imported models all hold them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from picrf._crf.chain import Chain
from picrf._crf.graph import Graph
from picrf._runtime.container import Arrays, take, take_bounds
from picrf._runtime.jit import F32, I32


class FeatureWeights(NamedTuple):
    """Feature n adds `values[bounds[n] : bounds[n + 1]]` to a token's emissions, in the same run
    of `columns`. Whoever holds the weights knows which key or name has which number."""

    bounds: I32
    columns: I32
    values: F32


@dataclass(frozen=True)
class Weights:
    graph: Graph
    features: FeatureWeights
    transitions: F32
    """By edge of the graph."""

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.graph, self.transitions)

    def to_stored(self) -> Arrays:
        names = ("bounds", "columns", "weights", "edge_scores")
        return dict(zip(names, (*self.features, self.transitions), strict=True))

    @classmethod
    def from_stored(cls, arrays: Arrays, graph: Graph, features: int) -> Self:
        values = take(arrays, "weights", np.float32, None)
        bounds = take_bounds(arrays, "bounds", features, len(values))
        columns = take(arrays, "columns", np.int32, len(values), low=0, high=graph.columns)
        transitions = take(arrays, "edge_scores", np.float32, len(graph.source))
        return cls(graph, FeatureWeights(bounds, columns, values), transitions)
