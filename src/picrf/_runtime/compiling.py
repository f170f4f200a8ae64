"""The wait for kernels that are not on disk yet: saying what goes on, and using a second core."""

import atexit
import functools
from collections.abc import Sequence
from subprocess import DEVNULL
from typing import Any

from picrf._progress import log
from picrf._runtime.processes import start_python
from picrf._runtime.threads import thread_count

_PARTS = {"_text": "the tokenizer", "_features": "the features", "_crf": "the CRF"}
_SLOWEST = "picrf._stages.reranker.scoring"
"""It is compiled first. Left to where the two compilers meet, it would keep one of them idle."""


def announce(module: str) -> None:
    """Name the part of picrf that a kernel's module belongs to, once."""
    say_once("Compiling for this CPU. It happens once for each part, and can take up to a minute.")
    if part := _part_of(module):
        say_once(f"Compiling {part}.")


def _part_of(module: str) -> str | None:
    match module.split("."):
        case [_, "_stages", stage, _, *_]:
            return f"the {stage}"
        case [_, layer, *_]:
            return _PARTS.get(layer)
    return None


@functools.cache
def say_once(message: str) -> None:
    log.info(message)


class SecondCompiler:
    """Numba compiles on one thread, as each kernel is first called. A command imports its stages in
    the order in which it runs them, so another process starts from the last kernel imported, and
    the two meet in the disk cache. If that process fails or falls behind, this one does the work.
    """

    wanted = True
    """False in the second process, which starts no third."""

    def __init__(self) -> None:
        self._process: Any = None
        self._modules: Sequence[str] = ()
        atexit.register(self.stop)

    def work_on(self, modules: Sequence[str]) -> None:
        """`modules` are those imported so far. With new ones, the process starts again."""
        if self.wanted and modules != self._modules and thread_count(None) > 1:
            self.stop()
            self._modules = modules
            self._process = start_python(compile_backwards, *modules, stdin=DEVNULL, stdout=DEVNULL)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def compile_backwards(*modules: str) -> None:
    from picrf._runtime.jit import kernels_of

    SecondCompiler.wanted = False
    for ready in reversed(kernels_of(sorted(modules, key=_SLOWEST.__eq__))):
        ready()
