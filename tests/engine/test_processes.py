"""The map over worker processes, against the plain one, and with workers that fail."""

import logging
import os
import sys
import time
from functools import partial
from itertools import count

import pytest
from working import fatal_elsewhere, refusing_after, with_process

from picrf._runtime.processes import map_in_processes

DEADLINE = 60


def until(is_enough, results):
    """Workers take a while to start, so results are taken for as long as that needs."""
    taken, began = [], time.monotonic()
    while not is_enough(taken):
        assert time.monotonic() - began < DEADLINE
        taken.append(next(results))
    return taken


def has_processes(wanted):
    return lambda taken: len({process for _, process in taken}) >= wanted


def test_every_process_works_the_results_come_in_order_and_no_worker_is_left(started):
    results = map_in_processes(with_process, count(), 3)
    taken = until(has_processes(3), results)
    assert [item for item, _ in taken] == list(range(len(taken)))
    results.close()
    assert [worker.poll() is not None for worker in started] == [True, True]


@pytest.mark.parametrize(("items", "cores"), [(0, 4), (1, 4), (20, 1)])
def test_one_item_or_one_core_starts_no_worker(started, items, cores):
    assert list(map_in_processes(abs, range(items), cores)) == list(range(items))
    assert not started


def test_the_items_of_a_worker_that_dies_are_still_done_and_the_user_is_told(caplog):
    caplog.set_level(logging.INFO, "picrf")
    results = map_in_processes(partial(fatal_elsewhere, os.getpid()), count(), 2)
    taken = until(lambda _: "worker process has stopped" in caplog.text, results)
    taken += until(lambda more: len(more) == 10, results)
    assert taken == [(item, os.getpid()) for item in range(len(taken))]


def test_an_error_in_a_worker_reaches_the_caller(tmp_path):
    results = map_in_processes(partial(refusing_after, tmp_path / "now"), count(), 2)
    until(has_processes(2), results)
    (tmp_path / "now").touch()
    with pytest.raises(OverflowError):
        until(lambda _: False, results)


def test_work_that_cannot_be_pickled_is_done_by_threads():
    results = map_in_processes(lambda item: with_process(item), range(30), 2)
    assert list(results) == [(item, os.getpid()) for item in range(30)]


def test_where_no_python_can_start_threads_do_the_work(monkeypatch, started):
    monkeypatch.setattr(sys, "executable", "/opt/uwsgi")
    assert [item for item, _ in map_in_processes(with_process, range(30), 3)] == list(range(30))
    assert not started


def test_a_worker_ends_when_its_input_does_as_when_its_parent_is_killed(started):
    results = map_in_processes(with_process, count(), 2)
    until(has_processes(2), results)
    started[0].stdin.close()
    assert started[0].wait(DEADLINE) is not None
