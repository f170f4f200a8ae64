"""The tokens and annotations that the CRF trains on, and their folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.jit import I32, I32s
from picrf._runtime.matrices import ranges
from picrf._stages import gold as annotations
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
    spans: I32s
    exact: I32s
    """As in `Gold`, for the annotated notes and their variants."""
    counts: dict[str, int]
    """The annotated notes' entities, by type."""
    entities: int
    """How many those have, with their variants'."""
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
        fold_of = _folds(tokens, training.min_documents.document_of)
        origins, variants = _variants(training)
        originals = len(documents) + len(unlabelled)
        if variants or unlabelled:
            tokens = training.tokenize([*documents, *unlabelled, *variants])

        # A variant has its note's tokens, so it takes that note's sequences, spans and folds too.
        bounds = tokens.note_bounds
        first_variant, sources = (
            bounds[originals],
            ranges(bounds[origins], np.diff(bounds)[origins]),
        )

        def with_variants(rows: I32s, columns: slice) -> I32s:
            """Rows in order of their first column, whose `columns` hold tokens' numbers."""
            firsts, stops = (rows[:, 0].searchsorted(bounds[origins + n]) for n in (0, 1))
            copies = rows[ranges(firsts, stops - firsts)]
            shifts = bounds[originals:-1] - bounds[origins]
            copies[:, columns] += shifts.repeat(stops - firsts)[:, None]
            return np.vstack([rows, copies])

        openings = tokens.sequence_bounds[tokens.sequence_bounds < first_variant, None]
        sequence_bounds = np.append(with_variants(openings, slice(1)), bounds[-1])
        tokens = replace(tokens, sequence_bounds=sequence_bounds)
        exact = with_variants(gold.exact[gold.exact[:, 0].argsort(kind="stable")], slice(2))
        of_unlabelled = np.full(first_variant - len(fold_of), _NO_FOLD, np.int32)
        return cls(
            tokens,
            with_variants(gold.spans, slice(2)),
            exact,
            gold.counts,
            sum(gold.counts.values()) + len(exact) - len(gold.exact),
            MinDocuments.of(tokens, options.min_documents, [*range(originals), *origins]),
            originals,
            tokens.note_of < len(documents),
            np.concatenate([fold_of, of_unlabelled, fold_of[sources]]),
        )

    @property
    def unlabelled(self) -> Mask:
        return self.fold_of == _NO_FOLD

    @property
    def can_hold_out(self) -> bool:
        sequences = self.annotated[self.tokens.sequence_bounds[:-1]].sum()
        enough = sequences >= FEWEST_SEQUENCES and sum(self.counts.values()) >= FEWEST_ENTITIES
        return enough and all(fold.any() for fold in self.folds())

    def folds(self) -> list[Mask]:
        return [self.fold_of == fold for fold in range(FOLDS)]


def _variants(training: Training) -> tuple[NDArray[np.intp], list[str]]:
    """The variants' documents and texts. Given tokens cannot be retyped, and an encoder would spend
    minutes on the variants. A rare letter can change the tokens, and that variant is left out."""
    options = training.options
    varied = options.features == "clinical" and not (options.keep_tokens or options.encoder)
    found = list(variants_of(training.documents)) if varied else []
    origins, texts = np.array([n for n, _ in found], np.intp), [text for _, text in found]
    lengths = np.diff(training.tokenize(texts).note_bounds)
    alike = lengths == np.diff(training.tokens.note_bounds)[origins]
    return origins[alike], list(compress(texts, alike))


def _folds(tokens: Tokens, document_of: I32) -> I32:
    """The corpus is cut into runs, which go to the folds in turn. A run is of neighbouring notes,
    since those are often one patient's. With fewer notes than runs, it is of sequences."""
    firsts, documents = tokens.sequence_bounds[:-1], int(document_of.max()) + 1
    places = document_of[firsts].astype(np.float64)
    if documents < _RUNS:
        notes, bounds = tokens.note_of[firsts], tokens.note_bounds
        places += (firsts - bounds[notes]) / np.diff(bounds)[notes]
    folds = (places * _RUNS // documents % FOLDS).astype(np.int32)
    return folds[tokens.sequence_of]
