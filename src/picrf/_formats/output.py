"""What the writers share: a folder that is whole or not there, and the count of what is lost."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from gzip import GzipFile
from pathlib import Path
from typing import BinaryIO, cast

from picrf._documents import Document
from picrf._errors import PicrfError
from picrf._files import StrPath, replacing
from picrf._progress import log

LOSSES = {
    "ids": "ids, left out of {} documents",
    "meta": "meta, left out of {} documents",
    "confidence": "confidence, left out of {} entities",
    "attributes": "attributes, left out of {} entities",
    "fragments": "discontinuous entities: {} now run from their first start to their last end",
    "overlaps": "overlapping or blank entities: {} are left out",
    "spacing": "spacing and line breaks, which change in {} documents",
    "rows": "entities that begin or end inside a row: {} now cover whole rows",
    "names": "whitespace in a type or an attribute: it becomes _ in {} entities",
    "file names": "some ids as file names: {} documents are renamed",
    "surrogates": "half of a UTF-16 pair: it is replaced in {} documents",
    "emoji": "offsets after an emoji: its editor shows them shifted in {} documents",
    "columns": "a column file's rows and further columns, left out of {} documents",
}


def noting_losses(
    documents: Iterable[Document], lacks: Collection[str], losses: Counter[str]
) -> Iterator[Document]:
    for document in documents:
        if not isinstance(document, Document):
            raise PicrfError("Only picrf.Document objects can be written.")
        tokens = document.tokens
        if "ids" in lacks:
            losses["ids"] += tokens is None
        elif tokens is not None:
            losses["columns"] += len(tokens.columns) > 2
        if "meta" in lacks:
            losses["meta"] += bool(document.meta)
        for entity in document.entities if lacks else ():
            losses["confidence"] += "confidence" in lacks and entity.confidence is not None
            losses["attributes"] += "attributes" in lacks and bool(entity.attributes)
            losses["fragments"] += "fragments" in lacks and bool(entity.fragments)
        yield document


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

    Earlier files of other names are kept, since they may be somebody's annotations.
    """
    target = Path(path).resolve()
    partial = Path(f"{target}.partial")
    earlier = Path(f"{target}.earlier.partial")
    try:
        if earlier.is_dir() and not target.exists():
            earlier.rename(target)  # A kill fell between the two moves below.
        if target.exists() and not _only_brat_files(target):
            raise PicrfError(f"{path}: is in use for other files. Name a new or an empty folder.")
        for leftover in (partial, earlier):
            shutil.rmtree(leftover, ignore_errors=True)
        partial.mkdir(target.stat().st_mode if target.exists() else 0o777)  # Private stays so.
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
    except OSError as error:
        raise PicrfError(
            f"{path}: cannot be written ({error.strerror}). "
            "Choose a place in a folder that exists, is writable and has room."
        ) from None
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
