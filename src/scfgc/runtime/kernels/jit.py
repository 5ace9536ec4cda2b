"""Runs a kernel as plain Python while the job is small, and compiled by numba once it is not.

Each kernel is written once. For each number system, it and the kernels that it calls are copied
with that system's operations bound to their global names, and the copies are run or compiled.
"""

import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# About what it costs to import numba and load a cached kernel.
_INTERPRETED_SECONDS = 0.4
# Sums may be regrouped, which vectorises them. Infinities keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "nnan"}

_inlined: dict[Callable[..., Any], bool] = {}
_compiling = threading.Lock()

# Marks an index as never negative. Compiled, it is unsigned, so numba adds no wrap-around.
at = int


def kernel(function: Function) -> Function:
    _inlined[function] = False
    return function


def inline(function: Function) -> Function:
    _inlined[function] = True
    return function


class Runner:
    """One entry point in one number system."""

    policy = os.environ.get("SCFGC_JIT")
    seconds_interpreted = 0.0

    def __init__(self, entry: Callable[..., Any], system: str, bindings: Mapping[str, Any]) -> None:
        self._entry, self._system, self._bindings = entry, system, bindings
        self._interpreted = _specialise(entry, bindings, lambda copy, _: copy)
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, estimate_seconds: Callable[[], float], arguments: tuple[Any, ...]) -> Any:
        if self._compiled and Runner.policy != "never":
            return self._compiled(*arguments)
        if _worth_compiling(Runner.seconds_interpreted + estimate_seconds()):
            with _compiling:
                self._compiled = self._compiled or self._compile(arguments)
            return self._compiled(*arguments)
        began = time.thread_time()
        try:
            return self._interpreted(*arguments)
        finally:
            Runner.seconds_interpreted += time.thread_time() - began

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        import numba
        from numba.core import event

        def jit(copy: FunctionType, original: Callable[..., Any]) -> Any:
            # Kernels allocate nothing, so they need none of numba's reference counting.
            options = {"_nrt": False, "fastmath": _FAST_MATH, "error_model": "numpy"}
            if original is not self._entry:
                helper = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
                return numba.njit(copy, forceinline=_inlined[original], **helper, **options)
            # numba's cache watches one file, so the name carries a digest of them all.
            copy.__qualname__ = f"{copy.__name__}_{self._system}_{_source_digest()}"
            compiled = numba.njit(copy, nogil=True, no_cfunc_wrapper=True, **options)
            with suppress(RuntimeError):  # No folder can be written to: run without a cache.
                compiled.enable_caching()
            return compiled

        class Announcer(event.Listener):  # type: ignore[misc]
            def on_start(_, started: Any) -> None:
                if started.data["dispatcher"] is compiled:
                    logging.getLogger("scfgc").info(
                        "compiling the %s kernel (%s), once; this takes a few seconds",
                        self._entry.__name__,
                        self._system,
                    )

            def on_end(_, ended: Any) -> None:
                pass

        compiled = _specialise(self._entry, {**self._bindings, "at": np.uint64}, jit)
        with event.install_listener("numba:compile", Announcer()):
            compiled.compile(tuple(map(numba.typeof, arguments)))
        return compiled


def _worth_compiling(seconds: float) -> bool:
    policy = Runner.policy
    wanted = policy == "always" or (policy != "never" and seconds > _INTERPRETED_SECONDS)
    return wanted and find_spec("numba") is not None


def _specialise(
    entry: Callable[..., Any],
    bindings: Mapping[str, Any],
    wrap: Callable[[FunctionType, Callable[..., Any]], Callable[..., Any]],
) -> Any:
    @cache
    def copy(function: Callable[..., Any]) -> Callable[..., Any]:
        scope = {"__name__": function.__module__, "__builtins__": __builtins__}
        for name in function.__code__.co_names:
            if name in function.__globals__:
                value = bindings.get(name, function.__globals__[name])
                scope[name] = copy(value) if callable(value) and value in _inlined else value
        return wrap(FunctionType(function.__code__, scope), function)

    return copy(entry)


@cache
def _source_digest() -> str:
    files = {Path(function.__code__.co_filename) for function in _inlined}
    here = Path(kernel.__code__.co_filename)
    digest = hashlib.sha256()
    for path in sorted({*files, here, here.parent.parent / "tables.py"}):
        with suppress(OSError):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
