"""An output that grows chunk by chunk, with a journal from which a killed run resumes.

The journal has a line for each chunk: a digest of the settings and notes that it was made from,
its size and checksum, and its counts. A new run reads its input from the start, keeps
each chunk whose line and bytes still agree with that input, and cuts both files at the first that
does not. So a torn write, a corrected record and another model all come to the same thing, and
nothing has to reach the disk in any order.
"""

import hashlib
import json
import os
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from picrf._files import beside, move_into_place, open_partial, writing_errors
from picrf._io.notes.batch import Batch
from picrf._lock import lock
from picrf._progress import log

_LONGEST_LINE = 2000


class Chunk(NamedTuple):
    """The output for some consecutive notes."""

    data: bytes
    counts: Counter[str]
    """Of its `notes`, `empty` notes and `entities`, and of what its format cannot hold."""


def digest_of(notes: Batch, settings: str) -> str:
    """Of all that a chunk is made from."""
    about = [column for column in (notes.metas, notes.rows) if any(column)]
    made_from = "\0".join([settings, repr([notes.ids, *about]), *notes.texts])
    return hashlib.sha256(made_from.encode()).hexdigest()


class Journal:
    def __init__(self, lines: BinaryIO, chunks: BinaryIO) -> None:
        self._lines, self._chunks, self._ends = lines, chunks, (0, 0)

    def recall(self, digest: str) -> Chunk | None:
        """The next chunk of an earlier run, if it has this digest and is whole."""
        line = self._lines.readline(_LONGEST_LINE)
        with suppress(ValueError, TypeError):
            _, size, _, counts = line.split(maxsplit=3)
            data = self._chunks.read(min(int(size), os.fstat(self._chunks.fileno()).st_size))
            chunk = Chunk(data, Counter(json.loads(counts)))
            if line == _line(digest, chunk):
                self._ends = (self._lines.tell(), self._chunks.tell())
                return chunk
        return None

    def cut(self) -> None:
        """Drop what an earlier run wrote after the last chunk that was recalled."""
        for file, end in zip((self._lines, self._chunks), self._ends, strict=True):
            file.seek(end)
            file.truncate()

    def append(self, digest: str, chunk: Chunk) -> None:
        for file, data in ((self._chunks, chunk.data), (self._lines, _line(digest, chunk))):
            file.write(data)
            file.flush()

    def publish(self, target: Path) -> None:
        """Make the chunks themselves the output."""
        move_into_place(self._chunks, target)


def _line(digest: str, chunk: Chunk) -> bytes:
    counts = json.dumps(chunk.counts)
    checksum = zlib.crc32(chunk.data, zlib.crc32(counts.encode()))
    return f"{digest} {len(chunk.data)} {checksum} {counts}\n".encode()


@contextmanager
def journal_of(target: Path) -> Iterator[Journal]:
    """Two partial files beside `target`, which outlast a failure if there is work in them."""
    paths = beside(target, "journal.partial"), beside(target, "tagged.partial")
    with writing_errors(target), ExitStack() as opened:
        lines = opened.enter_context(open_partial(paths[0], target, "a+b"))
        lock(lines, target)
        chunks = opened.enter_context(open_partial(paths[1], target, "a+b"))
        chunks.seek(0)
        try:
            yield Journal(lines, chunks)
        except BaseException:
            if os.fstat(lines.fileno()).st_size:
                log.info(f"What is done so far is in {paths[1]}. The same command resumes it.")
            else:
                _remove(lines, chunks)
            raise
        _remove(lines, chunks)


def _remove(lines: BinaryIO, chunks: BinaryIO) -> None:
    for file in (chunks, lines):
        with suppress(OSError):  # A full disk refuses what is still in the buffer.
            if file is chunks or sys.platform == "win32":  # Windows removes no open file.
                file.close()
        with suppress(OSError):
            Path(file.name).unlink()
