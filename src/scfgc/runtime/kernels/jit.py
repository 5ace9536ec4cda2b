"""Runs a kernel as plain Python while that is quicker, and compiled by numba once it is not.

Each kernel is written once. For each number system, it and the kernels that it calls are copied
with that system's operations bound to their global names, and the copies are run or compiled.
"""

import hashlib
import logging
import operator
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from .cache import KernelCache
from .compiling import NUMBA_OPTIONS, jit_entry, jit_helper

Function = TypeVar("Function", bound=Callable[..., Any])

# What it costs to import numba and to load a cached kernel, and to ready numba's compiler.
_IMPORT_SECONDS, _LOAD_SECONDS, _WARM_UP_SECONDS = 0.25, 0.03, 0.3
# Interpreted, a loop of this many turns costs as much as one turn on arrays.
WORTH_ARRAYS = 5

_inlined: dict[Callable[..., Any], bool] = {}
# What takes the place of a function in compiled code.
_stand_ins: dict[Callable[..., Any], Callable[..., Any]] = {}
_compiling = threading.Lock()


def kernel(function: Function) -> Function:
    _inlined[function] = False
    return function


def inline(function: Function) -> Function:
    _inlined[function] = True
    return function


def compiled_as(stand_in: Callable[..., Any]) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _stand_ins[function] = stand_in
        return function

    return register


class _Turns:
    """All of a loop's indices at once. Sums and products move them, and `at` makes them a slice."""

    __slots__ = ("count", "first", "stride")
    # So that a NumPy integer leaves the sum to this class.
    __array_ufunc__ = None

    def __init__(self, first: int, count: int, stride: int) -> None:
        self.first, self.count, self.stride = first, count, stride

    def __add__(self, offset: int) -> "_Turns":
        return _Turns(self.first + offset, self.count, self.stride)

    __radd__ = __add__

    def __mul__(self, factor: int) -> "_Turns":
        return _Turns(self.first * factor, self.count, self.stride * factor)

    def __pos__(self) -> slice:
        return slice(self.first, self.first + self.count * self.stride, self.stride)


# Marks an index as never negative. Compiled, it is unsigned, so numba adds no wrap-around.
at: Callable[[Any], Any] = compiled_as(np.uint64)(operator.pos)


@compiled_as(range)
def along(count: int) -> Iterable[Any]:
    """A range for a loop whose turns are independent, and which uses its index only through `at`.

    Interpreted, a long one is a single turn on slices.
    """
    return range(count) if count < WORTH_ARRAYS else (_Turns(0, count, 1),)


class Runner:
    """One entry point in one number system, which takes about `compile_seconds` to compile.

    It is interpreted until that has cost, or is about to cost, more than compiled code would.
    """

    policy = os.environ.get("SCFGC_JIT")
    # By all the runners, which share the price of importing numba.
    seconds_interpreted = 0.0

    def __init__(
        self,
        entry: Callable[..., Any],
        system: str,
        bindings: Mapping[str, Any],
        compile_seconds: float = 1.0,
    ) -> None:
        self._entry, self._system, self._bindings = entry, system, bindings
        self._compile_seconds, self._own_seconds = compile_seconds, 0.0
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, estimate_seconds: Callable[[], float], arguments: tuple[Any, ...]) -> Any:
        if self._compiled and Runner.policy != "never":
            return self._compiled(*arguments)
        if self._worth_compiling(estimate_seconds()):
            with _compiling:
                self._compiled = self._compiled or self._compile(arguments)
            return self._compiled(*arguments)
        began = time.thread_time()
        try:
            return self._interpreted(*arguments)
        finally:
            spent = time.thread_time() - began
            self._own_seconds += spent
            Runner.seconds_interpreted += spent

    def _worth_compiling(self, ahead: float) -> bool:
        if Runner.policy in ("always", "never"):
            return Runner.policy == "always" and _has_numba()
        own = self._own_seconds + ahead
        if own < _LOAD_SECONDS or own < self._price:
            return False
        start_up = 0.0 if "numba" in sys.modules else _IMPORT_SECONDS
        return Runner.seconds_interpreted + ahead > self._price + start_up and _has_numba()

    @cached_property
    def _price(self) -> float:
        filled = self._cache.is_filled()
        return _LOAD_SECONDS if filled else _WARM_UP_SECONDS + self._compile_seconds

    @cached_property
    def _interpreted(self) -> Callable[..., Any]:
        return _specialise(self._entry, self._bindings, lambda copy, _: copy, lambda value: value)

    @cached_property
    def _cache(self) -> KernelCache:
        """Its name has a digest of all that is compiled: each function, and each global in it."""
        parts = [_fingerprint(tuple(NUMBA_OPTIONS.items()))]

        def note(copy: FunctionType, original: Callable[..., Any]) -> str:
            scope = {name: value for name, value in copy.__globals__.items() if name[:2] != "__"}
            for module in [each for each in scope.values() if isinstance(each, ModuleType)]:
                used = (name for name in copy.__code__.co_names if name in vars(module))
                scope |= {f"{module.__name__}.{name}": vars(module)[name] for name in used}
            described = (original.__module__, _inlined.get(original), copy.__code__, *scope.items())
            parts.append(_fingerprint(described))
            return copy.__name__

        _specialise(self._entry, self._bindings, note, _for_numba)
        digest = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]
        return KernelCache(f"{self._entry.__name__}-{self._system}-{digest}")

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        import numba
        from numba.core import event

        def jit(copy: FunctionType, original: Callable[..., Any]) -> Any:
            # Machine code from different processes meets in one table of symbols.
            copy.__qualname__ = f"{copy.__name__}_{self._cache.name}"
            return (
                jit_entry(copy) if original is self._entry else jit_helper(copy, _inlined[original])
            )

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

        if numba.config.DISABLE_JIT:
            return self._interpreted
        compiled = _specialise(self._entry, self._bindings, jit, _for_numba)
        compiled._cache = self._cache
        with event.install_listener("numba:compile", Announcer()):
            compiled.compile(tuple(map(numba.typeof, arguments)))
        return compiled


@cache
def _has_numba() -> bool:
    return find_spec("numba") is not None


def _for_numba(value: Any) -> Any:
    return _stand_ins.get(value, value) if callable(value) else value


def _specialise(
    entry: Callable[..., Any],
    bindings: Mapping[str, Any],
    wrap: Callable[[FunctionType, Callable[..., Any]], Any],
    adapt: Callable[[Any], Any],
) -> Any:
    @cache
    def copy(function: Callable[..., Any]) -> Callable[..., Any]:
        scope = {"__name__": function.__module__, "__builtins__": __builtins__}
        for name in function.__code__.co_names:
            if name in function.__globals__:
                value = adapt(bindings.get(name, function.__globals__[name]))
                scope[name] = copy(value) if callable(value) and value in _inlined else value
        return wrap(FunctionType(function.__code__, scope), function)

    return copy(entry)


def _fingerprint(value: Any) -> str:
    """Describe a value in a way that is the same in every process."""
    if isinstance(value, CodeType):
        return _fingerprint((value.co_code, value.co_consts, value.co_names, value.co_varnames))
    if isinstance(value, tuple):
        return f"({' '.join(map(_fingerprint, value))})"
    if isinstance(value, set | frozenset):
        return _fingerprint(tuple(sorted(map(repr, value))))
    if isinstance(value, np.ndarray):
        return repr((value.dtype.str, value.shape, value.tobytes()))
    if hasattr(value, "__name__"):
        return f"{value.__name__}{getattr(value, '_fields', '')}"
    return repr(value)
