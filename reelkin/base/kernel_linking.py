"""Makes machine code only for the kernels that Python calls.

Numba optimizes and assembles every function by itself, and then again inside each of its callers, however deep. That is
a third of a first build's wait. Here a function that only compiled code calls stays barely optimized IR until a caller
takes it in.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen, registry

_CALLED_FROM_OUTSIDE = ("_ZN7cpython", "cfunc.")  # how the names of Numba's wrappers start

_codegen: Any = codegen  # its annotations leave out what is used here
_registry: Any = registry


class _Library(_codegen.JITCodeLibrary):  # type: ignore[misc]
    _is_callee = False

    def add_ir_module(self, module: Any) -> None:
        names = [function.name for function in module.functions if not function.is_declaration]
        if any(name.startswith(_CALLED_FROM_OUTSIDE) for name in names):
            self._is_callee = False
        elif any(name.startswith("_ZN08NumbaEnv") for name in module.globals):  # which Numba's own runtime lacks
            self._is_callee = True
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Just enough to drop needless reference counts, which would keep a loop from being vectorized."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_refprune_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        """One pass of the optimizer, where Numba has three."""
        if not self._is_callee:
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        if self._is_callee:
            self._finalized = True
        else:
            super()._finalize_final_module()


class _Codegen(_codegen.JITCPUCodegen):  # type: ignore[misc]
    _library_class = _Library

    def set_env(self, name: str, environment: object) -> None:
        """A callee has no address to keep it at, and no use for it."""
        if self._engine.get_global_value_address(name):
            super().set_env(name, environment)


def compile_callees_in_callers() -> None:
    """For all that Numba compiles in this process from now on, its own `np.empty` and the like included."""
    _registry.cpu_target.target_context.codegen().__class__ = _Codegen
