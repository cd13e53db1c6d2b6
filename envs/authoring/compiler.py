"""How plain functions become cached machine code.

A `rule` may be called from compiled code. A `stub` stands for a rule that each game supplies. `compile_kernel` makes
an entry point for Python, with the stubs bound. Compiled code allocates nothing and counts no references: callers
pass in every array.
"""

import dis
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from ludogym.envs.errors import LudogymError

Function = TypeVar("Function", bound=Callable[..., Any])
Bindings = Mapping[Callable[..., Any], Callable[..., Any]]

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_RULES: set[Any] = set()
_FLATTENED: set[Any] = set()
_LOADS_CONSTANT = re.compile(b"%b*[%b]" % (re.escape(bytes([dis.EXTENDED_ARG])), re.escape(bytes(dis.hasconst))))


def rule(function: Function) -> Function:
    """Let compiled code call this function."""
    _RULES.add(function)
    register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)
    return function


def stub(function: Function) -> Function:
    """Mark a signature that `compile_kernel` replaces with a game's own rule."""
    return function


def flattened(function: Function) -> Function:
    """Mark a kernel into which every rule is to be inlined. It runs a sixth faster, and compiles slower."""
    _FLATTENED.add(function)
    return function


def compile_kernel(function: Function, bindings: Bindings | None = None, salt: str = "") -> Function:
    """An entry point that releases the GIL, compiles on its first call and is cached on disk where that is possible."""
    if numba.config.DISABLE_JIT:  # numba lets the rules write `state.field`, which NumPy's records do not.
        raise LudogymError("the games run only as compiled code: unset NUMBA_DISABLE_JIT")
    flat = function in _FLATTENED
    kernel = _copy(function, _bound_globals(function, bindings or {}, {}, flat), salt + "flat" * flat)
    dispatcher = numba.njit(kernel, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    with suppress(RuntimeError, OSError):  # No folder can be written to, so each process compiles for itself.
        try:
            from ludogym.envs.authoring._cache import CheckedCache

            dispatcher._cache = CheckedCache(kernel)
        except (ImportError, AttributeError, TypeError):  # This numba has other internals.
            return numba.njit(kernel, nogil=True, no_cfunc_wrapper=True, cache=True, **_OPTIONS)
    return dispatcher


def _bound_globals(function: Any, bindings: Bindings, done: dict[Any, Any], flat: bool) -> dict[str, Any]:
    """The globals that must differ for this function to reach bound rules in place of stubs."""
    changed = {}
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        if not isinstance(callee, FunctionType):
            continue
        if callee not in done:
            done[callee] = bindings.get(callee, callee)
            if done[callee] in _RULES and ((inner := _bound_globals(done[callee], bindings, done, flat)) or flat):
                done[callee] = _copy(done[callee], inner, "flat" * flat)
                register_jitable(no_cfunc_wrapper=True, forceinline=flat, **_OPTIONS)(done[callee])
        if done[callee] is not callee:
            changed[name] = done[callee]
    return changed


def _copy(function: Any, changed: dict[str, Any], salt: str = "") -> Any:
    """A copy named after all the code that it reaches.

    numba files its cache, and links symbols, by name, and watches the caller's file alone. Without this an edited
    rule in another file would go on running from the cache.
    """
    namespace = function.__globals__ | changed
    copy = FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, function.__closure__)
    parts = [salt, repr((_OPTIONS, numba.config.BOUNDSCHECK)), *_reached(copy, set())]
    copy.__qualname__ = f"{function.__name__}_{hashlib.sha256(' '.join(parts).encode()).hexdigest()[:16]}"
    return copy


def _reached(value: Any, seen: set[Any]) -> Iterator[str]:
    """All that compiling this value would freeze into machine code, as text."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            yield repr(value.__defaults__)
            for cell in value.__closure__ or ():
                yield from _reached(cell.cell_contents, seen)
            yield from _code_reached(value.__code__, value.__globals__, seen)
    elif isinstance(definition := getattr(value, "_defn", None), FunctionType):  # An intrinsic.
        yield from _built(definition, seen)
    elif isinstance(value, EnumMeta):
        yield repr(dict(value.__members__))
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    elif isinstance(value, int | float | str | tuple | np.generic):
        yield repr(value)


def _built(function: FunctionType, seen: set[Any]) -> Iterator[str]:
    """The same for an intrinsic, which is plain Python: its own package's helpers and numbers, but not numba's."""
    seen.add(function)
    yield from _code_reached(function.__code__, {}, seen)
    named = (function.__globals__.get(name) for name in _names(function.__code__))
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    for value in [*cells, *(each for each in named if isinstance(each, FunctionType | int | float))]:
        if not isinstance(value, FunctionType):
            yield repr(value)
        elif value not in seen and value.__module__.partition(".")[0] == function.__module__.partition(".")[0]:
            yield from _built(value, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else ()


def _without_docstring(code: CodeType) -> tuple[str, list[Any]]:
    """A function's instructions, and the constants that they load, in order.

    A docstring is a constant that nothing loads. It renumbers the others, so their numbers are left out too.
    """
    instructions = bytearray(code.co_code)
    constants = []
    for match in _LOADS_CONSTANT.finditer(instructions[::2]):
        start, end = 2 * match.start(), 2 * match.end()
        constants.append(code.co_consts[int.from_bytes(instructions[start + 1 : end : 2], "big")])
        instructions[end - 1] = 0
    return instructions.hex(), constants


def _code_reached(code: CodeType, namespace: dict[str, Any], seen: set[Any]) -> Iterator[str]:
    instructions, constants = _without_docstring(code)
    yield f"{instructions}{code.co_names}{code.co_varnames[: code.co_argcount]}"
    for constant in constants:
        yield from _code_reached(constant, namespace, seen) if isinstance(constant, CodeType) else [repr(constant)]
    for name in code.co_names:
        value = namespace.get(name)
        if not isinstance(value, ModuleType):
            yield from _reached(value, seen)
        elif value is not np:
            for attribute in code.co_names:
                on_demand = attribute in getattr(value, "__all__", ())  # As our own packages serve their names.
                yield from _reached(getattr(value, attribute) if on_demand else vars(value).get(attribute), seen)
