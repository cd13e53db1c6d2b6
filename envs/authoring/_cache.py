"""Machine code on disk, never trusted: a damaged entry is a miss, and one that cannot be written is done without.

This is the only module that uses numba's private cache classes. Against numba's own cache it adds a checksum, and
spares a warm start the import of the whole compiler and of SciPy.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from ludogym.envs._io.writing import write_atomically

_SEAL = hashlib.sha256().digest_size


class CheckedCache(NullCache):
    """One file for each signature of a kernel. The kernel's name must be a hash of all the code that it reaches."""

    def __init__(self, kernel: Any, name: str, load_import: Callable[..., None]) -> None:
        self._name = name
        self._load_import = load_import
        self._entries = CompileResultCacheImpl(kernel)
        folder, shared = Path(self._entries.locator.get_cache_path()), Path(numba.config.CACHE_DIR)
        # Entries are named by their content, so all the installs that share a NUMBA_CACHE_DIR can share them too.
        self._folder = shared / "ludogym" if numba.config.CACHE_DIR and shared in folder.parents else folder

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):
            path = self._path(sig, target_context.codegen())
            content = path.read_bytes() if path.is_file() else b""
            if content[:_SEAL] == _seal(path, content[_SEAL:]):
                rtsys.initialize(target_context)
                imports, entry = pickle.loads(content[_SEAL:])
                for each in imports:
                    self._load_import(*each)
                compiled = self._entries.rebuild(target_context, entry)
                compiled.library.imports = imports
                return compiled
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(OSError):
            if self._entries.check_cachable(cres):
                path = self._path(sig, cres.codegen)
                content = dumps((cres.library.imports, self._entries.reduce(cres)))
                path.parent.mkdir(parents=True, exist_ok=True)
                if not path.is_symlink() and (path.is_file() or not path.exists()):
                    write_atomically(path, _seal(path, content) + content)

    def _path(self, sig: Any, codegen: Any) -> Path:
        machine = (numba.__version__, sys.implementation.cache_tag, getattr(sys, "abiflags", ""), codegen.magic_tuple())
        return self._folder / f"{self._name}-{hashlib.sha256(f'{sig}{machine}'.encode()).hexdigest()[:16]}.nbc"


def _seal(path: Path, content: bytes) -> bytes:
    """It covers the name, so that one entry cannot pass for another."""
    return hashlib.sha256(path.name.encode() + content).digest()
