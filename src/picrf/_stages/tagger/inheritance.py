"""`--start-from`: an older CRF's emissions as features, folded into the new weights afterwards.

Training learns a matrix M from the older model's columns to the new ones, so the two need share
no type. Emissions are linear in the features, so the two models then become one:

    emissions = features @ new + (features @ older) @ M  =  features @ (new + older @ M)
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from picrf._crf.graph import Graph
from picrf._crf.training import Learned
from picrf._features.extraction import Extractor
from picrf._progress import log
from picrf._runtime.jit import F32, F32s
from picrf._stages.tagger.folds import CANDIDATE_THRESHOLD, held_out_f1
from picrf._stages.tagger.problem import Features, Problem
from picrf._stages.tagger.stage import Tagger
from picrf._stages.training import Training
from picrf._text.tokens import Tokens

_LEAST_GAIN = 0.05


@dataclass(frozen=True)
class Inheritance:
    older: Tagger
    vectors: F32s
    """By token: how far the older CRF prefers each of its entity tags to `O`, less `centre`."""
    centre: F32

    @classmethod
    def of(cls, older: Tagger, tokens: Tokens) -> Self:
        emissions = older.emissions(tokens)[:, : older.weights.graph.columns]
        vectors = emissions[:, 1:] - emissions[:, :1]
        centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        return cls(older, vectors - centre, centre)

    def folded(
        self, graph: Graph, features: Features, learned: Learned
    ) -> tuple[Features, Learned]:
        """One CRF with the features of both, which needs no vectors."""
        older = self.older
        ours, theirs = features.extractor.templates, older.emitter.extractor.templates
        templates = list(dict.fromkeys(ours + theirs))
        renumbered = np.array([templates.index(template) for template in theirs], np.int32)
        keys, firsts, numbers = np.unique(
            np.append(features.keys, older.emitter.keys), return_index=True, return_inverse=True
        )
        names = features.names.followed_by(older.names, renumbered).only(firsts)
        extractor = Extractor(templates, features.extractor.dictionaries)

        matrix = learned.matrix[:, : learned.feature_weights.shape[1]]
        # What the centre takes from a column, every transition into that column pays instead.
        by_state = np.append(-self.centre @ matrix, np.float32(0))[graph.column]
        transitions = learned.transitions + by_state[graph.target]
        matrix = np.vstack([-matrix.sum(axis=0), matrix])  # `O` was taken from the other columns.
        bounds, columns, values = older.weights.features
        inherited = sparse.csr_array((values, columns, bounds), (len(bounds) - 1, len(matrix)))
        both = sparse.vstack([learned.feature_weights, inherited @ sparse.csr_array(matrix)], "coo")
        weights = sparse.csr_array(
            (both.data, (numbers[both.row], both.col)), (len(keys), both.shape[1])
        )
        learned = Learned(transitions, weights, learned.matrix[:0], learned.summary)
        return Features(extractor, keys, names), learned


def inherit(
    older: Tagger, problem: Problem, training: Training
) -> tuple[Problem, Inheritance | None]:
    """The problem with the older CRF's emissions as vectors, unless held-out notes show that they
    do not help: an unrelated model would only add noise, and words of its own notes.

    Training then converges, since a few passes leave the matrix far short of its best.
    """
    inheritance = Inheritance.of(older, problem.corpus.tokens)
    alone = problem if training.options.converge else problem.for_lbfgs()
    started, options = (
        alone.with_vectors(inheritance.vectors),
        replace(training.options, converge=True),
    )

    def errors(each: Problem) -> float:
        title = "Trying the older model"
        return 1 - held_out_f1(each, options, training.threads, title, CANDIDATE_THRESHOLD)

    if problem.corpus.can_hold_out and errors(started) > (1 - _LEAST_GAIN) * errors(alone):
        log.warning("The --start-from model is left out: it does not help on held-out notes.")
        return problem, None
    training.options = options
    return started, inheritance
