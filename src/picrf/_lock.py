"""Keeping a second run away from an output that one run is writing."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from picrf._errors import PicrfError
from picrf._files import StrPath, beside


@contextmanager
def writing_alone(target: StrPath) -> Iterator[None]:
    """Hold the lock of an empty file beside `target`."""
    path = beside(target, "lock.partial")
    with path.open("a+b") as file:
        lock(file, target)
        try:
            yield
        finally:
            if sys.platform == "win32":  # Windows removes no open file.
                file.close()
            with suppress(OSError):
                path.unlink()


def lock(file: BinaryIO, target: StrPath) -> None:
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
