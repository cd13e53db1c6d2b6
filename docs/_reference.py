"""docs/reference.md: every public name, from its signature and docstring."""

import enum
import inspect
import re
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from typing import Any

PACKAGES = [
    "ludogym",
    *(f"ludogym.envs{part}" for part in ("", ".adapters", ".authoring", ".pictures")),
    *(f"ludogym.{layer}" for layer in ("policies", "arena", "training", "cli")),
]
HEAD = "# Reference\n\nEvery public name, generated from the docstrings by `python docs/generate.py`."
_SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises|Example):\n((?:(?:    .*)?\n)+)", re.MULTILINE)
_ITEM = re.compile(r"^    (\*{0,2}\w+): ", re.MULTILINE)


def public(package: str) -> dict[str, Any]:
    module = import_module(package)
    return {name: getattr(module, name) for name in sorted(module.__all__, key=lambda name: (name.lower(), name))}


def is_ours(value: Any) -> bool:
    """Whether it is a function or class of Ludogym's. A constant or type alias is left to its package's docstring."""
    return callable(value) and value.__module__.startswith("ludogym")


@cache
def entries() -> dict[Any, tuple[str, str, str]]:
    """Each function and class: the first package that lists it, its name, and the anchor of its heading."""
    found: dict[Any, tuple[str, str, str]] = {}
    for package in PACKAGES:
        for name, value in public(package).items():
            if is_ours(value) and value not in found:
                earlier = sum(other.lower() == name.lower() for _, other, _ in found.values())
                found[value] = package, name, name.lower() + (f"-{earlier}" if earlier else "")
    return found


def link(value: Any) -> str:
    return "[`{1}`](#{2})".format(*entries()[value])


def members(owner: type) -> dict[str, Any]:
    """Its public methods and properties, with those of our private bases. Other bases are documented elsewhere."""
    listed = [base for base in owner.__mro__[1:] if base in entries()]
    foreign = [base for base in owner.__mro__ if not is_ours(base)]
    own = [base for base in owner.__mro__ if is_ours(base) and not any(issubclass(other, base) for other in listed)]
    return {
        name: value if isinstance(value, property | cached_property) else getattr(owner, name)
        for name, value in {name: value for base in own[::-1] for name, value in vars(base).items()}.items()
        if not name.startswith("_")
        and name not in getattr(owner, "__dataclass_fields__", ())
        and (callable(value) or isinstance(value, classmethod | property | cached_property))
        and not isinstance(value, type)
        and (value.__doc__ or not any(hasattr(base, name) for base in foreign))
    }


class Default:
    """A default as plain data, or else as dots: other reprs hold addresses, or differ between Python versions."""

    def __init__(self, value: Any) -> None:
        self.value = value.value if isinstance(value, enum.Enum) else value

    def __repr__(self) -> str:
        return repr(self.value) if type(self.value) in (type(None), bool, int, float, str, tuple) else "..."


def signature(name: str, value: Any) -> str:
    """Without the annotations, whose text differs between Python versions."""
    if isinstance(value, property | cached_property):
        return name
    parameters = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else Default(each.default))
        for each in inspect.signature(value).parameters.values()
        if each.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def is_called(value: Any) -> bool:
    """False for the classes that are only raised, compared, subclassed or imitated."""
    if not isinstance(value, type):
        return True
    if issubclass(value, BaseException | enum.Enum) or getattr(value, "_is_protocol", False):
        return False
    return "__init__" in vars(value) or "__new__" in vars(value)


def prose(value: Any) -> str:
    def section(found: re.Match[str]) -> str:
        if found[1] in ("Args", "Attributes", "Raises") and _ITEM.match(found[2]):
            return f"{found[1]}:\n\n" + _ITEM.sub(r"- `\1`: ", found[2]).replace("\n        ", "\n  ")
        return f"{found[1]}: " + re.sub(r"(?m)^    ", "", found[2])

    return _SECTION.sub(section, inspect.cleandoc(value.__doc__ or "") + "\n").strip()


def entry(name: str, value: Any) -> Iterator[str]:
    yield f"### {name}"
    if is_called(value):
        yield f"`{signature(name, value)}`"
    yield prose(value)
    if isinstance(value, type):
        if bases := [base for base in value.__bases__ if base in entries()]:
            yield f"It extends {' and '.join(map(link, bases))}, whose members it also has."
        for member, part in members(value).items():
            yield f"#### `{signature(f'{name}.{member}', part)}`\n\n{prose(part)}"


def blocks() -> Iterator[str]:
    yield HEAD
    yield "| Package | Names |\n| --- | --- |\n" + "\n".join(
        f"| [`{package}`](#{package.replace('.', '')}) | "
        f"{', '.join(map(link, filter(is_ours, public(package).values())))} |"
        for package in PACKAGES
    )
    for package in PACKAGES:
        yield f"## {package}\n\n{prose(import_module(package))}"
        for value, (home, name, _) in entries().items():
            yield from entry(name, value) if home == package else ()


def reference() -> str:
    return "\n\n".join(blocks()) + "\n"
