"""A trained model."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from picrf import _limits
from picrf._crf.decoding import at_least, decode
from picrf._documents import Document, Entity, check_note, found_entities
from picrf._errors import PicrfError
from picrf._files import StrPath, replacing
from picrf._model.parts import Parts, from_bytes, to_bytes
from picrf._options import Options
from picrf._runtime import container
from picrf._runtime.jit import F64, I32s
from picrf._runtime.threads import map_in_order, thread_count
from picrf._stages.gold import covering_tokens, digest
from picrf._stages.tagger.readings import best_readings
from picrf._text.tokens import Note, Tokens, tokenize

_BATCH_CHARACTERS = 2**19
_NARROW_COLUMNS = 32
"""Large batches are faster. With more columns, or an encoder, they are halved to save memory."""
_BATCH_NOTES = 2**11
_MOST_READINGS = 1000


class Reading(NamedTuple):
    """One way to tag a whole note."""

    probability: float
    entities: list[Entity]


class Model:
    """Finds entities in notes. Make one with `picrf.train` or `picrf.load`.

    A note is a string or a `Document`. Threads may share a model.
    """

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    @property
    def types(self) -> tuple[str, ...]:
        """The entity types that it finds."""
        return tuple(self._parts.scheme.types)

    @property
    def options(self) -> Options:
        """The options that it was trained with, training's own choices filled in."""
        return self._parts.options

    def describe(self) -> dict[str, Any]:
        """Its types, options, versions, corpus and training, as JSON values. No note text."""
        options = asdict(self.options).items()
        return {
            "types": list(self.types),
            "options": {name: list(v) if isinstance(v, tuple) else v for name, v in options},
            **copy.deepcopy(self._parts.record),
        }

    def tag(self, note: Note, *, threshold: float | None = None) -> list[Entity]:
        """The note's entities in order, less any whose confidence is under `threshold`."""
        return next(self._tag_batch([note], _checked(threshold)))

    def tag_many(
        self, notes: Iterable[Note], *, threads: int | None = None, threshold: float | None = None
    ) -> Iterator[list[Entity]]:
        """`tag` for each note, in order. It reads a few batches ahead, and no further."""
        if isinstance(notes, str | Document):
            raise PicrfError("tag_many takes a list of notes. For one note, use tag.")
        work = partial(self._tag_batch, threshold=_checked(threshold))
        is_wide = self._parts.encoder is not None or self._parts.scorer.columns > _NARROW_COLUMNS
        batches = _batches(notes, _BATCH_CHARACTERS // 2 if is_wide else _BATCH_CHARACTERS)
        return chain.from_iterable(map_in_order(work, batches, thread_count(threads)))

    def readings(self, note: Note, n: int = 5) -> list[Reading]:
        """The CRF's `n` most probable ways to tag the note, best first.

        Their probabilities are the CRF's own, before document evidence and calibration.
        """
        if not isinstance(n, Integral) or not 1 <= n <= _MOST_READINGS:
            raise PicrfError(f"Ask for 1 to {_MOST_READINGS:,} readings, not {n!r}.")
        parts, tokens = self._parts, self._tokenize([note])
        scores, _ = parts.read(tokens)
        found = best_readings(parts.chain, parts.scheme, scores, tokens.sequence_bounds, n)
        return [Reading(p, next(self._entities(tokens, spans, own))) for p, spans, own in found]

    def save(self, path: StrPath) -> None:
        """Write the model as one file. If that fails, an earlier file there stays whole."""
        data = to_bytes(self._parts)
        _check_size(path, len(data))
        with replacing(path) as file:
            file.write(data)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (to_bytes(self._parts),)

    def __repr__(self) -> str:
        return f"<picrf.Model {self.options.model_type}: {', '.join(self.types)}>"

    def _tokenize(self, notes: Sequence[Note]) -> Tokens:
        return tokenize(notes, self.options.context, self.options.keep_tokens)

    def _tag_batch(self, notes: Sequence[Note], threshold: float) -> Iterator[list[Entity]]:
        parts, tokens = self._parts, self._tokenize(notes)
        least = parts.rescorer.least if parts.rescorer else None
        scores, keys = parts.read(tokens)
        spans, confidence = decode(parts.chain, parts.scheme, scores, tokens.sequence_bounds, least)
        del scores  # The evidence takes over their memory.
        if parts.rescorer:
            spans, confidence = parts.rescorer.apply(tokens, keys, spans, confidence)
        if threshold:
            spans, confidence = at_least(threshold, spans, confidence)
        return self._entities(tokens, spans, confidence)

    def _entities(self, tokens: Tokens, spans: I32s, confidence: F64) -> Iterator[list[Entity]]:
        """Spans, which are in order, as each note's entities.

        They are made a note at a time. A whole batch of them would live long enough to set off the
        garbage collector's full passes.
        """
        firsts, lasts, kinds = spans.T
        starts, ends = tokens.offsets(firsts, lasts)
        cuts = firsts.searchsorted(tokens.note_bounds)
        counts, text, types = cuts[1:] - cuts[:-1], tokens.text, self.types
        note_offsets = tokens.note_offsets[:-1].repeat(counts)
        entities = found_entities(
            (starts - note_offsets).tolist(),
            (ends - note_offsets).tolist(),
            [types[kind] for kind in kinds.tolist()],
            [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)],
            confidence.tolist(),
        )
        if self._parts.attribute_model:
            entities = map(
                _with_attributes, entities, self._parts.attribute_model.assign(tokens, spans)
            )
        return (list(islice(entities, count)) for count in counts.tolist())

    def _tokens(self, note: Note) -> list[list[tuple[int, int]]]:
        return self._tokenize([note]).spans()

    def _trained_on(self, documents: Iterable[Document]) -> bool:
        return bool(digest(documents) == self._parts.record["corpus"].get("digest"))

    def _assign_attributes(self, note: Note, entities: Sequence[Entity]) -> list[Entity]:
        """Someone else's entities, with the attributes that this model would give them."""
        assigned: dict[int, dict[str, str]] = {}
        if self._parts.attribute_model:
            tokens, number = self._tokenize([note]), {name: n for n, name in enumerate(self.types)}
            kinds = np.array([number.get(entity.label, -1) for entity in entities], np.int32)
            spans = np.column_stack([covering_tokens(tokens, [entities])[0], kinds])
            known = np.flatnonzero((spans[:, 0] <= spans[:, 1]) & (kinds >= 0))
            values = self._parts.attribute_model.assign(tokens, spans[known])
            assigned = dict(zip(known.tolist(), values, strict=True))
        return [
            replace(entity, attributes=assigned.get(n, {})) for n, entity in enumerate(entities)
        ]


def load(path: StrPath) -> Model:
    """Open a saved model. No code in the file can run."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(len(container.MAGIC))
            if data == container.MAGIC:
                _check_size(path, Path(path).stat().st_size)
                data += file.read()
    except OSError as error:
        raise PicrfError(
            f"{path}: cannot be read ({error.strerror}). Give a file that `picrf train` wrote."
        ) from None
    try:
        return _from_bytes(data)
    except PicrfError as error:
        raise PicrfError(f"{path}: {error}") from None


def _from_bytes(data: bytes) -> Model:
    try:
        return Model(from_bytes(data))
    except PicrfError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise PicrfError(container.DAMAGED) from None


def _check_size(path: StrPath, size: int) -> None:
    if size > _limits.MODEL_BYTES:
        raise PicrfError(
            f"{path}: a model may have up to {_limits.MODEL_BYTES:,} bytes, and this has "
            f"{size:,}. Train a smaller one with --c1 or --min-documents."
        )


def _with_attributes(entity: Entity, attributes: dict[str, str]) -> Entity:
    object.__setattr__(entity, "attributes", attributes)
    return entity


def _checked(threshold: float | None) -> float:
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise PicrfError(f"--threshold must be a number from 0 to 1, not {threshold!r}.")
    return threshold or 0.0


def _batches(notes: Iterable[Note], characters: int) -> Iterator[list[Note]]:
    """If a note is bad, or `notes` fails, the notes before it still get their batch."""
    batch: list[Note] = []
    size = 0
    try:
        for note in notes:
            text = note.text if isinstance(note, Document) else note
            check_note(text)
            if batch and len(text) > _limits.TOKEN_CHARACTERS:  # It may yet be refused.
                yield batch
                batch, size = [], 0
            batch.append(note)
            size += len(text)
            if size >= characters or len(batch) == _BATCH_NOTES:
                yield batch
                batch, size = [], 0
    except Exception:
        yield batch
        raise
    if batch:
        yield batch
