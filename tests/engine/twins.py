"""One model twice, in the engine and in the oracle, and translation between their terms."""

from itertools import pairwise, product

import numpy as np
import pytest
from engine import oracle

from picrf._crf.chain import Chain
from picrf._crf.graph import build_graph
from picrf._crf.tags import Scheme
from picrf._runtime.simd import table

TYPES = ("test", "test-O")  # One name begins the other, and ends like the outside tag.
MODEL_TYPES = ("first-order", "second-order", "precursor", "precursor-unshared")
MODELS = list(product(MODEL_TYPES, ["io", "iob2", "bioes"]))

every_model = pytest.mark.parametrize(("model_type", "scheme"), MODELS)


def graph_of(model_type, scheme, types=TYPES):
    scheme = Scheme(scheme, types)
    return build_graph(model_type, scheme.tags, scheme.allows)


def state_names(graph):
    return [tag and (str(tag), memory and str(memory)) for tag, memory in graph.states]


def column_names(model_type, graph):
    """As the oracle has them, in the engine's order."""
    unshared = model_type == "precursor-unshared"
    return state_names(graph)[:-1] if unshared else [str(tag) for tag in graph.tags]


def edge_names(graph):
    names = state_names(graph)
    return [(names[a], names[b]) for a, b in zip(graph.source, graph.target, strict=True)]


class Twins:
    def __init__(self, model_type, scheme, random, size):
        """Edges get transitions that are uniform in ±size."""
        edges = oracle.all_edges(model_type, scheme, TYPES)
        weights = random.uniform(-size, size, len(edges)).astype(np.float32).tolist()
        self.crf = oracle.Crf(model_type, scheme, TYPES, dict(zip(edges, weights, strict=True)))
        self.scheme, self.graph = Scheme(scheme, TYPES), graph_of(model_type, scheme)
        self.edges, self.tags = edge_names(self.graph), [str(tag) for tag in self.graph.tags]
        self.columns = column_names(model_type, self.graph)
        self.chain = Chain(self.graph, np.array([self.crf.transitions[e] for e in self.edges]))
        self._random, self._size = random, size

    def emissions(self, lengths):
        """Each sequence's emissions, which are uniform in ±size too."""
        shapes = [(length, len(self.columns)) for length in lengths]
        return [self._random.uniform(-self._size, self._size, s).astype(np.float32) for s in shapes]

    def batch(self, sequences):
        """The oracle's emissions as the engine takes them, and the sequences' bounds."""
        bounds = np.cumsum([0, *map(len, sequences)]).astype(np.int32)
        emissions = table(bounds[-1], len(self.columns))
        columns = [self.crf.columns.index(name) for name in self.columns]
        emissions[:, : len(columns)] = np.concatenate(sequences)[:, columns]
        return emissions, bounds

    def marginals(self, posterior):
        """Each sequence's, in the oracle's order of states."""
        names = state_names(self.graph)
        ordered = posterior.marginals[:, [names.index(state) for state in self.crf.states]]
        return [ordered[first:stop] for first, stop in pairwise(posterior.bounds)]

    def spelled(self, numbers):
        return tuple(self.tags[number] for number in numbers)

    def confidences(self, posterior, sequence, entities):
        shift = posterior.bounds[sequence]
        spans = [(first + shift, last + shift, TYPES.index(kind)) for first, last, kind in entities]
        spans = np.array(spans, np.int32).reshape(-1, 3)
        return self.chain.span_probabilities(posterior, self.scheme.spelling, spans)


def every_span(length):
    return [(a, b, kind) for a in range(length) for b in range(a, length) for kind in TYPES]
