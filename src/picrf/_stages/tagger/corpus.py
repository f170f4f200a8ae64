"""The tokens and annotations that the CRF trains on, and their folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picrf._stages import gold as annotations
from picrf._stages.gold import Gold
from picrf._stages.min_documents import MinDocuments
from picrf._stages.training import Training
from picrf._text.tokens import Tokens

FOLDS = 4
FEWEST_DOCUMENTS, FEWEST_ENTITIES = 20, 200
_RUNS = 20


@dataclass(frozen=True)
class Corpus:
    tokens: Tokens
    gold: Gold
    min_documents: MinDocuments

    @classmethod
    def of(cls, training: Training) -> Self:
        documents, tokens = training.documents, training.tokens
        gold = annotations.align(documents, tokens, training.types, training.options.scheme)
        annotations.report(documents, tokens, gold)
        return cls(tokens, gold, training.min_documents)

    @property
    def can_hold_out(self) -> bool:
        documents = int(self.min_documents.document_of.max()) + 1
        return documents >= FEWEST_DOCUMENTS and len(self.gold.spans) >= FEWEST_ENTITIES

    def folds(self) -> Iterator[NDArray[np.bool_]]:
        """Each fold's tokens. A fold is made of runs of neighbouring notes, since neighbours are
        often one patient's, or the sentences of one document."""
        document_of = self.min_documents.document_of
        documents = int(document_of.max()) + 1
        folds = np.arange(documents) * _RUNS // documents % FOLDS
        return ((folds == fold)[document_of] for fold in np.unique(folds))
