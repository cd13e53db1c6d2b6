"""Turns plain Python functions into machine code with numba, and caches it on disk.

A `rule` is a function that compiled code may call. A `stub` is a placeholder for a rule that each game supplies. A
kernel is a compiled function that Python calls: `compile_kernel` makes one, with the stubs replaced by a game's rules.
Compiled code allocates nothing and counts no references, so callers pass in every array.
"""

from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from ludogym.envs.authoring._fingerprint import RULES
from ludogym.envs.authoring._linking import OPTIONS, BoundRule
from ludogym.envs.errors import LudogymError

Function = TypeVar("Function", bound=Callable[..., Any])
Bindings = Mapping[Callable[..., Any], Callable[..., Any]]

_FLATTENED: set[Any] = set()
_SHARED: set[Any] = set()
_BOUND: dict[Any, BoundRule] = {}  # By the function and its callees, so that every kernel uses the same copy of a rule.


def rule(function: Function) -> Function:
    """Let compiled code call this function."""
    RULES.add(function)
    register_jitable(**OPTIONS)(function)
    return function


def shared_rule(function: Function) -> Function:
    """A large `rule` whose machine code is generated and cached once, and which all kernels call by its address.

    Any other rule is optimised again as part of each kernel that reaches it.
    """
    _SHARED.add(function)
    return rule(function)


def stub(function: Function) -> Function:
    """Mark a signature that `compile_kernel` replaces with a game's own rule."""
    return function


def flattened(function: Function) -> Function:
    """Mark a kernel or a shared rule into which the rules that it calls are all inlined, except the shared ones."""
    _FLATTENED.add(function)
    return function


def compile_kernel(function: Function, bindings: Bindings | None = None, salt: str = "") -> Function:
    """Make a kernel. It releases the GIL, compiles on its first call, and is cached on disk where that is possible.

    Args:
        function: Plain Python that numba can compile, and that may call rules and stubs.
        bindings: The rule that stands for each stub.
        salt: Any text. Kernels with different salts have separate entries in the cache.
    """
    if numba.config.DISABLE_JIT:  # numba lets the rules write `state.field`, which NumPy's records do not.
        raise LudogymError("the games run only as compiled code: unset NUMBA_DISABLE_JIT")
    kernel: Function = _bind(function, bindings or {}, {}, salt).dispatcher
    return kernel


def _bind(function: Any, bindings: Bindings, done: dict[Any, Any], salt: str = "") -> BoundRule:
    """Copy a function, giving the copy globals in which each stub and each rule that it calls is a `BoundRule`."""
    callees = {}
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        if not isinstance(callee, FunctionType):
            continue
        if callee not in done:
            done[callee] = bindings.get(callee, callee)  # Set before binding it, in case the rule calls itself.
            if done[callee] in RULES:
                done[callee] = _bind(done[callee], bindings, done)
        callees[name] = done[callee]
    key = (function, salt, *callees.values())
    if key not in _BOUND:
        namespace = function.__globals__ | callees
        copy = FunctionType(function.__code__, namespace, None, function.__defaults__, function.__closure__)
        _BOUND.setdefault(key, BoundRule(copy, salt, shared=function in _SHARED, flat=function in _FLATTENED))
    return _BOUND[key]
