"""The options for reading notes, and the columns that they name."""

from dataclasses import dataclass
from typing import NamedTuple

from picrf._errors import PicrfError
from picrf._formats import FORMATS, ReadOptions
from picrf._options import option

NOTE_FORMATS = ("text", "csv", "tsv", "xlsx", "parquet", *FORMATS)


@dataclass(frozen=True, kw_only=True)
class NoteOptions:
    """How to read the notes to tag."""

    format: str | None = option(
        None, f"The input's format, if not recognised: {', '.join(NOTE_FORMATS)}.", metavar="FORMAT"
    )
    encoding: str = option("utf-8", "The input's encoding, such as cp949.", metavar="NAME")
    text_column: str | None = option(
        None, "The column or key that holds the note. By default text or note_text.", metavar="NAME"
    )
    id_column: str | None = option(
        None, "The column or key that holds the id. By default note_id or id.", metavar="NAME"
    )
    meta_columns: str = option("", "Columns or keys to pass on as meta.", metavar="A,B")

    def __post_init__(self) -> None:
        if self.format not in (None, *NOTE_FORMATS):
            choices = ", ".join(NOTE_FORMATS)
            raise PicrfError(f"--format must be one of {choices}, not {self.format!r}.")
        self.for_corpora()

    def for_corpora(self) -> ReadOptions:
        """Tagging replaces a corpus's annotations, so it does not matter whether they fit."""
        format = self.format if self.format in FORMATS else None
        return ReadOptions(format=format, encoding=self.encoding, skip_mismatched=True)


class Columns(NamedTuple):
    """Where the parts of a note are in a row."""

    text: int
    id: int | None
    meta: dict[str, int]


def find_columns(names: tuple[str, ...], given: NoteOptions) -> Columns | None:
    """The wanted columns among `names`, in any letter case, or None if the text is not one."""
    loose = tuple(name.strip().casefold() for name in names)

    def find(*wanted: str) -> int | None:
        for name in wanted:
            among, key = (names, name) if name in names else (loose, name.strip().casefold())
            if among.count(key) > 1:
                raise PicrfError(f"has two columns named {name!r}. Rename one.")
            if key in among:
                return among.index(key)
        return None

    def require(name: str, flag: str) -> int:
        if (found := find(name)) is None:
            raise PicrfError(f"has no column or key {name!r}. Add it, or correct {flag}.")
        return found

    text = find(given.text_column) if given.text_column else find("text", "note_text")
    if text is None:
        return None
    id = require(given.id_column, "--id-column") if given.id_column else find("note_id", "id")
    meta = filter(None, map(str.strip, given.meta_columns.split(",")))
    return Columns(text, id, {name: require(name, "--meta-columns") for name in meta})
