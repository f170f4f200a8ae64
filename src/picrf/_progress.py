"""Messages and progress. The library is quiet but for warnings; the command line shows it all."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("picrf")

Update = Callable[[int, str], None]
"""Told how much is done, and a few words on how it goes."""

_SECONDS_BETWEEN_LINES = 5.0
_showing = threading.Lock()


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Update]:
    """Show a long job: as a bar on a terminal, elsewhere as a line every few seconds.

    One job shows at a time, so the trainings inside a cross-validation stay silent.
    """
    if not log.isEnabledFor(logging.INFO) or not _showing.acquire(blocking=False):
        yield lambda done, remark: None
        return
    try:
        with (_bar if sys.stderr.isatty() else _lines)(title, total) as update:
            yield update
    finally:
        _showing.release()


@contextmanager
def _bar(title: str, total: int | None) -> Iterator[Update]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=20),
        bars.TextColumn("{task.fields[remark]}", markup=False),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as display:
        task = display.add_task(title, total=total, remark="")
        yield lambda done, remark: display.update(task, completed=done, remark=remark)


@contextmanager
def _lines(title: str, total: int | None) -> Iterator[Update]:
    last = time.monotonic()

    def update(done: int, remark: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            log.info("%s: %s%s", title, remark, f" ({done / total:.0%})" if total else "")

    yield update
