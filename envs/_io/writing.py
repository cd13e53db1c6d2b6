"""The one way in which a whole file is written."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial"  # Ends the hidden file that a killed writer leaves beside its target.


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the path's place when the block ends well. Until then, and on any fault, the old one stays.

    A link is followed, and a pipe or a device is written as it is. An OSError names the path.
    """
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as file:
                yield file
            return
        if target.exists():
            target.open("ab").close()  # A rename would replace even a read-only file.
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Whenever the process dies, the path holds the old content or the new."""
    with replacing(path) as file:
        file.write(content)
