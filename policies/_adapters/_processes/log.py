"""A bot's log, with limits so that a flood of output fills neither memory nor a terminal."""

import io
import sys
from typing import NamedTuple

from ludogym.envs.errors import printable

MAX_OUTPUT = 1 << 16
CUT = "\n[The rest of this output is left out.]\n"


class Entry(NamedTuple):
    """A piece of a log: what the bot printed, or a note of the referee's."""

    text: str
    is_note: bool = False


class Log:
    """Copies what a bot prints to our standard error, with its name before each line, or else keeps it for `take`.

    Args:
        name: The bot's name.
    """

    def __init__(self, name: str) -> None:
        self._name = printable(name)
        self._room = MAX_OUTPUT
        self._kept: list[bytearray | str] | None = None  # Output as bytes, and notes as text.

    def keep(self) -> None:
        """Keep the entries from now on, in place of printing them. The limit on output starts again."""
        self._kept = self._kept or []
        self._room = MAX_OUTPUT

    def take(self) -> list[Entry]:
        """Remove and return the entries that were kept."""
        kept = self._kept or []
        entries = [Entry(part, True) if isinstance(part, str) else Entry(_harmless(part)) for part in kept]
        kept.clear()
        return entries

    def add_output(self, data: bytes) -> None:
        if self._room < 0:
            return
        self._room -= len(data)
        if self._room < 0:
            data = data[: self._room] + CUT.encode()
        if self._kept is None:
            for line in filter(None, _harmless(data).split("\n")):
                print(f"[{self._name}] {line}", file=sys.stderr)
        elif self._kept and isinstance(last := self._kept[-1], bytearray):
            last += data
        else:
            self._kept.append(bytearray(data))

    def add_note(self, text: str) -> None:
        """Add a note of the referee's, who limits their number. Only a log that is kept takes notes."""
        if self._kept is not None:
            self._kept.append("\n".join(map(printable, text.split("\n"))))


class LogStream(io.TextIOBase):
    """A text stream into a log, to stand in for `sys.stdout` while a bot in this process is asked."""

    def __init__(self, log: Log) -> None:
        self._log = log

    def write(self, text: str) -> int:
        self._log.add_output(text.encode(errors="replace"))
        return len(text)


def _harmless(data: bytes | bytearray) -> str:
    """The output as text, with control characters spelled out so that no terminal obeys them."""
    lines = data.decode(errors="replace").replace("\r\n", "\n").expandtabs().split("\n")
    return "\n".join(line if line.isprintable() else printable(line) for line in lines)
