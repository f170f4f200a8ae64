"""An output that grows chunk by chunk, with a journal from which a killed run resumes.

The journal has a line for each chunk: a digest of the settings and notes that it was made from,
its size and checksum, and its count of entities. A new run reads its input from the start, keeps
each chunk whose line and bytes still agree with that input, and cuts both files at the first that
does not. So a torn write, a corrected record and another model all come to the same thing, and
nothing has to reach the disk in any order.
"""

import hashlib
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from picrf._errors import PicrfError
from picrf._files import beside, move_into_place, open_partial, writing_errors
from picrf._notes.records import Note
from picrf._progress import log


class Chunk(NamedTuple):
    """The output for some consecutive notes."""

    data: bytes
    entities: int


class Journal:
    def __init__(self, lines: BinaryIO, chunks: BinaryIO, settings: str) -> None:
        self._lines, self._chunks, self._settings = lines, chunks, settings
        self._ends = (0, 0)

    def recall(self, notes: Sequence[Note]) -> Chunk | None:
        """The next chunk of an earlier run, if it was made from these notes and is whole."""
        line = self._lines.readline(200)
        with suppress(ValueError):
            size, entities = map(int, line.split()[1:3])
            size = min(size, os.fstat(self._chunks.fileno()).st_size)
            chunk = Chunk(self._chunks.read(size), entities)
            if line == self._line(notes, chunk):
                self._ends = (self._lines.tell(), self._chunks.tell())
                return chunk
        return None

    def cut(self) -> None:
        """Drop what an earlier run wrote after the last chunk that was recalled."""
        for file, end in zip((self._lines, self._chunks), self._ends, strict=True):
            file.seek(end)
            file.truncate()

    def append(self, notes: Sequence[Note], chunk: Chunk) -> None:
        for file, data in ((self._chunks, chunk.data), (self._lines, self._line(notes, chunk))):
            file.write(data)
            file.flush()

    def publish(self, target: Path) -> None:
        """Make the chunks themselves the output."""
        move_into_place(self._chunks, target)

    def _line(self, notes: Sequence[Note], chunk: Chunk) -> bytes:
        about = repr([(note.id, note.meta, note.tokens) for note in notes])
        made_from = "\0".join([self._settings, about, *(note.text for note in notes)])
        digest = hashlib.sha256(made_from.encode()).hexdigest()
        return f"{digest} {len(chunk.data)} {chunk.entities} {zlib.crc32(chunk.data)}\n".encode()


@contextmanager
def journal_of(target: Path, settings: str) -> Iterator[Journal]:
    """Two partial files beside `target`, which outlast a failure if there is work in them."""
    paths = beside(target, "journal.partial"), beside(target, "tagged.partial")
    with writing_errors(target), ExitStack() as opened:
        lines = opened.enter_context(open_partial(paths[0], target, "a+b"))
        _lock(lines, target)
        chunks = opened.enter_context(open_partial(paths[1], target, "a+b"))
        chunks.seek(0)
        try:
            yield Journal(lines, chunks, settings)
        except BaseException:
            if os.fstat(lines.fileno()).st_size:
                log.info(f"What is done so far is in {paths[1]}. The same command resumes it.")
            else:
                _remove(lines, chunks)
            raise
        _remove(lines, chunks)


def _lock(file: BinaryIO, target: Path) -> None:
    """Keep other runs out until the file is closed, which even a kill does."""
    file.seek(0)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The run that held the lock may have finished, and removed this file, since it was opened.
        if os.path.samestat(os.fstat(file.fileno()), Path(file.name).stat()):
            return
    except (BlockingIOError, PermissionError, FileNotFoundError):
        pass
    except OSError:  # Some network file systems have no locks.
        return
    raise PicrfError(f"{target}: another run is writing it. Wait for it, or choose another name.")


def _remove(lines: BinaryIO, chunks: BinaryIO) -> None:
    for file in (chunks, lines):
        with suppress(OSError):  # A full disk refuses what is still in the buffer.
            if file is chunks or sys.platform == "win32":  # Windows removes no open file.
                file.close()
        with suppress(OSError):
            Path(file.name).unlink()
