"""Which files hold the notes to tag, and which reader takes each."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from picrf._errors import PicrfError
from picrf._formats import FORMATS
from picrf._notes.options import NoteOptions
from picrf._notes.readers import read_corpus, read_json, read_text
from picrf._notes.records import STDIN, Input, Record
from picrf._notes.tables import read_csv, read_excel, read_parquet
from picrf._progress import log

_READERS: dict[str, Callable[[Input], Iterator[Record]]] = {
    "text": read_text,
    "csv": read_csv,
    "tsv": read_csv,
    "xlsx": read_excel,
    "parquet": read_parquet,
    **dict.fromkeys(("jsonl", "doccano", "prodigy", "label-studio"), read_json),
}
"""Any other format is an annotated corpus."""
_SUFFIXES = {
    "text": (".txt",),
    "csv": (".csv",),
    "tsv": (".tsv",),
    "xlsx": (".xlsx", ".xlsm"),
    "parquet": (".parquet",),
    **{name: format.suffixes for name, format in FORMATS.items()},
}
_KNOWN = {suffix for suffixes in _SUFFIXES.values() for suffix in suffixes}
_NOT_TEXT = (".xls", ".ods", ".doc", ".docx", ".hwp", ".hwpx", ".pdf", ".zip", ".picrf")
_TAGGED_ROW = re.compile(r"[\t ](O|[BIESLU](-\S+)?)\s*$")


class Notes:
    """The records of files and folders, in order, and how far reading has come."""

    def __init__(
        self, paths: Sequence[Path], options: NoteOptions, outputs: Collection[Path], model: Path
    ) -> None:
        self._paths, self._options = paths, options
        self._outputs = {Path(os.path.realpath(path)) for path in outputs}
        self._finished = 0
        self._current: Input | None = None
        for path in paths:
            _check(path)
        _check_outputs(outputs, [model, *paths])
        if paths.count(STDIN) > 1:
            raise PicrfError("Standard input can be read only once. Give - once.")
        self._suffixes = {path: self._choose(path) for path in paths if path.is_dir()}
        self.size = sum(_size(path) for path, _ in self._files())
        """In bytes, not counting pipes."""

    def __iter__(self) -> Iterator[Record]:
        for path, name in self._files():
            input = self._current = Input(path, name, self._options)
            yield from _READERS.get(self._options.format or _format(input), read_corpus)(input)
            self._finished, self._current = self._finished + _size(path), None

    @property
    def done(self) -> int:
        return self._finished + (self._current.done if self._current else 0)

    def _files(self) -> Iterator[tuple[Path, str]]:
        for given in self._paths:
            if given not in self._suffixes:
                yield given, "stdin" if given == STDIN else _name(Path(given.name))
                continue
            for path in self._walk(given):
                if _suffix(path) in self._suffixes[given]:
                    yield path, _name(path.relative_to(given))

    def _choose(self, folder: Path) -> Collection[str]:
        """The suffixes to read in a folder: its text files or, if it has none, all known kinds."""
        first: dict[str, Path] = {}
        for path in self._walk(folder):
            first.setdefault(_suffix(path), path)
        format = self._options.format or ("text" if ".txt" in first else None)
        chosen = first.keys() & (_SUFFIXES[format] if format else _KNOWN)
        if not chosen:
            kinds = ", ".join(_SUFFIXES[format]) if format else ".txt, .jsonl, .csv or other known"
            raise PicrfError(f"{folder}: holds no {kinds} files. Name the notes' files one by one.")
        for suffix, path in first.items():
            if suffix not in (*chosen, ".txt", ".ann", ".con", ".conf"):
                log.warning(f"{path}: passed over, like all such files of {folder}.")
        return chosen

    def _walk(self, folder: Path) -> Iterator[Path]:
        """Files in the order of their names, but for hidden ones and this run's own output."""

        def refuse(error: OSError) -> None:
            cause = f"cannot be read ({error.strerror}). Check the path."
            raise PicrfError(f"{error.filename}: {cause}")

        def wanted(parent: str, names: list[str]) -> list[str]:
            here = Path(parent).resolve()
            own = {path.name for path in self._outputs if path.parent == here}
            return sorted(name for name in names if name not in own and not _is_stray(name))

        for parent, folders, names in os.walk(folder, onerror=refuse):
            folders[:] = wanted(parent, folders)
            for linked in filter(Path.is_symlink, (Path(parent, name) for name in folders)):
                raise PicrfError(f"{linked}: is a link to a folder. Move it out, and name it too.")
            yield from (Path(parent, name) for name in wanted(parent, names))


def _check(path: Path) -> None:
    if path != STDIN and not os.path.exists(path):  # noqa: PTH110 (a name may be too long)
        # What is not a path is often the note itself, which must not be repeated.
        named = path if re.fullmatch(r"\.\w{1,8}", path.suffix) or " " not in str(path) else "INPUT"
        raise PicrfError(
            f"{named}: there is no such file or folder. Check the path, or give - to read a note "
            "from standard input."
        )
    if path.suffix == ".partial":
        raise PicrfError(f"{path}: is the output of a run that did not finish. Run it again.")


def _check_outputs(outputs: Collection[Path], inputs: Sequence[Path]) -> None:
    """Refuse to write over what is being read."""
    taken = {os.path.realpath(path) for path in inputs if path != STDIN}
    for output in outputs:
        if output.is_char_device():
            continue
        real = os.path.realpath(output)
        if any(Path(other).is_relative_to(real) for other in taken):
            raise PicrfError(f"{output}: this run already reads or writes it. Choose another name.")
        taken.add(real)


def _is_stray(name: str) -> bool:
    hidden = name.startswith((".", "~$", "__MACOSX")) or name == "_SUCCESS"
    return hidden or name.endswith(".partial")


def _format(input: Input) -> str:
    suffix = _suffix(input.path)
    if suffix in _NOT_TEXT:
        raise input.source.error("is not a kind of file that picrf tags. Save it as .xlsx or .txt.")
    if suffix not in (".txt", ".tsv"):
        for format, suffixes in _SUFFIXES.items():
            if suffix in suffixes:
                return format
    # Taking a note for a corpus would change its text, so only plain signs count.
    try:
        head = input.head()
    except PicrfError:
        return "csv" if suffix == ".tsv" else "text"  # Its reader reports it, or sets it aside.
    if re.match(r'\s*(\[\s*)?\{\s*"', head):
        return "jsonl"
    if re.match(r"\s*[^|\s]+\|t\|", head):
        return "pubtator"
    rows = [row for row in head.splitlines()[:200] if row.strip() and not row.startswith("## ")]
    tags = [found and found[1] for found in (_TAGGED_ROW.search(row[-200:]) for row in rows)]
    mostly_tagged = 2 * tags.count(None) < len(tags) and tags[0]
    if mostly_tagged and (suffix == ".tsv" or tags.count("O") >= 3):
        return "conll"
    return "csv" if suffix == ".tsv" or input.options.text_column else "text"


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _suffix(path: Path) -> str:
    return _unpacked(path).suffix.lower()


def _name(path: Path) -> str:
    """A path without its suffix, as text even where the locale cannot spell it."""
    name = _unpacked(path).with_suffix("").as_posix()
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
