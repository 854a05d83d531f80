"""Numba's compiler, without the work that no kernel needs.

Numba optimises each function with all that it calls and turns that into machine code, so a step five calls deep goes
through LLVM six times. Only the last of these is ever run. Here a callee stays LLVM's intermediate code until it has
been linked into the kernel that Python calls.
"""

import copy
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Unoptimised(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass


class CalleeCompiler(Compiler):
    """For a function that only kernels call."""

    def define_pipelines(self) -> Any:
        without_machine_code = copy.copy(self.state.targetctx.codegen())
        without_machine_code._add_module = lambda module: None
        without_machine_code.set_env = self._set_environment
        self.state.library = _Unoptimised(without_machine_code, self.state.func_id.func_qualname)
        return super().define_pipelines()

    def _set_environment(self, name: str, environment: Any) -> None:
        """`print` and `raise` reach Python through a global variable, which needs an address even so."""
        context = self.state.targetctx
        library = _Unoptimised(context.codegen(), name)
        module = library.create_ir_module(name)
        context.declare_env_global(module, name)
        library.add_ir_module(module)
        library.finalize()
        library.codegen.set_env(name, environment)
