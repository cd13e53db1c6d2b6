"""Adding whole lines to a file that other processes may be adding to as well."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from ludogym.envs.errors import LudogymError


def add_lines(file: BinaryIO, lines: bytes, what: str = "records") -> None:
    """Add all the lines or none. They start on a new line, even if another process was cut off in the middle of one.

    The file must be open for appending and reading. `what` names the lines in an error's message.
    """
    try:
        with locked(file):
            size = os.fstat(file.fileno()).st_size if is_ordinary(file) else None
            if size:
                os.lseek(file.fileno(), size - 1, os.SEEK_SET)
                lines = lines if os.read(file.fileno(), 1) == b"\n" else b"\n" + lines
            try:
                left = memoryview(lines)
                while left:  # Past the file's own buffer, which would keep what a full disk refused.
                    left = left[os.write(file.fileno(), left) :]
            except BaseException:
                if size is not None:
                    os.ftruncate(file.fileno(), size)
                raise
    except OSError as error:
        raise LudogymError(f"cannot write {what} to {file.name}: {error.strerror}") from None


def is_ordinary(file: BinaryIO) -> bool:
    """Whether this is a regular file, rather than a pipe or a device."""
    return stat.S_ISREG(os.fstat(file.fileno()).st_mode)


@contextmanager
def locked(file: BinaryIO) -> Iterator[None]:
    """Lock the file itself, so that the lock holds through any link and leaves nothing behind."""
    import filelock

    held = False
    with suppress(OSError):  # Some network file systems have no locks.
        held = is_ordinary(file) and filelock.lock_descriptor(file.fileno(), poll_interval=0.005)
    try:
        yield
    finally:
        if held:
            filelock.unlock_descriptor(file.fileno())
