"""Fitting the attribute classifier to the annotated entities."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from picrf import _limits
from picrf._crf.regression import regress
from picrf._documents import Entity
from picrf._errors import PicrfError
from picrf._optimize.lbfgs import Settings
from picrf._progress import log
from picrf._runtime.jit import F32, I32, U64
from picrf._runtime.matrices import Matrix
from picrf._stages.attributes.context import Contexts, contexts
from picrf._stages.attributes.cues import cue_features, has_cues, scripts_of
from picrf._stages.attributes.stage import (
    AttributeClassifier,
    Regressions,
    Values,
    WithCues,
    column_count,
)
from picrf._stages.min_documents import MinDocuments
from picrf._stages.spans import Spans
from picrf._stages.training import Training

_SETTINGS = Settings(c1=0.0, c2=2.0, delta=1e-3)
_PSEUDO_COUNT = 8
_LEAST_SCALE = 0.3
_FAVOUR = 0.4
"""How much of the default's head start, in log odds, a rarer value gets back. It raises F1."""


def fit(training: Training) -> AttributeClassifier:
    (entities, spans), rule = training.examples(), training.min_documents
    names = training.options.attributes
    values = {name: _values(name, entities, spans.first, rule) for name in names}

    def regressions(*found: Contexts) -> Regressions:
        keys, features = _features(found, spans, rule)
        weights = np.zeros((len(keys), column_count(values)), np.float32)
        biases, column = np.zeros(weights.shape[1], np.float32), 0
        for name, (default, *others) in values.items():
            given = np.array([_value(entity, name) for entity in entities], object)
            for value in others:
                chosen = given == value
                weights[:, column], bias = _regress(features, chosen, training.threads)
                biases[column] = bias + _FAVOUR * np.log((given == default).sum() / chosen.sum())
                column += 1
        return Regressions(keys, weights, biases)

    around, with_cues = contexts(training.tokens, spans.rows), None
    if has_cues(spans):
        with_cues = WithCues(
            regressions(around, cue_features(spans, spans.type)), scripts_of(training.tokens)
        )
    return AttributeClassifier(training.types, values, regressions(around), with_cues)


def _value(entity: Entity, name: str) -> str | None:
    value = entity.attributes.get(name)
    return None if value is None else str(value)


def _values(name: str, entities: Sequence[Entity], tokens: I32, rule: MinDocuments) -> Values:
    given = [_value(entity, name) for entity in entities]
    counts = Counter(given)
    if set(counts) == {None}:
        present = sorted({key for entity in entities for key in entity.attributes} - {name})
        near = get_close_matches(name.casefold(), {key.casefold() for key in present}, n=1)
        meant = [key for key in present if key.casefold() in near]
        cure = f"They have {', '.join(present[:50])}." if present else "They have no attributes."
        raise PicrfError(
            f"--attributes names {name}, which no entity of the chosen types has. "
            + (f"Did you mean {meant[0]}?" if meant else f"{cure} Annotate it, or leave it out.")
        )
    number = {value: n for n, value in enumerate(counts)}
    allowed = rule.allows_keys(np.array([number[value] for value in given]), tokens)
    values = list(
        {value for value, kept in zip(given, allowed, strict=True) if kept or value is None}
    )
    named = len(set(values) - {None})
    if not named:
        raise PicrfError(
            f"No value of {name} is in {rule.minimum} documents. Lower --min-documents."
        )
    if named > _limits.ATTRIBUTE_VALUES:
        raise PicrfError(
            f"{name} has {named:,} values, and the limit is {_limits.ATTRIBUTE_VALUES}. "
            "Choose an attribute that sorts entities into a few classes."
        )
    if len(values) == 1:
        log.warning(f"Training sees only one value of {name}, so every entity will be given it.")
    return sorted(values, key=lambda value: (-counts[value], value is not None, value))


def _features(found: Sequence[Contexts], spans: Spans, rule: MinDocuments) -> tuple[U64, Matrix]:
    """The features' keys in order, and each entity's values."""
    keys, numbers = np.unique(np.concatenate([some.keys for some in found]), return_inverse=True)
    entities = np.arange(len(spans), dtype=np.int32)
    rows = np.concatenate([entities.repeat(np.diff(some.bounds)) for some in found])
    values = np.concatenate([some.values for some in found])
    features = sparse.csr_array((values, (rows, numbers.astype(np.int32))))
    features.sum_duplicates()
    common = np.flatnonzero(rule.allows_features(rule.by_document(features, spans.first)))
    return keys[common], features[:, common]


def _regress(features: Matrix, chosen: NDArray[np.bool_], threads: int) -> tuple[F32, float]:
    """The weights and the bias of the log odds that an entity is among the chosen.

    A few cues matter among thousands of words, so each feature is scaled by how far it shifts the
    odds on its own, which lightens its penalty (Wang and Manning's NB-SVM, 2012).
    """
    width, prior = features.shape[1], chosen.mean()
    hits = np.bincount(features[chosen].indices, minlength=width) + _PSEUDO_COUNT * prior
    share = hits / (np.bincount(features.indices, minlength=width) + _PSEUDO_COUNT)
    scale = (_LEAST_SCALE + abs(special.logit(share) - special.logit(prior))).astype(np.float32)
    weights, bias = regress(features @ sparse.diags_array(scale), chosen, _SETTINGS, threads)
    return weights * scale, bias
