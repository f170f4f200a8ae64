"""The lazy parallel map, against the plain one."""

import threading
from itertools import count, islice

import pytest

from picrf._runtime.threads import map_in_order


def failing_after(items):
    yield from items
    raise ConnectionError


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_each_item_is_worked_once_and_the_results_come_in_order(threads):
    worked = []

    def square(n):
        worked.append(n)
        return n * n

    assert list(map_in_order(square, range(200), threads)) == [n * n for n in range(200)]
    assert sorted(worked) == list(range(200))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_it_reads_only_a_few_items_ahead(threads):
    items = count()
    assert list(islice(map_in_order(abs, items, threads), 30)) == list(range(30))
    assert next(items) <= 30 + 2 * threads


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_results_before_a_failing_source_still_come(threads):
    results = map_in_order(abs, failing_after(range(7)), threads)
    assert list(islice(results, 7)) == list(range(7))
    with pytest.raises(ConnectionError):
        next(results)


def test_the_caller_works_while_it_waits_and_its_error_keeps_its_turn():
    begun, released, workers = threading.Event(), threading.Event(), {}

    def items():
        yield 0
        assert begun.wait(60)
        yield from (1, 2)

    def work(n):
        workers[n] = threading.current_thread()
        if n == 0:
            begun.set()
            assert released.wait(60)
        if n == 2:
            released.set()
            raise OverflowError
        return n

    results = map_in_order(work, items(), 2)
    assert list(islice(results, 2)) == [0, 1]
    with pytest.raises(OverflowError):
        next(results)
    assert workers[0] is not workers[1] is workers[2] is threading.current_thread()
