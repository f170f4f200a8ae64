"""Worker processes, for long jobs whose Python would keep threads waiting for the GIL.

They are plain subprocesses that speak pickle over pipes. Unlike those of `multiprocessing`, they do
not run the user's script again, need no file or semaphore, and end when their parent is killed.
"""

import functools
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from picrf._progress import log
from picrf._runtime.threads import Item, Result, map_in_order

_PIPE_BYTES = 2**20
"""Each time that a pipe fills, the thread at its end has to wait for the GIL again."""


def start_python(function: Callable[..., None], *arguments: str, **options: Any) -> Any:
    """A `Popen` that calls the function, with this process's packages; or None if none can start.
    It shows no error, as a traceback could quote a note."""
    # In a frozen or embedded Python, `sys.executable` is the user's own program.
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return None
    script = (
        f"import sys; sys.path[:] = {list(map(str, sys.path))!a}; "
        f"from {function.__module__} import {function.__name__} as run; run(*sys.argv[1:])"
    )
    with suppress(OSError):
        return Popen([sys.executable, "-P", "-c", script, *arguments], stderr=DEVNULL, **options)
    return None


def map_in_processes(
    work: Callable[[Item], Result], items: Iterable[Item], processes: int
) -> Iterator[Result]:
    """`map_in_order` for `work`, items and results that can be pickled.

    The caller is one of the processes. It does the first item alone, so kernels are compiled once,
    and goes on while the others start, so a short job never waits for them.
    """
    items = iter(items)
    for first in islice(items, 1):
        yield work(first)
        yield from map_in_order(work, items, processes, functools.partial(ProcessPool, work, first))


class ProcessPool(ThreadPoolExecutor):
    """Each thread hands its items to a process of its own. If that process fails, the thread does
    the work itself, and so raises any error where the caller can see it."""

    def __init__(self, work: Callable[[Any], Any], rehearsal: Any, size: int) -> None:
        super().__init__(size, initializer=self._connect)
        self._pickled_work = functools.cache(lambda: pickle.dumps(work))
        self._rehearsal, self._size = rehearsal, size
        self._started: list[Any] = []
        self._unclaimed: SimpleQueue[Any] = SimpleQueue()
        self._own, self._is_closing = threading.local(), False

    def submit(self, work: Callable[..., Any], /, *item: Any, **_: Any) -> Future[Any]:
        if len(self._started) < self._size:
            self._started.append(start_python(serve, stdin=PIPE, stdout=PIPE, pipesize=_PIPE_BYTES))
            self._unclaimed.put(self._started[-1])
        return super().submit(self._do, work, *item)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_closing, processes = True, list(filter(None, self._started))
        for process in processes:
            process.kill()
        super().shutdown(wait, cancel_futures=cancel_futures)
        for process in processes:
            with suppress(OSError), process:
                pass

    def _connect(self) -> None:
        """A thread takes no item until its process has loaded all that an item needs."""
        self._own.process = process = self._unclaimed.get()
        try:
            process.stdin.write(self._pickled_work())
            _exchange(process, self._rehearsal)
        except Exception:
            self._dismiss()

    def _do(self, work: Callable[[Any], Any], item: Any) -> Any:
        if self._own.process:
            with suppress(Exception):
                return _exchange(self._own.process, item)
        result = None if self._is_closing else work(item)
        self._dismiss()
        return result

    def _dismiss(self) -> None:
        process, self._own.process = self._own.process, None
        if process and not self._is_closing:
            process.kill()
            log.info("A worker process has stopped, so a thread takes over, which is slower.")


def _exchange(process: Any, item: Any) -> Any:
    process.stdin.write(pickle.dumps(item))
    process.stdin.flush()
    return pickle.load(process.stdout)


def serve() -> None:
    """A worker's life: it gets its work, and then answers items until its input ends."""
    source, results, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    work = pickle.load(source)
    while True:
        results.write(pickle.dumps(work(pickle.load(source))))
        results.flush()
