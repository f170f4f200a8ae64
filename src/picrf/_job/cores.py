"""How a job that tags many notes uses the machine's cores."""

from collections.abc import Callable, Iterable, Iterator

from picrf._model.pipeline import Pipeline
from picrf._runtime.processes import map_in_processes
from picrf._runtime.threads import Item, Result, map_in_order, thread_count

_MOST_CORES = 16
"""Unless more are asked for. Each takes its own memory, and reading keeps no more of them busy."""


def cores_for(threads: int | None) -> int:
    return min(thread_count(None), _MOST_CORES) if threads is None else thread_count(threads)


def map_on_cores(
    work: Callable[[Item], Result], chunks: Iterable[Item], pipeline: Pipeline, cores: int
) -> Iterator[Result]:
    """An encoder is too large to load for each core, and does its work without the GIL."""
    spread = map_in_order if pipeline.options.encoder else map_in_processes
    return spread(work, chunks, cores)
