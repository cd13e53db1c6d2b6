"""Text files as people save them."""

import codecs
from pathlib import Path

from ludogym.envs.errors import LudogymError


def read_text(path: Path, max_bytes: int) -> str:
    """UTF-8, UTF-16 or Windows-1252, with or without a BOM, and with any line ends."""
    try:
        if not path.is_file():
            raise LudogymError("it is a folder, not a file" if path.is_dir() else "there is no such file")
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise LudogymError(f"cannot read it: {error.strerror}") from None
    if len(content) > max_bytes:
        raise LudogymError(f"it is larger than the limit of {max_bytes:,} bytes")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise LudogymError("it is a workbook or a document; save it as plain text (CSV for a table)")
    for encoding in _encodings(content):
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    raise LudogymError("it is not text; save it as UTF-8")


def _encodings(content: bytes) -> tuple[str, ...]:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    if 0 in content[:2]:  # UTF-16 with no BOM: half of each ASCII letter is zero.
        return ("utf-16-le" if content[0] else "utf-16-be",)
    return ("utf-8", "cp1252")
