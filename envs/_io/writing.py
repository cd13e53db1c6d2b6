"""Writing a file atomically: into a temporary file, which is then renamed. Every whole file is written this way."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ludogym.envs._io.scratch import PARTIAL as PARTIAL, scratch


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a new file that replaces `path` once the block has succeeded. On any failure, the old file stays.

    A symbolic link is followed, and a pipe or a device is written to directly. An `OSError` names `path`.
    """
    target = Path(os.path.realpath(path))
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as file:
                yield file
            return
        if target.exists():
            target.open("ab").close()  # Raises for a read-only file, which a rename would replace all the same.
        with scratch(target) as temporary:
            with temporary.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file so that, whenever the process dies, it holds either the old content or the new."""
    with replacing(path) as file:
        file.write(content)
