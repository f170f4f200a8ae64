"""Threads over fixed blocks of work, so that any number of them gives the same result.

Kernels release the GIL and the pool is an ordinary one, so callers may fork or use threads too.
"""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import Any, Self, TypeVar

from picrf._errors import PicrfError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The count asked for, or one for each CPU that this process may use."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if not isinstance(threads, Integral) or not 1 <= threads <= _MOST_THREADS:
        raise PicrfError(
            f"--threads must be a whole number from 1 to {_MOST_THREADS}, not {threads!r}."
        )
    return int(threads)


class Team:
    """The calling thread and its helpers."""

    def __init__(self, threads: int) -> None:
        self._helpers = threads - 1
        self._pool = ThreadPoolExecutor(max(self._helpers, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown()

    def run(
        self, count: int, work: Callable[[int], Any], then: Callable[[int], None] | None = None
    ) -> list[Any]:
        """`work` on each block at once. The same thread goes on to `then`, a block at a time and
        in order, which is where sums that blocks share belong."""
        results: list[Any] = [None] * count
        tickets, failed = itertools.count(), threading.Event()
        turns = [threading.Lock() for _ in range(count + 1)]
        for turn in turns[1:]:
            turn.acquire()

        def serve() -> None:
            try:
                while (block := next(tickets)) < count and not failed.is_set():
                    results[block] = work(block)
                    if then:
                        while not turns[block].acquire(timeout=0.1):
                            if failed.is_set():
                                return
                        then(block)
                        turns[block + 1].release()
            except BaseException:
                failed.set()
                raise

        helpers = [self._pool.submit(serve) for _ in range(min(self._helpers, count - 1))]
        serve()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """A lazy `map` that keeps a few items ahead. If `items` fails, earlier results come first."""
    if threads == 1:
        yield from map(work, items)
        return
    running: deque[Future[Result]] = deque()
    items, failure = iter(items), None
    with ThreadPoolExecutor(threads) as pool:
        while True:
            try:
                running.append(pool.submit(work, next(items)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    if failure:
        raise failure
