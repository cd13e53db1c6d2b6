"""Names a function after a hash of all the code and constants that it reaches.

numba files its cache and links its symbols by name, and it watches only the file of the outermost function. With such
names, an edited rule in any file gets new machine code, and an edit to a docstring or a comment recompiles nothing.
"""

import dis
import hashlib
import re
from collections.abc import Callable, Iterator
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

RULES: set[Callable[..., Any]] = set()  # The functions under `rule`. Only these can be called from compiled code.
_LOADS_CONSTANT = re.compile(b"%b*[%b]" % (re.escape(bytes([dis.EXTENDED_ARG])), re.escape(bytes(dis.hasconst))))


class Fingerprinted:
    """A function with its name. The hash of a caller covers that name, and does not walk through the code again."""

    def __init__(self, function: Any, salt: str) -> None:
        self.function = function
        self.name = f"{function.__name__}_{short_hash(salt, *_reached(function, set()))}"


def short_hash(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:16]


def _reached(value: Any, seen: set[Any]) -> Iterator[str]:
    """Yield, as text, everything that compiling this value would freeze into machine code."""
    value = getattr(value, "py_func", value)
    if isinstance(value, Fingerprinted):
        yield value.name
    elif isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            yield repr((value in RULES, value.__defaults__))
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
    """Like `_reached` for an intrinsic, which is plain Python. Its own package's helpers count, and numba's do not."""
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
