"""Hands kernels to numba, with the options that they are written for."""

from collections.abc import Callable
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
    import numba

    helper = numba.njit(function, forceinline=inlined, no_cpython_wrapper=True, **NUMBA_OPTIONS)
    resolve = helper.get_call_template

    def widened(kind: Any) -> Any:
        return numba.int64 if isinstance(kind, numba.types.Integer) and kind.signed else kind

    # Or it would be compiled again for each constant, and each width of integer, that it is given.
    helper.get_call_template = lambda kinds, named: resolve([*map(widened, kinds)], named)
    return helper
