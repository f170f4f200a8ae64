"""Training the rescorer on the mistakes that the CRF makes in held-out notes."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._crf.regression import regress
from picrf._optimize.lbfgs import Settings
from picrf._options import Options
from picrf._runtime.jit import I32, U64, I32s, U64s
from picrf._runtime.matrices import Matrix, numbering, one_hot, ones_at, rows_of, stacked
from picrf._stages.gold import Gold
from picrf._stages.reranker import scoring as evidence
from picrf._stages.reranker.lexicon import Allowed, Lexicon
from picrf._stages.reranker.span_features import FACTS
from picrf._stages.reranker.stage import Reranker
from picrf._stages.tagger.folds import HeldOut, hold_out, masks
from picrf._stages.tagger.problem import Problem
from picrf._text.phrases import token_keys
from picrf._text.tokens import Tokens

_LEAST = 0.02
_LOWEST_THRESHOLD = 1 / 3
_SETTINGS = Settings(c1=0.0, c2=1.0, delta=1e-4)
_SPARSE_VALUE = 0.3
"""The value of a type or a word. A small value is a strong penalty, as rare features need."""


def candidates(problem: Problem, options: Options, threads: int) -> HeldOut:
    return hold_out(problem, options, threads, _least(options), "Calibrating")


def _least(options: Options) -> float | None:
    return _LEAST if options.evidence else None


@dataclass(frozen=True)
class Examples:
    """Held-out candidates, as the regression sees them."""

    least: float | None
    enough: float
    lexicon: Lexicon
    word_keys: U64
    features: Matrix
    """By candidate: its facts, its type and its words."""
    are_right: NDArray[np.bool_]

    @classmethod
    def of(
        cls,
        tokens: Tokens,
        gold: Gold,
        text_of: NDArray[np.unsignedinteger],
        held: HeldOut,
        options: Options,
    ) -> Self:
        least, keys = _least(options), token_keys(tokens)
        allowed = partial(_in_enough_texts, text_of, options.min_documents)
        lexicon_of = partial(Lexicon.count, tokens, keys, gold.exact, allowed=allowed)

        # Like the CRF, the lexicon that judges a candidate must not have seen its note.
        parts, members = [], []
        edges = np.empty((len(held.spans), len(evidence.RULES[evidence.VERSION].pairs)), np.uint64)
        for fold in masks(text_of):
            own = np.flatnonzero(fold[held.spans[:, 0]])
            facts, edges[own] = evidence.gather(
                tokens, keys, held.spans[own], held.probabilities[own], lexicon_of(~fold)
            )
            if least is None:
                facts[:, 1:] = 0
            parts.append(sparse.csr_array(facts))
            members.append(own)
        word_keys, words = _words(edges, held.spans, allowed, least is not None)
        del edges
        kinds = one_hot(held.spans[:, 2], len(gold.counts))
        for n, own in enumerate(members):
            others = (rows_of(each, own) * _SPARSE_VALUE for each in (kinds, words))
            parts[n] = sparse.hstack([parts[n], *others], "csr", np.float32)
        lexicon = lexicon_of(np.full(len(tokens), least is not None))
        enough = _enough(held, gold) if least else 0.0
        are_right = held.are_right[np.concatenate(members)]
        return cls(least, enough, lexicon, word_keys, stacked(parts), are_right)

    def train(self, threads: int) -> Reranker:
        weights, bias = regress(self.features, self.are_right, _SETTINGS, threads)
        cuts = [FACTS, len(weights) - len(self.word_keys)]
        of_facts, of_types, of_words = np.split(weights.astype(np.float32), cuts)
        return Reranker(
            self.least,
            self.enough,
            self.lexicon,
            of_facts,
            of_types * _SPARSE_VALUE + bias,
            self.word_keys,
            of_words * _SPARSE_VALUE,
        )


def _enough(held: HeldOut, gold: Gold) -> float:
    """The best F1 comes from a threshold of half that F1 (Lipton and colleagues, 2014)."""
    likely = held.are_right[held.probabilities > 0.5]
    return max(int(likely.sum()) / (len(likely) + sum(gold.counts.values())), _LOWEST_THRESHOLD)


def _words(edges: U64s, spans: I32s, allowed: Allowed, wanted: bool) -> tuple[U64, Matrix]:
    """The keys that recur at the candidates' edges, in order, and which candidate has which."""
    keys, counts = np.unique(edges, return_counts=True)
    numbers = keys.searchsorted(edges.ravel())
    usable = (counts > 1) & wanted
    usable[numbers[~allowed(edges.ravel(), spans[:, 0].repeat(edges.shape[1]))]] = False
    chosen = numbering(np.flatnonzero(usable), len(keys))[numbers].reshape(edges.shape)
    return keys[usable], ones_at(chosen, int(usable.sum()))


def _in_enough_texts(
    text_of: NDArray[np.unsignedinteger], least: int, keys: U64, tokens: I32
) -> NDArray[np.bool_]:
    if least == 1:
        return np.ones(len(keys), bool)
    _, numbers = np.unique(keys, return_inverse=True)
    texts = int(text_of.max()) + 1
    return np.bincount(np.unique(numbers * texts + text_of[tokens]) // texts)[numbers] >= least
