"""Writing a file so that it is either whole or not there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from picrf._errors import PicrfError

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Write beside `path`, under a name that says it is partial, and move it there when done."""
    target = Path(path)
    partial = target.with_name(f"{target.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise PicrfError(
            f"{target}: cannot be written ({error.strerror}). "
            "Choose a file in a folder that exists, is writable and has room."
        ) from None
    finally:
        if partial.is_file():
            partial.unlink()
