"""One run of `picrf tag`: notes through a model into an output, a chunk at a time."""

import hashlib
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from picrf._documents import Document
from picrf._errors import PicrfError
from picrf._files import is_stream, replacing, writing_errors
from picrf._formats import write
from picrf._formats.records import dumps
from picrf._formats.source import BOM
from picrf._model import load
from picrf._notes.inputs import Notes
from picrf._notes.journal import Chunk, Journal, journal_of
from picrf._notes.outputs import Output, decoded
from picrf._notes.records import Fault, Note
from picrf._progress import progress
from picrf._runtime.threads import map_in_order, thread_count
from picrf._version import __version__

_CHUNK_CHARACTERS = 2**17
_CHUNK_NOTES = 2**10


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


class Job:
    def __init__(
        self,
        model: Path,
        notes: Notes,
        output: Output,
        threshold: float | None,
        threads: int | None,
    ) -> None:
        self._model_path, self._model = model, load(model)
        self._notes, self._output = notes, output
        self._threshold, self._threads = threshold, thread_count(threads)
        self._model.tag_many([], threshold=threshold)  # Checks it, even if there is no note.
        if output.readings is not None:
            self._model.readings(Document("", ""), output.readings)  # The same.
        self._journal: Journal | None = None
        self._aside: BinaryIO | None = None
        self._counts = Counts()

    def run(self, target: Path | None, set_aside: Path | None) -> Counts:
        """Write to `target` or standard output. Without `set_aside`, a bad record stops the run."""
        with ExitStack() as opened:
            if target and (self._output.format == "brat" or not is_stream(target)):
                self._journal = opened.enter_context(journal_of(target, self._settings()))
            alone = self._journal is not None
            if set_aside:
                self._aside = opened.enter_context(replacing(set_aside, alone=alone))
            chunks = self._reported(self._chunks())
            opened.callback(chunks.close)
            if target is None:
                with writing_errors("standard output"):
                    self._output.assemble(chunks, sys.stdout.buffer)
                    sys.stdout.buffer.flush()
            elif self._output.format == "brat":
                write(decoded(chunks), target, format="brat")
            elif self._journal and self._output.appended:
                with writing_errors(target):
                    deque(chunks, maxlen=0)
                    self._journal.publish(target)
            else:
                with replacing(target, alone=alone) as file:
                    self._output.assemble(chunks, file)
        return self._counts

    def _settings(self) -> str:
        """All but the notes that the output depends on."""
        with self._model_path.open("rb") as file:
            model = hashlib.file_digest(file, "sha256").hexdigest()
        return repr((__version__, model, self._output, self._threshold or 0))

    def _chunks(self) -> Iterator[tuple[list[Note], Chunk]]:
        """Those that an earlier run left, as far as they still hold, and then new ones."""
        groups, journal, counts = self._groups(), self._journal, self._counts
        if journal:
            for group in groups:
                if not (chunk := journal.recall(group)):
                    groups = chain([group], groups)
                    break
                counts.resumed += len(group)
                yield group, chunk
            journal.cut()
        for group, documents in map_in_order(self._tag, groups, self._threads):
            data = self._output.encode(
                documents,
                first=counts.tagged + counts.empty == 0,
                entities=counts.entities,
                learned=self._model.options.attributes,
                readings=(self._model.readings(d, self._output.readings or 1) for d in documents),
            )
            chunk = Chunk(data, sum(len(document.entities) for document in documents))
            if journal:
                journal.append(group, chunk)
            yield group, chunk

    def _reported(self, chunks: Iterator[tuple[list[Note], Chunk]]) -> Generator[bytes, None, None]:
        counts, began = self._counts, time.monotonic()
        with progress("Tagging", self._notes.size or None) as update:
            for group, chunk in chunks:
                empty = sum(not note.text.lstrip(BOM).strip() for note in group)
                counts.tagged += len(group) - empty
                counts.empty += empty
                counts.entities += chunk.entities
                new, now = counts.tagged + counts.empty - counts.resumed, time.monotonic()
                if new:
                    pace = f"{new / max(now - began, 1e-3):,.0f} a second"
                else:
                    pace, began = "resuming", now
                update(self._notes.done, f"{counts.read:,} notes, {pace}")
                yield chunk.data

    def _groups(self) -> Iterator[list[Note]]:
        """At least one, so that a table with no rows still gets its header."""
        group: list[Note] = []
        size, any_yet, first_fault = 0, False, None
        try:
            for record in self._notes:
                if isinstance(record, Fault):
                    self._set_aside(record)
                    first_fault = first_fault or record
                    continue
                group.append(record)
                size += len(record.text)
                if size >= _CHUNK_CHARACTERS or len(group) == _CHUNK_NOTES:
                    yield group
                    group, size, any_yet = [], 0, True
        except PicrfError:
            if group and not self._journal:  # A reader of the stream gets every note before it.
                yield group
            raise
        if first_fault and not (group or any_yet):
            raise PicrfError(f"No record can be tagged. The first: {first_fault.message}")
        if group or not any_yet:
            yield group

    def _set_aside(self, fault: Fault) -> None:
        if self._aside is None:
            raise PicrfError(f"{fault.message} To go past bad records, give --set-aside FILE.")
        self._aside.write(dumps({"id": fault.id, "error": fault.message}) + b"\n")
        self._aside.flush()
        self._counts.set_aside += 1

    def _tag(self, group: list[Note]) -> tuple[list[Note], list[Document]]:
        documents = [Document(n.id, n.text, (), n.meta, tokens=n.tokens) for n in group]
        found = self._model.tag_many(documents, threads=1, threshold=self._threshold)
        for document, entities in zip(documents, found, strict=True):
            object.__setattr__(document, "entities", entities)  # The model's need no checking.
        return group, documents
