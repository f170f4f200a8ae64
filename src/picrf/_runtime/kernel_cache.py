"""Keeping compiled kernels on disk, each under a digest of all that it is compiled from.

Numba's own cache watches the time stamp of a kernel's file. That recompiles after an edit to a
comment, and runs stale code after an edit to a helper or a constant in another file.
"""

import functools
import pickle
import zlib
from hashlib import sha256
from numbers import Number
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache

_SIMD = Path(__file__).with_name("simd.py")
"""Its operations write LLVM themselves, so every kernel depends on the whole module."""


class _WithChecksum(CompileResultCacheImpl):
    """Numba would run machine code that a crash has left with a hole in it."""

    def reduce(self, cres: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(cres))  # type: ignore[no-untyped-call]
        return zlib.crc32(data), data

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, data = payload
        if zlib.crc32(data) != checksum:
            raise pickle.UnpicklingError
        return super().rebuild(target_context, pickle.loads(data))  # type: ignore[no-untyped-call]


class KernelCache(FunctionCache):
    """Raises RuntimeError if no folder can be written."""

    _impl_class = _WithChecksum

    def __init__(self, dispatcher: Any) -> None:
        # Numba names and dates a cache after a function. This one never moves or changes.
        def stand_in() -> None: ...

        stand_in.__qualname__ = f"{dispatcher.py_func.__name__}_{digest(dispatcher)[:20]}"
        super().__init__(stand_in)  # type: ignore[no-untyped-call]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """A damaged file, which may fail to unpickle in any way, counts as missing."""
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:
            self.flush()
            return None


def digest(kernel: Any) -> str:
    """Of the options and bytecode of a kernel and of the helpers that it reaches, and of every
    global that they read. Comments, docstrings and line numbers play no part."""
    reached, total = [kernel], sha256(_module_facts(_SIMD))
    for dispatcher in reached:
        facts, helpers = _own_facts(dispatcher)
        total.update(facts)
        reached += [helper for helper in helpers if helper not in reached]
    return total.hexdigest()


@functools.cache
def _own_facts(dispatcher: Any) -> tuple[bytes, list[Any]]:
    """What one function is compiled from, and the compiled functions that it names."""
    function = dispatcher.py_func
    assert not function.__closure__, "A kernel may read globals only."
    facts, named = [dispatcher.targetoptions, function.__defaults__], dict[str, Any]()
    for code in _nested(function.__code__):
        constants = (c for c in code.co_consts if c is None or c is not function.__doc__)
        facts += [code.co_code.hex(), code.co_names, *constants]
        named |= {name: function.__globals__.get(name) for name in code.co_names}
    described = repr(_described((function, named, *facts))).encode()
    return described, [value for value in named.values() if hasattr(value, "py_func")]


@functools.cache
def _module_facts(file: Path) -> bytes:
    """All of a module's code, less its comments and docstrings."""
    module = compile(file.read_bytes(), file.name, "exec", optimize=2)
    facts = [(code.co_code.hex(), code.co_names, code.co_consts) for code in _nested(module)]
    return repr(_described(tuple(facts))).encode()


def _nested(outer: CodeType) -> list[CodeType]:
    """A block's code, and that of the functions defined within it."""
    codes = [outer]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    return codes


def _described(value: Any) -> object:
    """Raises TypeError for a kind of value in which a change could go unnoticed."""
    if isinstance(value, CodeType):
        return value.co_name
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, sha256(value.tobytes()).hexdigest()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_described(member) for member in value]
    if isinstance(value, dict | set | frozenset):
        members = value.items() if isinstance(value, dict) else value
        return sorted(repr(_described(member)) for member in members)
    if value is None or value is ... or isinstance(value, Number | str | slice | np.generic):
        return type(value).__name__, str(value)
    if isinstance(value, ModuleType) and not value.__name__.startswith("picrf"):
        return value.__name__
    if callable(value):  # A helper, a named tuple's class, or a SIMD or library function.
        return value.__module__, value.__name__, getattr(value, "_fields", ())
    raise TypeError(f"A kernel may not read a global {type(value).__name__}.")
