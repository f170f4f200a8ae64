"""Compiling kernels: from their annotations, for this CPU, once."""

import functools
import gc
import inspect
import re
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_origin

import numba
import numpy as np
from numba.core import event, types
from numpy.typing import NDArray

from picrf._progress import progress
from picrf._runtime.compiling import SecondCompiler, announce, say_once
from picrf._runtime.inlining import Helper
from picrf._runtime.kernel_cache import KernelCache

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

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""While a kernel compiles. Numba makes millions, and Python would keep looking for garbage."""
_second_compiler = SecondCompiler()
_kernels: dict[str, list[Callable[[], Any]]] = {}
"""By module, in the order of import: what makes each of its kernels ready."""
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def helper(function: Function, *, allocates: bool = False) -> Function:
    """A function that only kernels call. Unless it returns an array, it counts no references to
    the arrays that it is lent, as each count is an atomic operation."""
    counts = allocates or get_origin(inspect.signature(function).return_annotation) is Annotated
    return cast(Function, Helper(function, _OPTIONS | {"_nrt": counts}))


def allocating_helper(function: Function) -> Function:
    """A helper that makes arrays for its own use."""
    return helper(function, allocates=True)


def kernel(function: Function, *, reorder_sums: bool = False) -> Function:
    """A function that Python calls, and that runs without the GIL.

    It has the one signature that its annotations give. On its first call it loads from the disk
    cache, or else is compiled.
    """
    fastmath = {"reassoc", "contract"} if reorder_sums else False
    dispatcher = cast(Any, numba.njit)(function, nogil=True, fastmath=fastmath, **_OPTIONS)

    @functools.cache
    def ready() -> Any:
        with numba.core.compiler_lock.global_compiler_lock:
            if not dispatcher.signatures:
                _enable_caching(dispatcher)
                parameters = inspect.signature(function).parameters.values()
                with event.install_listener("numba:compile", _OnCompiling(dispatcher)):
                    dispatcher.compile(tuple(_numba_type(p.annotation) for p in parameters))
                dispatcher.disable_compile()
        return dispatcher

    _kernels.setdefault(function.__module__, []).append(ready)
    return cast(Function, functools.wraps(function)(lambda *arguments: ready()(*arguments)))


def summing_kernel(function: Function) -> Function:
    """A kernel whose plain sums the compiler may reorder, to vectorise them."""
    return kernel(function, reorder_sums=True)


def _enable_caching(dispatcher: Any) -> None:
    try:
        dispatcher._cache = KernelCache(dispatcher)
    except RuntimeError:
        say_once("No folder can keep compiled code. Set NUMBA_CACHE_DIR to one, to start faster.")


def _numba_type(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    if issubclass(annotation, tuple):
        members = [_numba_type(member) for member in annotation.__annotations__.values()]
        return types.BaseTuple.from_types(members, annotation)
    return {int: types.int64, float: types.float64, bool: types.boolean}[annotation]


def compile_all() -> None:
    package = Path(__file__).parents[1]
    modules = [
        ".".join(file.relative_to(package.parent).with_suffix("").parts)
        for file in sorted(package.rglob("*.py"))
        if re.search(rb"^@\w*kernel\s", file.read_bytes(), re.MULTILINE)
    ]
    kernels_of(modules)  # Importing them settles the order that the second compiler reverses.
    kernels = kernels_of(name for name in list(_kernels) if name in modules)
    with progress("Compiling", len(kernels)) as update:
        for done, ready in enumerate(kernels):
            update(done, f"{done} of {len(kernels)} kernels")
            ready()


def kernels_of(modules: Iterable[str]) -> list[Callable[[], Any]]:
    """What makes each kernel of these modules ready."""
    return [ready for module in modules for ready in _kernels[import_module(module).__name__]]


class _OnCompiling(event.Listener):
    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher, self._thresholds = dispatcher, gc.get_threshold()

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] is self._dispatcher:
            gc.set_threshold(self._thresholds[0] and _OBJECTS_BETWEEN_COLLECTIONS)
            announce(self._dispatcher.py_func.__module__)
            if self._dispatcher.stats.cache_path:
                _second_compiler.work_on([name for name in _kernels if name.startswith("picrf.")])

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] is self._dispatcher:
            gc.set_threshold(*self._thresholds)
