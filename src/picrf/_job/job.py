"""One run of `picrf tag`: notes through a model into an output, a chunk at a time."""

import hashlib
import sys
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from picrf._files import is_stream, replacing, writing_errors
from picrf._io.notes.batch import Batch
from picrf._io.notes.files import Notes
from picrf._job.chunks import SetAside, chunks_of
from picrf._job.cores import cores_for, map_on_cores
from picrf._job.journal import Chunk, Journal, digest_of, journal_of
from picrf._job.repeats import Repeats
from picrf._model import load, pipeline_of
from picrf._outputs.formats import Output
from picrf._outputs.tagged import Tagged
from picrf._outputs.writer import Writer, writer_class
from picrf._progress import progress
from picrf._version import __version__


@dataclass
class Counts:
    tagged: int = 0
    empty: int = 0
    set_aside: int = 0
    entities: int = 0
    resumed: int = 0
    """Of the tagged and empty notes, those that an earlier run had done."""

    @property
    def read(self) -> int:
        return self.tagged + self.empty + self.set_aside


class _Done(NamedTuple):
    """What a worker made of a chunk of notes."""

    first: bool
    digest: str
    draft: object
    counts: Counter[str]


def _tag(writer: Writer, settings: str | None, numbered: tuple[int, Batch]) -> _Done:
    """All of a chunk's work that need not wait for the chunks before it. With no journal there are
    no `settings`."""
    (number, notes), pipeline = numbered, pipeline_of(writer.model)
    tokens = pipeline.tokenize(notes.to_tag())
    spans = pipeline.run(tokens, writer.threshold or 0.0)
    empty = int(np.count_nonzero(np.diff(tokens.note_bounds) == 0))
    counts = Counter(notes=len(notes), empty=empty, entities=len(spans))
    draft = writer.draft(Tagged(notes, tokens, spans), number == 0, counts)
    return _Done(number == 0, digest_of(notes, settings) if settings else "", draft, +counts)


class Job:
    def __init__(
        self,
        model: Path,
        notes: Notes,
        output: Output,
        threshold: float | None,
        threads: int | None,
    ) -> None:
        loaded = load(model)
        loaded.tag_many([], threshold=threshold)  # Checks it, even if there is no note.
        self._model_path, self._pipeline = model, pipeline_of(loaded)
        self._notes, self._output = notes, output
        self._aside = SetAside()
        self._writer = writer_class(output)(
            output, loaded, model.name, threshold, lambda: self._aside.count
        )
        self._threshold, self._cores = threshold or 0.0, cores_for(threads)
        self._journal: Journal | None = None
        self._counts, self._repeats = Counts(), Repeats()
        self._losses: Counter[str] = Counter()

    def run(self, target: Path | None, set_aside: Path | None) -> Counts:
        """Write to `target` or standard output. Without `set_aside`, a bad record stops the run."""
        with ExitStack() as opened:
            if target and (self._output.format.is_folder or not is_stream(target)):
                self._journal = opened.enter_context(journal_of(target))
            alone = self._journal is not None
            if set_aside:
                self._aside.file = opened.enter_context(replacing(set_aside, alone=alone))
            chunks = self._reported(self._chunks())
            opened.callback(chunks.close)
            if target is None:
                with writing_errors("standard output"):
                    self._writer.write_stream(chunks, sys.stdout.buffer)
                    sys.stdout.buffer.flush()
            elif self._journal and self._output.format.appended:
                with writing_errors(target):
                    deque(chunks, maxlen=0)
                    self._journal.publish(target)
            else:
                self._writer.write_file(chunks, target, alone)
        self._writer.warn(self._losses)
        self._repeats.warn()
        self._counts.set_aside = self._aside.count
        return self._counts

    def _settings(self) -> str:
        """All but the notes that the output depends on."""
        with self._model_path.open("rb") as file:
            model = hashlib.file_digest(file, "sha256").hexdigest()
        return repr((__version__, model, self._output, self._threshold))

    def _chunks(self) -> Iterator[Chunk]:
        """Those that an earlier run left, as far as they still hold, and then new ones."""
        batches: Iterator[tuple[int, Batch]] = enumerate(map(self._noted, self._batches()))
        journal, settings = self._journal, None
        if journal:
            settings = self._settings()
            for number, notes in batches:
                if not (chunk := journal.recall(digest_of(notes, settings))):
                    batches = chain([(number, notes)], batches)
                    break
                self._counts.resumed += len(notes)
                yield chunk
            journal.cut()
        work = partial(_tag, replace(self._writer, set_aside=int), settings)
        for done in map_on_cores(work, batches, self._pipeline, self._cores):
            data = self._writer.finish(done.draft, done.first, self._counts.entities)
            chunk = Chunk(data, done.counts)
            if journal:
                journal.append(done.digest, chunk)
            yield chunk

    def _noted(self, notes: Batch) -> Batch:
        self._repeats.add(notes.ids)
        return notes

    def _reported(self, chunks: Iterator[Chunk]) -> Generator[bytes, None, None]:
        counts, began = self._counts, time.monotonic()
        with progress("Tagging", self._notes.size or None) as update:
            for chunk in chunks:
                counts.tagged += chunk.counts["notes"] - chunk.counts["empty"]
                counts.empty += chunk.counts["empty"]
                counts.entities += chunk.counts["entities"]
                counts.set_aside = self._aside.count
                self._losses += chunk.counts
                new, now = counts.tagged + counts.empty - counts.resumed, time.monotonic()
                if new:
                    pace = f"{new / max(now - began, 1e-3):,.0f} a second"
                else:
                    pace, began = "resuming", now
                update(self._notes.done, f"{counts.read:,} notes, {pace}")
                yield chunk.data

    def _batches(self) -> Iterator[Batch]:
        column_files = self._writer.keeps_column_files or self._pipeline.options.keep_tokens
        records = self._notes.read(column_files, bool(self._pipeline.stage("details")))
        return chunks_of(records, self._pipeline.batch_characters, self._aside, not self._journal)
