"""Compiling kernels: from their annotations, for this CPU, once."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import Annotated, Any, TypeVar, cast, get_origin

import numba
import numpy as np
from numba.core import event, types
from numpy.typing import NDArray

from picrf._progress import log, progress
from picrf._runtime.kernel_cache import KernelCache
from picrf._runtime.threads import thread_count

# Contiguous arrays; a trailing `s` means two dimensions.
U8 = Annotated[NDArray[np.uint8], types.uint8[::1]]
I32 = Annotated[NDArray[np.int32], types.int32[::1]]
U32 = Annotated[NDArray[np.uint32], types.uint32[::1]]
U64 = Annotated[NDArray[np.uint64], types.uint64[::1]]
F32 = Annotated[NDArray[np.float32], types.float32[::1]]
F64 = Annotated[NDArray[np.float64], types.float64[::1]]
U8s = Annotated[NDArray[np.uint8], types.uint8[:, ::1]]
I32s = Annotated[NDArray[np.int32], types.int32[:, ::1]]
I64s = Annotated[NDArray[np.int64], types.int64[:, ::1]]
U64s = Annotated[NDArray[np.uint64], types.uint64[:, ::1]]
F32s = Annotated[NDArray[np.float32], types.float32[:, ::1]]
F64s = Annotated[NDArray[np.float64], types.float64[:, ::1]]

Function = TypeVar("Function", bound=Callable[..., Any])

_COMPILE_BACKWARDS = """
import sys
sys.path[:] = sys.argv[1:]
from picrf._runtime.jit import _all_kernels
for load in reversed(_all_kernels()):
    load()
"""
_kernels: dict[str, list[Callable[[], Any]]] = {}
"""What loads each kernel of a module."""
_njit: Any = functools.partial(cast(Any, numba.njit), error_model="numpy", no_cfunc_wrapper=True)


def helper(function: Function, *, allocates: bool = False) -> Function:
    """A function that only kernels call. Unless it returns an array, it counts no references to
    the arrays that it is lent, as each count is an atomic operation."""
    counts = allocates or get_origin(inspect.signature(function).return_annotation) is Annotated
    return cast(Function, _njit(function, no_cpython_wrapper=True, forceinline=True, _nrt=counts))


def allocating_helper(function: Function) -> Function:
    """A helper that makes arrays for its own use."""
    return helper(function, allocates=True)


def kernel(function: Function, *, reorder_sums: bool = False) -> Function:
    """A function that Python calls, and that runs without the GIL.

    It has the one signature that its annotations give. It loads from the disk cache on its
    first call; if it is not there, every kernel is compiled, so that no later run has to wait.
    """
    fastmath = {"reassoc", "contract"} if reorder_sums else False
    dispatcher = _njit(function, nogil=True, fastmath=fastmath)

    @functools.cache
    def load() -> Any:
        with numba.core.compiler_lock.global_compiler_lock:
            if not dispatcher.signatures:
                _enable_caching(dispatcher)
                parameters = inspect.signature(function).parameters.values()
                dispatcher.compile(tuple(_numba_type(p.annotation) for p in parameters))
                dispatcher.disable_compile()
        return dispatcher

    @functools.cache
    def ready() -> Any:
        with event.install_listener("numba:compile", _Announcer()):
            load()
        if dispatcher.stats.cache_misses and dispatcher.stats.cache_path:
            _compile_all()
        return dispatcher

    _kernels.setdefault(function.__module__, []).append(load)
    return cast(Function, functools.wraps(function)(lambda *arguments: ready()(*arguments)))


def summing_kernel(function: Function) -> Function:
    """A kernel whose plain sums the compiler may reorder, to vectorise them."""
    return kernel(function, reorder_sums=True)


def _enable_caching(dispatcher: Any) -> None:
    try:
        dispatcher._cache = KernelCache(dispatcher)
    except RuntimeError:
        _say("No folder can keep compiled code. Set NUMBA_CACHE_DIR to one, to start faster.")


def _numba_type(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    if issubclass(annotation, tuple):
        members = [_numba_type(member) for member in annotation.__annotations__.values()]
        return types.BaseTuple.from_types(members, annotation)
    return {int: types.int64, float: types.float64, bool: types.boolean}[annotation]


@functools.cache
def _compile_all() -> None:
    kernels = _all_kernels()
    with _second_compiler(), progress("Compiling", len(kernels)) as update:
        for done, load in enumerate(kernels):
            update(done, f"{done} of {len(kernels)} kernels")
            load()


def _all_kernels() -> list[Callable[[], Any]]:
    """What loads each kernel of the package, in one order whatever was imported first."""
    package = Path(__file__).parents[1]
    modules = [
        ".".join(file.relative_to(package.parent).with_suffix("").parts)
        for file in sorted(package.rglob("*.py"))
        if re.search(rb"^@\w*kernel\s", file.read_bytes(), re.MULTILINE)
    ]
    return [load for module in modules for load in _kernels[import_module(module).__name__]]


@contextmanager
def _second_compiler() -> Iterator[None]:
    """Numba compiles on one thread, so another process starts from the last kernel, and the two
    meet in the disk cache. If it fails or falls behind, this process does the work.
    Without it the first run takes about 75% longer."""
    process = None
    # In a frozen or embedded Python, `sys.executable` is the user's own program.
    if thread_count(None) > 1 and Path(sys.executable or "").name.lower().startswith("python"):
        command = [sys.executable, "-P", "-c", _COMPILE_BACKWARDS, *map(str, sys.path)]
        with suppress(OSError):
            process = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
    try:
        yield
    finally:
        if process:
            process.kill()
            process.wait()


@functools.cache
def _say(message: str) -> None:
    log.info(message)


class _Announcer(event.Listener):
    def on_start(self, event: object) -> None:
        _say("Compiling for this CPU. It happens once, and takes a minute or two.")

    def on_end(self, event: object) -> None:
        pass
