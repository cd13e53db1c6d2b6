"""Parsing the JSON documents that Ludogym stores, each of which names its format and its version."""

import json
from typing import Any

from ludogym.envs.errors import LudogymError, shown

MAX_DEPTH = 32
EXACT = 2**53  # A tool that reads JSON numbers as floats may have rounded any whole number of this size or more.
_CONTAINERS = {dict, list}


def check_depth(document: Any) -> None:
    """Refuse a document that is nested more than `MAX_DEPTH` levels deep.

    A document that the parser can only just read may overflow the stack when it is quoted in a message or saved again.
    """
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        contents = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [item for items in contents for item in items if type(item) in _CONTAINERS]):
            return
    raise LudogymError(f"it is nested too deeply; the limit is {MAX_DEPTH} levels")


def _number(text: str) -> int | float:
    """Read 3.0 as the integer 3. JSON has one kind of number, so a tool that rewrites a file may write either."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < EXACT else number


def parse_document(text: str | bytes, format: str, version: int, max_bytes: int) -> dict[str, Any]:
    """Parse a JSON object, and check that it names this `format` and a version from 1 to `version`."""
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
