"""The tokens and annotations that the CRF trains on, and their folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.jit import I32
from picrf._stages import gold as annotations
from picrf._stages.gold import Gold
from picrf._stages.min_documents import MinDocuments
from picrf._stages.tagger.variants import variants_of
from picrf._stages.training import Training
from picrf._text.tokens import Tokens

Mask = NDArray[np.bool_]
"""By token. It takes or leaves whole sequences."""

FOLDS = 4
FEWEST_SEQUENCES, FEWEST_ENTITIES = 20, 50
"""A smaller corpus has too little to hold any out."""

_RUNS = 20
_NO_FOLD = -1


@dataclass(frozen=True)
class Corpus:
    """Its notes are the annotated ones, then any for a teacher to label, then any variants."""

    tokens: Tokens
    gold: Gold
    """Of the annotated notes and their variants."""
    counts: dict[str, int]
    """The annotated notes' entities, by type."""
    min_documents: MinDocuments
    """A variant counts as its note."""
    originals: int
    """How many of the notes are not variants."""
    annotated: Mask
    fold_of: I32
    """By token. A variant is in its note's fold, and an unlabelled note is in none."""

    @classmethod
    def of(cls, training: Training, unlabelled: Sequence[str] = ()) -> Self:
        options, documents, tokens = training.options, training.documents, training.tokens
        gold = annotations.align(documents, tokens, training.types, options.scheme)
        annotations.report(documents, tokens, gold)
        counts, originals = gold.counts, len(documents) + len(unlabelled)

        # Given tokens cannot be retyped, and an encoder would spend minutes on the variants.
        varied = options.features == "clinical" and not (options.keep_tokens or options.encoder)
        variants, origins = variants_of(documents) if varied else ([], [])
        if variants or unlabelled:
            tokens = training.tokenize([*documents, *unlabelled, *variants])
            gold = annotations.align(tokens.notes, tokens, training.types, options.scheme)
        rule = MinDocuments.of(tokens, options.min_documents, [*range(originals), *origins])
        annotated = tokens.note_of < len(documents)
        fold_of = _folds(tokens, rule.document_of, annotated)
        fold_of[~annotated & (tokens.note_of < originals)] = _NO_FOLD
        return cls(tokens, gold, counts, rule, originals, annotated, fold_of)

    @property
    def unlabelled(self) -> Mask:
        return self.fold_of == _NO_FOLD

    @property
    def can_hold_out(self) -> bool:
        sequences = self.annotated[self.tokens.sequence_bounds[:-1]].sum()
        enough = sequences >= FEWEST_SEQUENCES and sum(self.counts.values()) >= FEWEST_ENTITIES
        return enough and all((fold & self.annotated).any() for fold in self.folds())

    def folds(self) -> list[Mask]:
        return [self.fold_of == fold for fold in range(FOLDS)]


def _folds(tokens: Tokens, document_of: I32, annotated: Mask) -> I32:
    """The corpus is cut into runs, which go to the folds in turn. A run is of neighbouring notes,
    since those are often one patient's. With fewer notes than runs, it is of sequences."""
    firsts, documents = tokens.sequence_bounds[:-1], int(document_of[annotated].max()) + 1
    places = document_of[firsts].astype(np.float64)
    if documents < _RUNS:
        notes, bounds = tokens.note_of[firsts], tokens.note_bounds
        places += (firsts - bounds[notes]) / np.diff(bounds)[notes]
    folds = (places * _RUNS // documents % FOLDS).astype(np.int32)
    return folds[tokens.sequence_of]
