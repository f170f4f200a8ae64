"""Fitting the reranker to the mistakes that the CRF makes in held-out notes."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from picrf._linear.classifier import Feature, LinearClassifier
from picrf._linear.training import Examples, regress
from picrf._runtime.jit import F32, I32, F32s, U64s
from picrf._runtime.matrices import one_hot
from picrf._stages.min_documents import MinDocuments
from picrf._stages.reranker.describing import SpanFeatures, notes_of
from picrf._stages.reranker.feature_table import span_features
from picrf._stages.reranker.lexicon import Lexicon
from picrf._stages.reranker.span_features import COUNT, LATEST, VERSIONS, F
from picrf._stages.reranker.stage import NO_CEILING, Reranker
from picrf._stages.tagger.folds import HeldOut
from picrf._stages.training import Training

_LOWEST_THRESHOLD = 1 / 3
_C2 = 1.0
_GROWING = {F.log_copies: np.log(1 + 8), F.type_in_sentence: np.sqrt(6)}
_SPARSE_VALUE = 0.3
"""Of a type or a conjunction. A small value is a strong penalty, as rare features need."""


def fit(held: HeldOut, training: Training) -> Reranker:
    corpus, with_evidence = held.corpus, bool(training.options.evidence)
    dense, conjunctions = _held_out_features(held)
    if not with_evidence:
        dense[:, np.arange(COUNT) != F.log_odds] = 0
        conjunctions = conjunctions[:, :0]
    ceilings = _ceilings(dense)
    np.minimum(dense, ceilings, out=dense)
    sparse_keys, has_key = _recurring(conjunctions, held.spans[:, 0], corpus.min_documents)
    has_type = one_hot(held.spans[:, 2], len(training.types))
    del conjunctions

    features = sparse.hstack([has_type, has_key], "csr", np.float32) * _SPARSE_VALUE
    weights, bias = regress(features, held.are_right, _C2, training.threads, dense)
    of_dense, of_types, of_keys = np.split(weights, [COUNT, COUNT + len(training.types)])
    mentions, among = held.mentions[None]
    return Reranker(
        _decision_threshold(held) if with_evidence else 0.0,
        Lexicon.count(corpus.tokens, mentions, among & with_evidence, corpus.min_documents),
        of_types * _SPARSE_VALUE + bias,
        of_dense,
        ceilings,
        LinearClassifier(sparse_keys, of_keys[:, None] * _SPARSE_VALUE, np.zeros(1)),
    )


def _held_out_features(held: HeldOut) -> SpanFeatures:
    """Like the CRF that proposed a candidate, the lexicon that judges it has not seen its fold."""
    corpus, conjunctions = held.corpus, VERSIONS[LATEST].conjunctions
    dense = np.empty((len(held.spans), COUNT), np.float32)
    keys = np.empty((len(held.spans), len(conjunctions)), np.uint64)
    notes = notes_of(corpus.tokens)
    for n, fold in enumerate(corpus.folds()):
        rows = np.flatnonzero(fold[held.spans[:, 0]])
        lexicon = Lexicon.count(corpus.tokens, *held.mentions[n], corpus.min_documents)
        dense[rows], keys[rows] = span_features(
            notes, lexicon.index, conjunctions, held.spans[rows], held.probabilities[rows]
        )
    return SpanFeatures(dense, keys)


def _ceilings(dense: F32s) -> F32:
    """A feature that grows with the note counts only as far as it commonly goes in training, so
    that a long list, or a phrase that repeats without end, cannot swamp the other features."""
    ceilings = np.full(COUNT, NO_CEILING, np.float32)
    for feature, most in _GROWING.items():
        ceilings[feature] = min(np.quantile(dense[:, feature], 0.95), most)
    return ceilings


def _decision_threshold(held: HeldOut) -> float:
    """The best F1 comes from a threshold of half that F1 (Lipton and colleagues, 2014)."""
    likely = held.are_right[held.probabilities > 0.5]
    return max(int(likely.sum()) / (len(likely) + held.entities), _LOWEST_THRESHOLD)


def _recurring(conjunctions: U64s, tokens: I32, min_documents: MinDocuments) -> Examples:
    """The candidates, with the keys that several of them have. Unless `--min-documents` says
    otherwise, those must lie in several documents, as a word of one may be a name."""
    rows = np.arange(len(tokens), dtype=np.int32).repeat(conjunctions.shape[1])
    examples = Examples.of([Feature("", rows, conjunctions.ravel())], len(tokens))
    rule = replace(min_documents, given=min_documents.given or 2)
    return examples.only(examples.recurring & rule.allows_columns(examples.values, tokens))
