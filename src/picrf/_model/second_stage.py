"""Training the rescorer on the mistakes that the CRF makes in held-out notes."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._engine.design import one_hot, ones
from picrf._engine.lbfgs import Settings
from picrf._engine.regression import regress
from picrf._features import evidence
from picrf._features.evidence import FACTS, WORDS
from picrf._features.lexicon import Lexicon
from picrf._features.phrases import token_keys
from picrf._jit import I32, U64
from picrf._model.heldout import HeldOut, hold_out, masks
from picrf._model.problem import Problem
from picrf._model.rescoring import Rescorer
from picrf._options import Options

_LEAST = 0.02
_ENOUGH = 1 / 3
"""The best F1 comes from a threshold of about half that F1."""
_SETTINGS = Settings(c1=0.0, c2=1.0, delta=1e-4)
_SPARSE_VALUE = 0.3
"""The value of a type or a word. A small value is a strong penalty, as rare features need."""


def train_rescorer(problem: Problem, options: Options, threads: int) -> Rescorer:
    least = _LEAST if options.evidence else None
    held = hold_out(problem, options, threads, least, "Calibrating")
    return fit_rescorer(problem, held, least, options.min_documents, threads)


def fit_rescorer(
    problem: Problem, held: HeldOut, least: float | None, min_documents: int, threads: int
) -> Rescorer:
    tokens, types, count = problem.tokens, len(problem.scheme.types), len(held.spans)
    keys, allowed = token_keys(tokens), partial(_in_enough_texts, problem.text_of, min_documents)
    lexicon_of = partial(Lexicon.count, tokens, keys, problem.gold.exact, allowed=allowed)

    # Like the CRF, the lexicon that judges a candidate must not have seen its note.
    facts, edges = np.zeros((count, FACTS), np.float32), np.zeros((count, WORDS), np.uint64)
    for fold in masks(problem):
        own = fold[held.spans[:, 0]]
        facts[own], edges.T[:, own] = evidence.gather(
            tokens, keys, held.spans[own], held.probabilities[own], lexicon_of(~fold)
        )

    word_keys, numbers = np.unique(edges.ravel(), return_inverse=True)
    usable = np.zeros(len(word_keys), bool)
    if least is None:
        facts[:, 1:] = 0
    else:
        usable[numbers[allowed(edges.ravel(), held.spans[:, 0].repeat(WORDS))]] = True
        usable &= np.bincount(numbers, minlength=len(usable)) > 1
    words = ones(numbers, np.arange(count + 1) * WORDS, len(word_keys))[:, usable]
    kinds = one_hot(held.spans[:, 2], types)
    features = sparse.hstack(
        [sparse.csr_array(facts), kinds * _SPARSE_VALUE, words * _SPARSE_VALUE],
        "csr",
        np.float32,
    )
    weights, bias = regress(features, held.are_right(problem), _SETTINGS, threads)
    of_facts, of_types, of_words = np.split(weights.astype(np.float32), [FACTS, FACTS + types])
    return Rescorer(
        least,
        _ENOUGH if least else 0.0,
        lexicon_of(np.full(len(tokens), least is not None)),
        of_facts,
        of_types * _SPARSE_VALUE + bias,
        word_keys[usable],
        of_words * _SPARSE_VALUE,
    )


def _in_enough_texts(text_of: I32, least: int, keys: U64, tokens: I32) -> NDArray[np.bool_]:
    if least == 1:
        return np.ones(len(keys), bool)
    _, numbers = np.unique(keys, return_inverse=True)
    texts = int(text_of.max()) + 1
    return np.bincount(np.unique(numbers * texts + text_of[tokens]) // texts)[numbers] >= least
