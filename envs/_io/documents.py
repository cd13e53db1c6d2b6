"""Versioned JSON documents, as every stored format has them."""

import json
from typing import Any

from ludogym.envs.errors import LudogymError, shown

MAX_DEPTH = 32
EXACT = 2**53  # From here on, a tool that works in floats may have rounded a whole number.
_CONTAINERS = {dict, list}


def check_depth(document: Any) -> None:
    """What a parser can just read may be too deep to quote in a message, or to write again."""
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        contents = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [item for items in contents for item in items if type(item) in _CONTAINERS]):
            return
    raise LudogymError(f"it is nested too deeply; the limit is {MAX_DEPTH} levels")


def _number(text: str) -> int | float:
    """JSON has one kind of number, so a tool that rewrites a document may put 3.0 for 3."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < EXACT else number


def parse_document(text: str | bytes, format: str, version: int, max_bytes: int) -> dict[str, Any]:
    """A JSON object that names this format, and a version that this release reads."""
    if not isinstance(text, str | bytes):
        raise LudogymError(f"expected JSON text, not {shown(text)}")
    if len(text) > max_bytes:
        raise LudogymError(f"too large: {len(text):,} bytes, and the limit is {max_bytes:,}")
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise LudogymError(f"not valid JSON: {error}") from None
    check_depth(document)
    if not isinstance(document, dict) or document.get("format") != format:
        raise LudogymError(f'not a {format} document: it lacks "format": "{format}"')
    found = document.get("version")
    if type(found) is not int or not 1 <= found <= version:
        raise LudogymError(f"{format} version {shown(found)} is unknown; this release reads up to version {version}")
    return document
