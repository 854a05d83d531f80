"""Numba's compiler, less the work that only makes a first run slow.

Numba optimises each function and turns it into machine code, and then does both again inside every caller, at every
level of nesting. Once is enough: inside the kernel that Python calls.
"""

import gc
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class ForPython(Compiler):
    """The usual compiler with the garbage collector paused, which would walk its many objects again and again."""

    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _CodeForCallers(JITCodeLibrary):
    """Hands its functions on to their callers, and makes no machine code of them."""

    def _optimize_final_module(self) -> None:
        functions = [function for function in self._final_module.functions if not function.is_declaration]
        for function in functions:
            function.linkage = "linkonce_odr"
        self._shared_module = self._final_module.clone()
        for function in functions:
            function.linkage = "available_externally"


class ForKernels(Compiler):
    """Compiles a function only so far that another kernel can take it in."""

    def define_pipelines(self) -> Any:
        # As an option of the decorator, this would make Numba compile `np.empty` and the like once more.
        self.state.flags.no_cpython_wrapper = True
        self.state.library = _CodeForCallers(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()
