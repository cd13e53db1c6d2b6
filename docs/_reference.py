"""docs/reference.md: every public name, from its signature and docstring."""

import enum
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

PACKAGES = [
    f"ludogym{rest}" for rest in ("", ".envs", ".envs.adapters", ".envs.authoring", ".policies", ".arena", ".training")
]
HEAD = "# Reference\n\nEvery public name, generated from the docstrings by `python docs/generate.py`.\n"
_SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises|Example):\n((?:(?:    .*)?\n)+)", re.MULTILINE)
_ITEM = re.compile(r"^    (\*{0,2}\w+): ", re.MULTILINE)


def public(package: str) -> dict[str, Any]:
    module = import_module(package)
    return {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}


def members(owner: type) -> dict[str, Any]:
    """Its own public methods and properties. Those that it takes over from another library are documented there."""
    foreign = [base for base in owner.__mro__[1:] if not base.__module__.startswith("ludogym")]
    return {
        name: value if isinstance(value, property | cached_property) else getattr(owner, name)
        for name, value in vars(owner).items()
        if not name.startswith("_")
        and name not in getattr(owner, "__dataclass_fields__", ())
        and (inspect.isroutine(value) or isinstance(value, property | cached_property))
        and (value.__doc__ or not any(hasattr(base, name) for base in foreign))
    }


def signature(name: str, value: Any) -> str:
    """Without the annotations, whose text differs between Python versions."""
    if isinstance(value, property | cached_property):
        return name
    if isinstance(value, type) and (issubclass(value, Exception | enum.Enum) or "__init__" not in vars(value)):
        return name
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(value).parameters.values()
        if each.name != "self"
    ]
    return name if getattr(value, "_is_protocol", False) else f"{name}{inspect.Signature(parameters)}"


def prose(value: Any) -> str:
    def section(found: re.Match[str]) -> str:
        if found[1] in ("Args", "Attributes", "Raises") and _ITEM.match(found[2]):
            return f"{found[1]}:\n\n" + _ITEM.sub(r"- `\1`: ", found[2]).replace("\n        ", "\n  ")
        return f"{found[1]}: " + re.sub(r"(?m)^    ", "", found[2])

    return _SECTION.sub(section, inspect.cleandoc(value.__doc__ or "") + "\n").strip()


def entries(package: str) -> Iterator[str]:
    yield f"## {package}\n\n{prose(import_module(package))}"
    for name, value in public(package).items():
        if not callable(value):
            yield f"`{name} = {value!r}`"
        elif package != PACKAGES[0] and value in public(PACKAGES[0]).values():
            yield f"`{name}` is [`ludogym.{name}`](#{name.lower()})."
        else:
            yield f"### {name}\n\n`{signature(name, value)}`\n\n{prose(value)}"
            for member, part in members(value).items() if isinstance(value, type) else ():
                yield f"#### `{signature(f'{name}.{member}', part)}`\n\n{prose(part)}"


def reference() -> str:
    return "\n".join([HEAD, *(f"{entry}\n" for package in PACKAGES for entry in entries(package))])
