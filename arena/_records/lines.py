"""A file of records as lines: reading them as people save them, and adding to them beside other processes."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from ludogym.envs._io.appending import is_ordinary, locked
from ludogym.envs.errors import LudogymError, shown

FilePath: TypeAlias = str | os.PathLike[str]

FORMAT = "ludogym-record"
MAX_LINE = 1 << 24  # The longest game that any cap allows takes a few million.
_OPENING = f'{{"format":"{FORMAT}"'
_STUMP = re.compile(r"[\w.\\-]{0,6}")  # The start of a number, an escape, true, false or null.
_PADDING = " \t\r\n\0\x1a\ufeff"  # A crash can leave zeros, and joined files leave their marks in the middle.


def check_path(path: Any, argument: str = "path") -> None:
    """Refuse anything that cannot name a file. `argument` is the name under which the user gave it."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise LudogymError(f"{argument}: a file or folder is named by its path, not {shown(path)}", subject=argument)


def read_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers. Of one past the limit comes only enough to show that."""
    check_path(path)
    try:
        with open(path, "rb") as file:
            # Bytes that do not decode can only be in a name, or else they fail as JSON.
            text = io.TextIOWrapper(file, _encoding(file), errors="replace")
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                if len(line) <= MAX_LINE:
                    yield from ((number, part) for part in _unglued(line.strip(_PADDING)) if part)
                    continue
                yield number, line
                if not is_ordinary(file):  # A device may never end its line.
                    return
                while line and not line.endswith("\n"):
                    line = text.readline(MAX_LINE)
    except OSError as error:
        raise LudogymError(f"cannot read {os.fspath(path)}: {error.strerror}") from None


def encoding_of(path: FilePath) -> str:
    with open(path, "rb") as file:
        return _encoding(file)


def _encoding(file: io.BufferedReader) -> str:
    with locked(file):  # On Windows a writer's lock makes the first byte unreadable.
        return json.detect_encoding(file.peek(4))


def _unglued(line: str) -> list[str]:
    """A writer that takes no lock, such as `cat`, can put a game straight after a line that lacks its end."""
    if not line.startswith("{") or line.find(_OPENING, 1) < 0:
        return [line]
    with suppress(ValueError, RecursionError):
        json.loads(line)
        return [line]
    first, *rest = line.split(_OPENING)
    return [part.strip(_PADDING) for part in (first, *(_OPENING + part for part in rest))]


def is_cut(line: str) -> bool:
    """Whether the line begins as a record does, and is sound JSON until it stops."""
    line = line.removesuffix("\ufffd")  # Half a character.
    start = line[: 2 * len(_OPENING)].replace(" ", "")[: len(_OPENING)]
    if not start or not _OPENING.startswith(start):
        return False
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        at_the_end = error.msg != "Extra data" and _STUMP.fullmatch(line, error.pos) is not None
        return at_the_end or error.msg.startswith("Unterminated string")
    except (ValueError, RecursionError):
        pass
    return False
