"""Hands kernels to numba, in the way that compiles them soonest."""

from collections.abc import Callable
from functools import cache
from typing import Any

NUMBA_OPTIONS: dict[str, Any] = {
    # Kernels allocate nothing, so they need none of numba's reference counting.
    "_nrt": False,
    # Sums may be regrouped, which vectorises them. Infinities keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "nnan"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def jit_entry(function: Callable[..., Any]) -> Any:
    import numba

    return numba.njit(function, nogil=True, **NUMBA_OPTIONS)


def jit_helper(function: Callable[..., Any], inlined: bool) -> Any:
    """A helper is only ever run as a part of an entry point, so it needs no machine code of its own."""
    import numba

    own = {"forceinline": inlined, "no_cpython_wrapper": True, "pipeline_class": _helper_compiler()}
    helper = numba.njit(function, **own, **NUMBA_OPTIONS)
    resolve = helper.get_call_template

    def widened(kind: Any) -> Any:
        return numba.int64 if isinstance(kind, numba.types.Integer) and kind.signed else kind

    # Or it would be compiled again for each constant, and each width of integer, that it is given.
    helper.get_call_template = lambda kinds, named: resolve([*map(widened, kinds)], named)
    return helper


@cache
def _helper_compiler() -> type:
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler

    # These are private to numba. Without them, helpers are compiled in full, which is only slower.
    hooks = ("_optimize_functions", "_optimize_final_module", "_get_module_for_linking")
    if not all(hasattr(JITCodeLibrary, hook) for hook in hooks):
        return Compiler

    class HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = self._final_module.data_layout

        def _optimize_final_module(self) -> None:
            self.for_linking = self._final_module.clone()
            for function in self._final_module.functions:
                if not function.is_declaration:
                    if function.linkage.name == "external":
                        self.for_linking.get_function(function.name).linkage = "linkonce_odr"
                    function.linkage = "available_externally"

        def _get_module_for_linking(self) -> Any:
            return self.for_linking

    class HelperCompiler(Compiler):  # type: ignore[misc]
        def define_pipelines(self) -> Any:
            name = self.state.func_id.func_qualname
            self.state.library = HelperLibrary(self.state.targetctx.codegen(), name)
            return super().define_pipelines()

    return HelperCompiler
