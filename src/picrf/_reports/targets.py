"""Refusing a file that could not or should not be written, before the long work starts."""

from collections.abc import Sequence
from pathlib import Path

from picrf._errors import PicrfError


def check_targets(inputs: Sequence[Path], **targets: Path | None) -> None:
    """`targets` are files, by the name of their flag."""
    taken = {path.resolve() for path in inputs}
    for name, path in targets.items():
        if path is None:
            continue
        if path.resolve() in taken:
            raise PicrfError(f"{path}: this command already uses it. Give --{name} another file.")
        if path.is_dir() or not path.parent.is_dir():
            raise PicrfError(f"{path}: --{name} must be a file in a folder that exists.")
        taken.add(path.resolve())


def check_folder(inputs: Sequence[Path], folder: Path) -> None:
    """Predictions that lay among a corpus's files would later be read as its annotations."""
    if folder.is_file() or not folder.parent.is_dir():
        raise PicrfError(f"{folder}: --predictions must be a folder, inside one that exists.")
    if any(folder.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise PicrfError(
            f"{folder}: this is part of the corpus. Give --predictions another folder."
        )
