"""Users' files: finding them, naming them in messages, and reading text as people save it."""

import os
import stat
from pathlib import Path

from ludogym.envs.errors import LudogymError, printable

_LONGEST_SHOWN = 300
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def shown_path(path: str | os.PathLike[str]) -> str:
    """A path as a message shows it: cut if it is very long, and with its control characters spelled out."""
    text = str(path)
    return printable(text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}...")


def check_file(path: Path, max_bytes: int) -> None:
    """Refuse anything but a regular file of at most `max_bytes`. Opening a pipe or a device could block for ever."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):  # ValueError: the name has a null character.
        raise LudogymError("there is no such file") from None
    except OSError as error:
        raise LudogymError(f"cannot read it: {error.strerror}") from None
    if not stat.S_ISREG(found.st_mode):
        raise LudogymError(f"it is {'a folder' if stat.S_ISDIR(found.st_mode) else 'a pipe or a device'}, not a file")
    if found.st_size > max_bytes:
        raise LudogymError(f"it has {found.st_size:,} bytes, and the limit is {max_bytes:,}")


def read_text(path: Path, max_bytes: int) -> str:
    """Read a text file in UTF-8, UTF-16, UTF-32 or Windows-1252, with or without a BOM, and with any line ends."""
    from charset_normalizer import from_bytes  # Slow to import, and most programs read no text file.

    check_file(path, max_bytes)
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes)
    except OSError as error:
        raise LudogymError(f"cannot read it: {error.strerror}") from None
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"%PDF")):
        raise LudogymError("it is a workbook or a document; save it as plain text (CSV for a table)")
    match = from_bytes(content, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None or "\0" in (text := str(match)):
        raise LudogymError("it is not text; save it as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
