"""What the writers share: a folder that is whole or not there, and the count of what is lost."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from gzip import GzipFile
from pathlib import Path
from typing import BinaryIO, cast

from picrf._documents import Document, Entity
from picrf._errors import PicrfError
from picrf._files import StrPath, replacing, writing_errors
from picrf._formats.table import FORMATS
from picrf._lock import writing_alone
from picrf._progress import log

LOSSES = {
    "ids": "ids, left out of {} documents",
    "meta": "meta, left out of {} documents",
    "confidence": "confidence, left out of {} entities",
    "attributes": "attributes, left out of {} entities",
    "sections": "sections, left out of {} entities",
    "codes": "codes, left out of {} entities",
    "relations": "relations: {} are left out",
    "targets": "relations to an entity that the document lacks: {} are left out",
    "layouts": "two layouts in one import: {} documents before the first relation have the other",
    "fragments": "discontinuous entities: {} now run from their first start to their last end",
    "overlaps": "overlapping or blank entities: {} are left out",
    "spacing": "spacing and line breaks, which change in {} documents",
    "rows": "entities that begin or end inside a row: {} now cover whole rows",
    "names": "whitespace in a type, an attribute or a code: it becomes _ in {} entities",
    "file names": "some ids as file names: {} documents are renamed",
    "surrogates": "half of a UTF-16 pair: it is replaced in {} documents",
    "emoji": "offsets after an emoji: its editor shows them shifted in {} documents",
    "columns": "a column file's rows and further columns, left out of {} documents",
}
_HELD: dict[str, Callable[[Entity], int]] = {
    "confidence": lambda entity: (
        entity.confidence is not None
        or entity.code_confidence is not None
        or any(relation.confidence is not None for relation in entity.relations)
    ),
    "attributes": lambda entity: bool(entity.attributes),
    "fragments": lambda entity: bool(entity.fragments),
    "sections": lambda entity: entity.section is not None,
    "codes": lambda entity: entity.code is not None,
    "relations": lambda entity: len(entity.relations),
}


def note_losses(document: Document, format: str, losses: Counter[str]) -> None:
    """Count what the document has and the format never holds."""
    lacks, tokens = FORMATS[format].lacks, document.tokens
    if "ids" in lacks:
        losses["ids"] += tokens is None
    elif tokens is not None:
        losses["columns"] += len(tokens.columns) > 2
    if "meta" in lacks:
        losses["meta"] += bool(document.meta)
    for what in lacks:
        if what in _HELD:
            losses[what] += sum(map(_HELD[what], document.entities))


def warn_of_losses(format: str, losses: Counter[str]) -> None:
    for key, message in LOSSES.items():
        if losses[key]:
            log.warning("%s cannot hold %s.", format, message.format(f"{losses[key]:,}"))


@contextmanager
def replacing_file(path: StrPath) -> Iterator[BinaryIO]:
    with replacing(path) as file:
        if Path(path).suffix.lower() == ".gz":
            with GzipFile("", "wb", 6, file, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield file


@contextmanager
def replacing_folder(path: StrPath) -> Iterator[Path]:
    """Fill a folder beside `path`, whose name says that it is partial, and move it there when done.

    Earlier files of other names are kept, since they may be somebody's annotations. A second run
    to the same folder is refused while the first lasts.
    """
    target = Path(path).resolve()
    partial = Path(f"{target}.partial")
    earlier = Path(f"{target}.earlier.partial")
    with writing_errors(path), writing_alone(path):
        if earlier.is_dir() and not target.exists():
            earlier.rename(target)  # A kill fell between the two moves below.
        if target.exists() and not _only_brat_files(target):
            raise PicrfError(f"{path}: is in use for other files. Name a new or an empty folder.")
        for leftover in (partial, earlier):
            shutil.rmtree(leftover, ignore_errors=True)
        partial.mkdir(target.stat().st_mode if target.exists() else 0o777)  # Private stays so.
        try:
            yield partial
            if target.exists():
                kept = [old for old in target.iterdir() if not (partial / old.name).exists()]
                for old in kept:
                    shutil.copy2(old, partial)
                if notes := sum(old.suffix.lower() == ".ann" for old in kept):
                    log.warning(f"{path}: earlier documents of other names are kept: {notes:,}.")
                target.rename(earlier)
            partial.rename(target)
            shutil.rmtree(earlier, ignore_errors=True)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _only_brat_files(folder: Path) -> bool:
    return (
        folder.is_dir()
        and folder != Path.cwd()
        and all(
            path.is_file()
            and (path.suffix.lower() in (".txt", ".ann", ".conf") or path.name.startswith("."))
            for path in folder.iterdir()
        )
    )
