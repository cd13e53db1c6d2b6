"""Temporary files that do not stay for good when their process is killed.

A killed process cannot clean up. So each temporary file lies in a hidden folder of its own, whose owner holds a file
lock, and the system drops that lock when the owner dies. Whoever next makes such a folder removes its unlocked
neighbours.
"""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

PARTIAL = ".partial"  # The suffix of every temporary folder.
_TEMPORARY_NAME = re.compile(rf"\..+\.[0-9a-f]{{8}}\{PARTIAL}", re.DOTALL)
_CONTENTS = "contents"


@contextmanager
def scratch(target: Path) -> Iterator[Path]:
    """Yield an unused path, on the same file system as `target`, at which to make a file or a folder.

    Whatever is there when the block ends is removed, so the block renames what it wants to keep.
    """
    remove_abandoned(target.parent)
    folder = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}{PARTIAL}")
    folder.mkdir(0o700)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        with suppress(OSError, NotImplementedError):  # Some network file systems have no locks.
            stack.enter_context(_lock(folder, wait=True))
        yield folder / _CONTENTS


def remove_abandoned(parent: Path) -> None:
    """Remove the temporary folders in `parent` whose owners have died."""
    try:
        names = os.listdir(parent)
    except OSError:
        return
    for name in filter(_TEMPORARY_NAME.fullmatch, names):
        path = parent / name
        with suppress(OSError, NotImplementedError):  # A lock that is still held raises `TimeoutError`.
            if path.is_symlink() or not path.is_dir():
                path.unlink()  # Earlier releases left plain files under these names.
            elif (path / _CONTENTS).exists():  # Otherwise a live owner may be just about to take the lock.
                with _lock(path, wait=False):
                    shutil.rmtree(path, ignore_errors=True)


def _lock(folder: Path, wait: bool) -> AbstractContextManager[object]:
    from filelock import FileLock  # Slow to import, and many programs write no file.

    return FileLock(folder / "lock", timeout=-1 if wait else 0)
