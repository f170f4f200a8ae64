"""The formats that tagged notes are written in."""

import gzip
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from picrf._documents import Document
from picrf._errors import PicrfError
from picrf._formats import WRITERS, jsonl, write_stream
from picrf._formats.records import dumps
from picrf._formats.source import BOM
from picrf._formats.table import module_of
from picrf._notes import entity_tables, omop
from picrf._progress import log

if TYPE_CHECKING:
    from picrf._model.model import Reading

OUTPUT_FORMATS = (*WRITERS, "html", "csv", "xlsx", "parquet", "omop")

_APPENDED = ("jsonl", "conll", "doccano", "csv", "omop")
_WITHOUT_NOTES = ("jsonl", "csv", "xlsx", "parquet", "omop")
_OF_SUFFIX = {
    **{f".{name}": name for name in ("conll", "html", "csv", "xlsx", "parquet", "spacy")},
    ".htm": "html",
}
_UNCLEAR_SUFFIXES = (".tsv", ".xls", ".xml", ".ann", ".picrf")


@dataclass(frozen=True)
class Output:
    """A format, as `encode` for consecutive chunks of notes.

    If it is `appended`, its file is those chunks one after another. If not, `assemble` makes it.
    """

    format: str
    with_text: bool = True
    packed: bool = False
    readings: int | None = None

    @classmethod
    def choose(
        cls, path: Path | None, format: str | None, with_text: bool, readings: int | None
    ) -> "Output":
        """The format that was named or, if none was, the one that the path's suffix shows."""
        path = path or Path("-")
        packed = path.suffix.lower() == ".gz"
        suffix = Path(path.stem if packed else path.name).suffix.lower()
        choices = ", ".join(OUTPUT_FORMATS)
        if format is None and suffix in _UNCLEAR_SUFFIXES:
            raise PicrfError(f"{path}: its suffix names no output format. Give --to: {choices}.")
        format = format or _OF_SUFFIX.get(suffix, "jsonl")
        if format not in OUTPUT_FORMATS:
            raise PicrfError(f"--to must be one of {choices}, not {format!r}.")
        if format == "brat" and path == Path("-"):
            raise PicrfError("brat is a folder of files. Name the folder with -o.")
        if format != "brat" and path.is_dir():
            raise PicrfError(f"{path}: is a folder. Name a file, or give --to brat.")
        if packed and format not in _APPENDED:
            raise PicrfError(f"{path}: {format} is not written as gzip. Leave out .gz.")
        if not with_text and format not in _WITHOUT_NOTES:
            kinds = ", ".join(_WITHOUT_NOTES)
            raise PicrfError(f"{format} always holds the notes. With --no-text, choose: {kinds}.")
        if readings is not None and format != "jsonl":
            raise PicrfError(f"{format} cannot hold --readings. Give --to jsonl.")
        return cls(format, with_text, packed, readings)

    @property
    def appended(self) -> bool:
        return self.format in _APPENDED

    def encode(
        self,
        documents: Sequence[Document],
        *,
        first: bool,
        entities: int,
        learned: Collection[str],
        readings: "Iterable[list[Reading]]" = (),
    ) -> bytes:
        """`entities` came before these, and `learned` names the model's attributes."""
        match self.format:
            case "csv":
                # Without the byte-order mark, a spreadsheet reads Korean in the system's encoding.
                head = BOM.encode() + entity_tables.as_csv([entity_tables.COLUMNS])
                table = entity_tables.for_spreadsheets(entity_tables.rows(documents))
                data = head * first + entity_tables.as_csv(table)
            case "omop":
                if first and not all(str(document.id).isdecimal() for document in documents):
                    log.warning("OMOP's note_id is a whole number. Name such ids with --id-column.")
                table = omop.rows(documents, learned, entities + 1)
                data = entity_tables.as_csv([omop.COLUMNS] * first + list(table))
            case "xlsx" | "parquet":
                data = entity_tables.pack(documents)
            case "conll":
                data = b"".join(module_of("conll").encode(d, append=True) for d in documents)
            case "doccano":
                data = b"".join(map(module_of("doccano").encode, documents))
            case _:
                lines = (jsonl.encode(document, note=self.with_text) for document in documents)
                data = b"".join(map(_with_readings, lines, readings) if self.readings else lines)
        return gzip.compress(data, 4, mtime=0) if self.packed else data

    def assemble(self, chunks: Iterable[bytes], file: BinaryIO) -> None:
        if self.appended:
            for chunk in chunks:
                file.write(chunk)
                file.flush()
        elif self.format == "xlsx":
            entity_tables.write_excel(chunks, file)
        elif self.format == "parquet":
            entity_tables.write_parquet(chunks, file)
        elif self.format == "html":
            from picrf._reports.highlight import write_html

            write_html(decoded(chunks), file)
        else:
            write_stream(decoded(chunks), file, self.format)


def _with_readings(line: bytes, readings: "list[Reading]") -> bytes:
    listed = [
        {"probability": probability, "entities": list(map(jsonl.entity_fields, entities))}
        for probability, entities in readings
    ]
    return line.removesuffix(b"}\n") + b', "readings": ' + dumps(listed) + b"}\n"


def decoded(chunks: Iterable[bytes]) -> Iterator[Document]:
    return (jsonl.decode(line.decode(), "") for chunk in chunks for line in chunk.splitlines())
