"""Threads over fixed blocks of work, so that any number of them gives the same result.

Kernels release the GIL and the pool is an ordinary one, so callers may fork or use threads too.
"""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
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


class ThreadPool:
    """The calling thread, and `threads - 1` workers."""

    def __init__(self, threads: int) -> None:
        self._workers = threads - 1
        self._pool = ThreadPoolExecutor(max(self._workers, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown()

    def run(
        self, count: int, work: Callable[[int], Any], then: Callable[[int], None] | None = None
    ) -> list[Any]:
        """The results of `work(block)` for `count` blocks, which run in parallel.

        After a block's `work`, the same thread calls `then(block)`. Those calls come one at a time
        and in order, so a sum that they add to is rounded alike on any number of threads.
        """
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

        workers = [self._pool.submit(serve) for _ in range(min(self._workers, count - 1))]
        serve()
        for worker in workers:
            if not worker.cancel():
                worker.result()
        return results


def map_in_order(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    pool_of: Callable[[int], Executor] = ThreadPoolExecutor,
) -> Iterator[Result]:
    """A lazy `map` that keeps a few items ahead. If `items` fails, earlier results come first.

    The caller is one of the threads: until the next result is ready, it takes items that no worker
    has begun.
    """
    if threads == 1:
        yield from map(work, items)
        return
    ahead: deque[tuple[Item, Future[Result]]] = deque()

    def next_result() -> Result:
        for n, (item, future) in enumerate(list(ahead)):
            if not ahead[0][1].done() and future.cancel():
                ahead[n] = item, _done_here(work, item)
        return ahead.popleft()[1].result()

    items, failure, pool = iter(items), None, pool_of(threads - 1)
    try:
        while True:
            try:
                item = next(items)
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            ahead.append((item, pool.submit(work, item)))
            if len(ahead) > 2 * threads:
                yield next_result()
        while ahead:
            yield next_result()
    finally:
        pool.shutdown(cancel_futures=True)
    if failure:
        raise failure


def _done_here(work: Callable[[Item], Result], item: Item) -> Future[Result]:
    future: Future[Result] = Future()
    try:
        future.set_result(work(item))
    except Exception as error:
        future.set_exception(error)
    return future
