"""Logistic regression, as a CRF whose sequences have length one."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._crf.arranging import arranged
from picrf._crf.design import Design
from picrf._crf.graph import build_graph
from picrf._crf.layout import lay_out
from picrf._crf.tags import OUTSIDE, Tag
from picrf._crf.training import learn
from picrf._optimize.lbfgs import Settings
from picrf._runtime.jit import F32
from picrf._runtime.matrices import Matrix


def regress(
    features: Matrix, chosen: NDArray[np.bool_], settings: Settings, threads: int
) -> tuple[F32, float]:
    """The weights and the bias of the log odds that a row is among the chosen."""
    graph = build_graph("first-order", [OUTSIDE, Tag("S", "value")], lambda a, b: None in (a, b))
    design = Design(np.arange(len(chosen) + 1, dtype=np.int32), chosen.astype(np.int32), features)
    both = sparse.csr_array(np.ones((features.shape[1], 2), np.float32))
    layout = lay_out(graph, design, keep_pairs=lambda pairs: both)
    learned = learn(graph, arranged(design, layout.pairs), layout, settings, threads)
    against, towards = learned.feature_weights.toarray().T
    # Each edge joins the boundary, which is the last state, to one of the two tags.
    biases = np.bincount(np.minimum(graph.source, graph.target), learned.transitions)
    return towards - against, float(biases[1] - biases[0])
