"""What the readers share: one input file, and a record that is a note or a fault."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from picrf import _limits
from picrf._documents import GivenTokens
from picrf._errors import PicrfError
from picrf._formats.source import BOM, LINE_CHARACTERS, Source
from picrf._notes.options import Columns, NoteOptions, find_columns

STDIN = Path("-")

UNDECODED = "\udcff"
"""Stands for bytes that are not text, so that only the record that holds them is at fault."""
MARKING = "picrf.mark"
codecs.register_error(MARKING, lambda error: (UNDECODED, error.end))


class Note(NamedTuple):
    id: str | int
    text: str
    meta: Mapping[str, Any]
    tokens: GivenTokens | None = None


class Fault(NamedTuple):
    """A record that cannot be tagged, in a file whose other records can."""

    message: str
    """The file, the row, the cause and the cure."""
    id: str | int | None = None


Record = Note | Fault
Where = int | str | None


class Input:
    """One file of notes, or standard input."""

    def __init__(self, path: Path, name: str, options: NoteOptions) -> None:
        self.path, self.options = path, options
        self.name = name
        """The id of a file that is one note, and the start of the ids of rows that have none."""
        self.source = Source(path, options.for_corpora(), name=name)
        self.done = 0
        """About how many of its bytes have been read."""
        self._count = 0
        self._stream: io.BufferedReader | None = None

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (gzip.BadGzipFile, zlib.error, EOFError):
            raise self.source.error("is not a whole gzip file. Copy or pack it again.") from None
        except UnicodeError:
            raise self.source.error(self.not_text()) from None
        except OSError as error:
            raise self.source.error(f"cannot be read ({error.strerror}). Check the path.") from None

    def head(self) -> str:
        """The beginning of the text, which is still there to be read afterwards, even in a pipe."""
        if self.path != STDIN and self.path.is_file():
            with self.text() as file:
                return file.read(1 << 14).lstrip(BOM)
        with self.reading():
            self._stream = self._open()
            return str(self._stream.peek(), self.options.encoding, MARKING).lstrip(BOM)

    def _open(self) -> Any:
        return self._stream or (sys.stdin.buffer if self.path == STDIN else self.path.open("rb"))

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The text exactly as it is, with its byte-order mark and its own line ends."""
        with self.reading(), ExitStack() as opened:
            file = self._file = opened.enter_context(self._open())
            if self.path.suffix.lower() == ".gz":
                file = opened.enter_context(gzip.GzipFile(fileobj=file))
            yield opened.enter_context(io.TextIOWrapper(file, self.options.encoding, MARKING, ""))

    def lines(self) -> Iterator[str]:
        """The lines of a container, with their ends, and without its byte-order mark."""
        with self.text() as file:
            for number, line in enumerate(iter(partial(file.readline, LINE_CHARACTERS), ""), 1):
                if len(line) == LINE_CHARACTERS:
                    message = f"has {LINE_CHARACTERS:,} characters or more, the limit for a line."
                    raise self.source.error(f"{message} Give each note a line of its own.", number)
                if number % 256 == 0 and self._file.seekable():
                    self.done = self._file.tell()
                yield line.lstrip(BOM) if number == 1 else line

    def columns(self, names: Sequence[object], where: Where) -> Columns | None:
        try:
            return find_columns(tuple(map(str, names)), self.options)
        except PicrfError as error:
            raise self.source.error(error, where) from None

    def no_text(self, part: str = "column") -> str:
        # The names that were found are not listed: a file with no header has a note there.
        wanted = repr(self.options.text_column) if self.options.text_column else "'text'"
        return f"has no {part} {wanted}. Name the {part} of the notes with --text-column."

    def not_text(self) -> str:
        return (
            f"is not {self.options.encoding} text. "
            "Name its encoding with --encoding, such as cp949 or utf-16."
        )

    def fault(self, cause: str, where: Where, id: str | int | None = None) -> Fault:
        self._count += 1
        return Fault(f"{self.source.place(where)}: {cause}", id)

    def refused(self, error: PicrfError) -> Fault:
        self._count += 1
        return Fault(str(error))

    def note(
        self, id: str | int | None, text: str, meta: Mapping[str, Any], where: Where
    ) -> Record:
        """A note, if it is fit to tag. One with no id is numbered."""
        if len(text) > _limits.NOTE_CHARACTERS:
            cause = f"the note has over {_limits.NOTE_CHARACTERS:,} characters, the limit."
            return self.fault(f"{cause} Split it.", where, id)
        for part in (text, id, *meta.values()):
            if isinstance(part, str) and (flaw := self.flaw(part)):
                return self.fault(flaw, where, id)
        if len(text) > _limits.TOKEN_CHARACTERS:
            from picrf._text.tokens import tokenize

            try:  # Refused in a batch, it would take the notes around it along.
                tokenize([text], "document")
            except PicrfError as error:
                return self.fault(str(error), where, id)
        self._count += 1
        return Note(f"{self.name}-{self._count}" if id in (None, "") else id, text, meta)

    def flaw(self, text: str) -> str | None:
        if not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError:
                half = "has half of a UTF-16 pair, as when an emoji is cut in two. Remove it."
                return self.not_text() if UNDECODED in text else half
        if "\0" in text:
            return "has a NUL character. Remove it, or give --encoding utf-16 if the file is that."
        return None
