"""A package's public names are the imports in its `__init__.pyi`: type checkers read them, and they load on demand."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import lazy_loader

from ludogym._moved import MOVED


def public(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """The package's `__getattr__`, `__dir__` and `__all__`."""
    load, listing, names = lazy_loader.attach_stub(package, file)

    def get(name: str) -> Any:
        return import_module(path) if (path := f"{package}.{name}") in MOVED else load(name)

    return get, listing, names
