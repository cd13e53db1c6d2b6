"""Telling a user's own modules from installed ones. The former must travel with a bot to another process."""

import os
import site
import sys
import sysconfig
from collections.abc import Collection
from contextlib import ExitStack
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from importlib.metadata import distributions
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from ludogym.envs.registry import Entry

_INSTALL_FOLDERS = ("site-packages", "dist-packages")


def dumps_with_own_code(cloudpickle: Any, value: Any, importable: Collection[str] = ()) -> bytes:
    """Pickle a value together with the user's code that it needs, apart from that of the `importable` packages.

    `cloudpickle` is that library, or Ray's copy of it.
    """
    already = cloudpickle.cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in own_modules(importable):
            if module.__name__ not in already:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(value))


def game_packages(game: Entry) -> set[str]:
    """The packages that hold a game. Another process must import them: numba compiles only rules that were imported."""
    return {top_package(reference) for reference in (game.spec, game.bots) if reference} - {"ludogym"}


def module_file(name: str) -> str | None:
    """The file of a module, in the import path or the working folder. Neither it nor its package is imported."""
    top, *inner = name.split(".")
    try:
        spec = find_spec(top) or PathFinder.find_spec(top, [os.getcwd()])
    except (ImportError, ValueError):
        return None
    for part in inner:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(folders)) if folders else None
    return spec.origin if spec and spec.has_location else None


def own_modules(importable: Collection[str] = ()) -> list[ModuleType]:
    """The loaded modules that no installer put in place, apart from Ludogym and the `importable` packages."""
    files = {
        module: file
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and name == module.__name__
        if isinstance(file := vars(module).get("__file__"), str)
    }
    # Machine code cannot be pickled, and so neither can the package around it.
    compiled = {top_package(module.__name__) for module in files if files[module].endswith(tuple(EXTENSION_SUFFIXES))}
    staying = {"ludogym", *importable, *compiled}
    return [
        module
        for module, file in files.items()
        if file.endswith(".py") and top_package(module.__name__) not in staying and not _is_installed(file)
    ]


def top_package(reference: str) -> str:
    """The first name of "package.module" or "package.module:attribute"."""
    return reference.partition(":")[0].partition(".")[0]


@cache
def _is_installed(file: str) -> bool:
    return _lies_in_install(os.path.abspath(file)) or _lies_in_install(os.path.realpath(file))


@cache
def _lies_in_install(path: str) -> bool:
    """PYTHONPATH, a .pth file or a cluster's modules can bring in packages from any folder, not only Python's own."""
    folder, name = os.path.split(path)
    if not name:
        return False
    return name in _INSTALL_FOLDERS or path in _python_folders() or _lies_in_install(folder) or name in _listed(folder)


@cache
def _python_folders() -> set[str]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return {os.path.realpath(folder) for folder in folders}


@cache
def _listed(folder: str) -> set[str]:
    """The files and packages that an installer has put in this folder. An editable install lists none of its code."""
    listings = (found.read_text("RECORD") or "" for found in distributions(path=[folder]))
    return {line.partition(",")[0].partition("/")[0] for listing in listings for line in listing.splitlines()}
