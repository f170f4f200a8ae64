"""Training the rescorer on the mistakes that the CRF makes in held-out notes."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._engine.lbfgs import Settings
from picrf._engine.matrices import Matrix, one_hot, ones
from picrf._engine.regression import regress
from picrf._features import evidence
from picrf._features.evidence import FACTS, WORDS
from picrf._features.lexicon import Allowed, Lexicon
from picrf._features.phrases import token_keys
from picrf._jit import I32, U64, I32s, U64s
from picrf._model.gold import Gold
from picrf._model.heldout import HeldOut, hold_out, masks
from picrf._model.problem import Problem
from picrf._model.rescoring import Rescorer
from picrf._options import Options
from picrf._text.tokens import Tokens

_LEAST = 0.02
_ENOUGH = 1 / 3
"""The best F1 comes from a threshold of about half that F1."""
_SETTINGS = Settings(c1=0.0, c2=1.0, delta=1e-4)
_SPARSE_VALUE = 0.3
"""The value of a type or a word. A small value is a strong penalty, as rare features need."""


def candidates(problem: Problem, options: Options, threads: int) -> HeldOut:
    return hold_out(problem, options, threads, _least(options), "Calibrating")


def _least(options: Options) -> float | None:
    return _LEAST if options.evidence else None


def train_rescorer(
    tokens: Tokens, gold: Gold, text_of: I32, held: HeldOut, options: Options, threads: int
) -> Rescorer:
    types, least, keys = len(gold.counts), _least(options), token_keys(tokens)
    allowed = partial(_in_enough_texts, text_of, options.min_documents)
    lexicon_of = partial(Lexicon.count, tokens, keys, gold.exact, allowed=allowed)

    # Like the CRF, the lexicon that judges a candidate must not have seen its note.
    members, facts, edges = [], [], []
    for fold in masks(text_of):
        own = np.flatnonzero(fold[held.spans[:, 0]])
        found = evidence.gather(
            tokens, keys, held.spans[own], held.probabilities[own], lexicon_of(~fold)
        )
        if least is None:
            found.facts[:, 1:] = 0
        members.append(own)
        facts.append(sparse.csr_array(found.facts))
        edges.append(found.words.T)
    order = np.concatenate(members)
    spans = held.spans[order]
    word_keys, words = _words(np.concatenate(edges), spans, allowed, least is not None)
    kinds = one_hot(spans[:, 2], types)
    features = sparse.hstack(
        [sparse.vstack(facts), kinds * _SPARSE_VALUE, words * _SPARSE_VALUE], "csr", np.float32
    )
    del facts, edges, words
    weights, bias = regress(features, held.are_right[order], _SETTINGS, threads)
    of_facts, of_types, of_words = np.split(weights.astype(np.float32), [FACTS, FACTS + types])
    return Rescorer(
        least,
        _ENOUGH if least else 0.0,
        lexicon_of(np.full(len(tokens), least is not None)),
        of_facts,
        of_types * _SPARSE_VALUE + bias,
        word_keys,
        of_words * _SPARSE_VALUE,
    )


def _words(edges: U64s, spans: I32s, allowed: Allowed, wanted: bool) -> tuple[U64, Matrix]:
    """The keys that recur at the candidates' edges, in order, and which candidate has which."""
    keys, counts = np.unique(edges, return_counts=True)
    numbers = keys.searchsorted(edges.ravel())
    usable = (counts > 1) & wanted
    usable[numbers[~allowed(edges.ravel(), spans[:, 0].repeat(WORDS))]] = False
    return keys[usable], ones(numbers, np.arange(len(edges) + 1) * WORDS, len(keys))[:, usable]


def _in_enough_texts(text_of: I32, least: int, keys: U64, tokens: I32) -> NDArray[np.bool_]:
    if least == 1:
        return np.ones(len(keys), bool)
    _, numbers = np.unique(keys, return_inverse=True)
    texts = int(text_of.max()) + 1
    return np.bincount(np.unique(numbers * texts + text_of[tokens]) // texts)[numbers] >= least
