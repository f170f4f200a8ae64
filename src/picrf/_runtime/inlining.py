"""Compiling a helper no further than the kernels that inline it need.

Left to itself, Numba makes optimised machine code of each helper, which nothing ever calls, and
does so again for each constant that the helper is passed.
"""

from typing import Any

from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class Helper(CPUDispatcher):
    """A function that only kernels call."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        inlined = dict.fromkeys(("nopython", "no_cpython_wrapper", "forceinline"), True)
        super().__init__(function, targetoptions=options | inlined, pipeline_class=_Compiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """A constant argument is typed as a variable is. LLVM folds it once it has inlined."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def add_overload(self, cres: Any) -> None:
        """There is nothing for Python to call."""
        self.overloads[tuple(cres.signature.args)] = cres


class _Compiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        context = self.state.targetctx
        self.state.library = library = _LinkedOnly(context.codegen(), func.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(func)  # type: ignore[no-untyped-call]
        # A caller finds a function's code under its entry point, for which any key will do.
        context.insert_user_function(library, result.fndesc, [library])
        return result._replace(entry_point=library)


class _LinkedOnly(JITCodeLibrary):
    """LLVM's code for a helper, which is optimised as a part of each kernel."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
