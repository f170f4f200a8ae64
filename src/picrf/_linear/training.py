"""Fitting a linear classifier. Tagging never imports this module, which needs SciPy."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from picrf._crf.arranging import arranged
from picrf._crf.design import Design
from picrf._crf.graph import build_graph
from picrf._crf.layout import lay_out
from picrf._crf.tags import OUTSIDE, Tag
from picrf._crf.training import learn
from picrf._linear.classifier import Feature, LinearClassifier
from picrf._optimize.lbfgs import Settings
from picrf._runtime.hash_tables import Interner
from picrf._runtime.jit import F32, F64, I32, U64, F32s
from picrf._runtime.matrices import Matrix

Answers = NDArray[np.bool_]

_TOLERANCE = 1e-3
_PSEUDO_COUNT = 8
_LEAST_SCALE = 0.3


class Examples(NamedTuple):
    keys: U64
    """In increasing order."""
    values: Matrix
    """By example and key."""

    @classmethod
    def of(cls, features: Iterable[Feature], examples: int) -> Self:
        interner = Interner()
        distinct, entries = list[U64](), list[tuple[F32, I32, I32]]()
        for feature in features:
            numbers, new = interner.add(feature.keys)
            distinct.append(feature.keys[new])
            entries.append((feature.amounts, feature.examples, numbers))
        keys, ranks = np.unique(np.concatenate(distinct), return_inverse=True)
        values, rows, numbers = map(np.concatenate, zip(*entries, strict=True))
        cells = rows, ranks.astype(np.int32)[numbers]
        return cls(keys, sparse.csr_array((values, cells), (examples, len(keys))))

    @property
    def recurring(self) -> NDArray[np.bool_]:
        """By key: whether several examples have the key."""
        return np.bincount(self.values.indices, minlength=len(self.keys)) > 1

    def only(self, wanted: NDArray[np.bool_]) -> "Examples":
        """The same examples, with only the wanted keys."""
        return Examples(self.keys[wanted], self.values[:, np.flatnonzero(wanted)])


def fit(
    examples: Examples, answers: Answers, c2: float, threads: int, *, favour_telling: bool = False
) -> LinearClassifier:
    """`answers` are by example and output. See `_telling` for `favour_telling`."""
    weights = np.zeros((len(examples.keys), answers.shape[1]), np.float32)
    biases = np.zeros(answers.shape[1])
    for output, chosen in enumerate(answers.T):
        values, scale = examples.values, np.ones(len(examples.keys), np.float32)
        if favour_telling:
            scale = _telling(values, chosen)
            values = values @ sparse.diags_array(scale)
        unscaled, biases[output] = regress(values, chosen, c2, threads)
        weights[:, output] = unscaled * scale
    return LinearClassifier(examples.keys, weights, biases)


def regress(
    values: Matrix, chosen: Answers, c2: float, threads: int, dense: F32s | None = None
) -> tuple[F32, float]:
    """The weights and the bias of the log odds that a row is among the chosen. The weights of any
    `dense` features come first.

    Logistic regression, as a CRF whose sequences have length one.
    """
    graph = build_graph("first-order", [OUTSIDE, Tag("S", "value")], lambda a, b: None in (a, b))
    bounds = np.arange(len(chosen) + 1, dtype=np.int32)
    design = Design(bounds, chosen.astype(np.int32), values, vectors=dense)
    both = sparse.csr_array(np.ones((values.shape[1], 2), np.float32))
    layout = lay_out(graph, design, keep_pairs=lambda pairs: both)
    settings = Settings(c1=0.0, c2=c2, delta=_TOLERANCE)
    learned = learn(graph, arranged(design, layout.pairs), layout, settings, threads)
    against, towards = np.vstack([learned.matrix[:, :2], learned.feature_weights.toarray()]).T
    # Each edge joins the boundary, which is the last state, to one of the two tags.
    biases = np.bincount(np.minimum(graph.source, graph.target), learned.transitions)
    return towards - against, float(biases[1] - biases[0])


def fit_correction(
    examples: Examples, answers: Answers, log_odds: NDArray[np.float64], c2: float
) -> LinearClassifier:
    """What to add to another classifier's `log_odds`, which are by example and output:

        minimise  -sum log p(answer | log_odds + values @ weights) + c2 * sum weights^2

    The correction has no biases, so it says nothing of an example with none of these keys.
    """
    values, signs = examples.values, np.where(answers, 1.0, -1.0)
    shape = len(examples.keys), answers.shape[1]

    def loss_and_gradient(flat: F64) -> tuple[float, F64]:
        margins = signs * (log_odds + values @ flat.reshape(shape))
        gradient = values.T @ (-signs * special.expit(-margins))
        loss = -special.log_expit(margins).sum() + c2 * np.square(flat).sum()
        return loss, gradient.ravel() + 2 * c2 * flat

    best = optimize.minimize(
        loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B"
    )
    weights = best.x.reshape(shape).astype(np.float32)
    return LinearClassifier(examples.keys, weights, np.zeros(shape[1], np.float32))


def _telling(values: Matrix, chosen: Answers) -> F32:
    """By key: how far the key shifts the odds on its own. Where a few cues matter among thousands
    of words, scaling by this lightens the cues' penalty (Wang and Manning's NB-SVM, 2012)."""
    width, prior = values.shape[1], chosen.mean()
    hits = np.bincount(values[chosen].indices, minlength=width) + _PSEUDO_COUNT * prior
    share = hits / (np.bincount(values.indices, minlength=width) + _PSEUDO_COUNT)
    return (_LEAST_SCALE + abs(special.logit(share) - special.logit(prior))).astype(np.float32)
