"""Entities' attributes, such as negation, learned from the words around each entity.

An attribute's commonest value, which is often none at all, is its default. Each other value has
a logistic regression against the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from picrf import _limits
from picrf._crf.regression import regress
from picrf._documents import Document, Entity, tidy_entities
from picrf._errors import PicrfError
from picrf._optimize.lbfgs import Settings
from picrf._options import Options
from picrf._progress import log
from picrf._runtime.container import NEWER, Arrays, require, take
from picrf._runtime.hash_tables import Interner
from picrf._runtime.jit import F32, U64, F32s, I32s
from picrf._runtime.matrices import Matrix, one_hot
from picrf._stages.attributes.context import VERSION, add_scores, contexts
from picrf._stages.gold import covering_tokens
from picrf._text.tokens import Tokens

Values = list[str | None]
"""An attribute's values, its default first. `None` is an entity without the attribute."""

_SETTINGS = Settings(c1=0.0, c2=2.0, delta=1e-3)
_PSEUDO_COUNT = 8
_LEAST_SCALE = 0.3
_FAVOUR = 0.4
"""How much of the default's head start, in log odds, a rarer value gets back. It raises F1."""


class AttributeClassifier:
    def __init__(self, values: dict[str, Values], keys: U64, weights: F32s, biases: F32) -> None:
        """There is a column of weights for each value but the defaults."""
        self._values, self._keys, self._weights, self._biases = values, keys, weights, biases
        self._interner = Interner(len(keys))
        self._interner.add(keys)

    @classmethod
    def train(
        cls,
        documents: Sequence[Document],
        tokens: Tokens,
        types: Sequence[str],
        options: Options,
        threads: int,
    ) -> Self:
        entities, spans = _examples(documents, tokens, types)
        distinct: dict[str, int] = {}  # Identical notes count as one document.
        text_of = np.array([distinct.setdefault(d.text, len(distinct)) for d in documents])
        texts = text_of[tokens.note_of[spans[:, 0]]]
        values = {
            name: _values(name, entities, texts.tolist(), options.min_documents)
            for name in options.attributes
        }
        keys, features = _features(tokens, spans, texts, options.min_documents)

        weights = np.zeros((len(keys), _columns(values)), np.float32)
        biases, column = np.zeros(weights.shape[1], np.float32), 0
        for name, (default, *others) in values.items():
            given = np.array([_value(entity, name) for entity in entities], object)
            for value in others:
                chosen = given == value
                weights[:, column], bias = _regress(features, chosen, threads)
                biases[column] = bias + _FAVOUR * np.log((given == default).sum() / chosen.sum())
                column += 1
        return cls(values, keys, weights, biases)

    def assign(self, tokens: Tokens, spans: I32s) -> list[dict[str, str]]:
        """Each span's attributes. The other spans of its sentence are part of its context."""
        assigned: list[dict[str, str]] = [{} for _ in range(len(spans))]
        if not assigned:
            return assigned
        scores = np.tile(self._biases, (len(spans), 1))
        add_scores(contexts(tokens, spans), self._interner.table, self._weights, scores)
        for name, values in self._values.items():
            own, scores = np.hsplit(scores, [len(values) - 1])
            best = np.column_stack([np.zeros(len(own)), own]).argmax(axis=1)
            for attributes, number in zip(assigned, best.tolist(), strict=True):
                if (value := values[number]) is not None:
                    attributes[name] = value
        return assigned

    def to_stored(self) -> tuple[dict[str, Any], Arrays]:
        arrays: Arrays = {"keys": self._keys, "weights": self._weights, "biases": self._biases}
        return {"version": VERSION, "values": self._values}, arrays

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays, names: Sequence[str]) -> Self:
        if header["version"] > VERSION:
            raise PicrfError(NEWER)
        values = header["values"]
        require(list(values) == list(names))
        for own in values.values():
            require(isinstance(own, list) and 0 < len(set(own)) == len(own))
            require(all(isinstance(value, str | None) for value in own))
        keys = take(arrays, "keys", np.uint64, None)
        require((keys[1:] > keys[:-1]).all())
        weights = take(arrays, "weights", np.float32, len(keys), _columns(values))
        return cls(values, keys, weights, take(arrays, "biases", np.float32, _columns(values)))


def _columns(values: dict[str, Values]) -> int:
    return sum(len(own) - 1 for own in values.values())


def _value(entity: Entity, name: str) -> str | None:
    value = entity.attributes.get(name)
    return None if value is None else str(value)


def _examples(
    documents: Sequence[Document], tokens: Tokens, types: Sequence[str]
) -> tuple[list[Entity], I32s]:
    """Every entity of the types that touches a token, overlapping or not, and its span."""
    number = {name: n for n, name in enumerate(types)}
    tidy = [tidy_entities(document.entities, number) for document in documents]
    flat = [entity for entities in tidy for entity in entities]
    kinds = np.array([number[entity.label] for entity in flat], np.int32)
    spans = np.column_stack([covering_tokens(tokens, tidy)[0], kinds])
    kept = np.flatnonzero(spans[:, 0] <= spans[:, 1])
    return [flat[n] for n in kept], spans[kept]


def _values(name: str, entities: Sequence[Entity], texts: list[int], min_documents: int) -> Values:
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
    seen_in = defaultdict(set)
    for value, text in zip(given, texts, strict=True):
        seen_in[value].add(text)
    values = [v for v in counts if v is None or len(seen_in[v]) >= min_documents]
    named = len(set(values) - {None})
    if not named:
        raise PicrfError(
            f"No value of {name} is in {min_documents} documents. Lower --min-documents."
        )
    if named > _limits.ATTRIBUTE_VALUES:
        raise PicrfError(
            f"{name} has {named:,} values, and the limit is {_limits.ATTRIBUTE_VALUES}. "
            "Choose an attribute that sorts entities into a few classes."
        )
    if len(values) == 1:
        log.warning(f"Training sees only one value of {name}, so every entity will be given it.")
    return sorted(values, key=lambda value: (-counts[value], value is not None, value))


def _features(
    tokens: Tokens, spans: I32s, texts: NDArray[Any], min_documents: int
) -> tuple[U64, Matrix]:
    """The features' keys in order, and each entity's values."""
    found = contexts(tokens, spans)
    keys, numbers = np.unique(found.keys, return_inverse=True)
    features = sparse.csr_array((found.values, numbers.astype(np.int32), found.bounds))
    features.sum_duplicates()
    by_text = one_hot(texts, texts.max() + 1).T.tocsr() @ features
    common = np.flatnonzero(np.bincount(by_text.indices) >= min_documents)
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
