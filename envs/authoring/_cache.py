"""The cache of machine code on disk. A damaged entry counts as a miss, and one that cannot be written is done without.

Unlike numba's own cache, it names entries by their content, so any install can share them; it adds a checksum; it reads
from folders that it cannot write to; and it spares a warm start the import of the whole compiler and of SciPy.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from ludogym.envs._io.writing import write_atomically

_CHECKSUM_SIZE = hashlib.sha256().digest_size


class Folders(NamedTuple):
    to_read: tuple[Path, ...]
    to_write: Path | None


def cache_folders() -> Folders:
    """Where entries are kept: in NUMBA_CACHE_DIR, inside the package, or in the user's own cache folder.

    New entries go to the first of these that is writable. That folder is read, and so is each read-only one before it.
    """
    return _folders(numba.config.CACHE_DIR)


@cache
def _folders(chosen: str) -> Folders:
    candidates = [Path(chosen, "ludogym").absolute()] if chosen else []
    candidates.append(Path(__file__).parents[1] / "__pycache__")
    if os.path.isabs(own := user_cache_dir("ludogym", appauthor=False)):  # It is not, for a user with no home.
        candidates.append(Path(own))
    for count, folder in enumerate(candidates, 1):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return Folders(tuple(candidates[:count]), folder)
    return Folders(tuple(candidates), None)


class CheckedCache(NullCache):
    """One kernel's entries: a file for each signature and processor.

    Args:
        name: The kernel's name, which must contain a hash of all the code that it reaches.
        load_import: Loads a shared rule that the kernel calls, given its name and the types of its arguments.
    """

    write_error: OSError | None = None  # The last one in this process, for `ludogym compile` to report.

    def __init__(self, name: str, load_import: Callable[..., None]) -> None:
        self._name = name
        self._load_import = load_import

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        file_name = self._file_name(sig, target_context.codegen())
        for folder in cache_folders().to_read:
            if content := _read_checked(folder / file_name):
                with suppress(Exception):
                    return self._rebuild(content, target_context)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        folder = cache_folders().to_write
        if folder is None or cres.library.has_dynamic_globals:  # Such code holds addresses of this process.
            return
        path = folder / self._file_name(sig, cres.codegen)
        content = dumps((cres.library.imports, cres._reduce()))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not path.is_symlink() and (path.is_file() or not path.exists()):
                write_atomically(path, _checksum(path, content) + content)
        except OSError as error:
            CheckedCache.write_error = error

    def _rebuild(self, content: bytes, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        imports, entry = pickle.loads(content)
        for name, arguments in imports:
            self._load_import(name, arguments)
        return CompileResult._rebuild(target_context, *entry)

    def _file_name(self, sig: Any, codegen: Any) -> str:
        machine = (numba.__version__, sys.implementation.cache_tag, getattr(sys, "abiflags", ""), codegen.magic_tuple())
        return f"{self._name}-{hashlib.sha256(f'{sig}{machine}'.encode()).hexdigest()[:16]}.nbc"


def _read_checked(path: Path) -> bytes | None:
    """An entry's content, or None if it is missing, unreadable or damaged."""
    with suppress(OSError):
        stored = path.read_bytes() if path.is_file() else b""
        if stored[:_CHECKSUM_SIZE] == _checksum(path, content := stored[_CHECKSUM_SIZE:]):
            return content
    return None


def _checksum(path: Path, content: bytes) -> bytes:
    """The checksum covers the file's name too, so that one entry cannot pass for another."""
    return hashlib.sha256(path.name.encode() + content).digest()
