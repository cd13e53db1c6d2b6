"""Where the bots' logs go: to a file each in a league's folder, or else to standard error. Both have limits."""

import hashlib
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ludogym.envs._io.text_files import shown_path
from ludogym.envs.errors import LudogymError
from ludogym.policies._adapters._processes.log import CUT, Entry, Log

MAX_OUTPUT = 1 << 18  # A log's size in bytes beyond which it takes no more of what the bot prints,
MAX_SIZE = 1 << 19  # and beyond which it takes no notes of the referee's either.
_NOTES_SHOWN = 3
_LONGEST_NAME = 50  # Characters, of which each may take four of the 255 bytes that a file's name can have.


class Logs(Protocol):
    def add(self, name: str, entries: Sequence[Entry], table: Sequence[str]) -> None:
        """Add to a bot's log. `table` names the bots at the table, and is empty before the games begin."""


class StderrLogs:
    """Shows what the bots print, and the first line of each one's first few faults."""

    def __init__(self) -> None:
        self._logs: dict[str, Log] = {}
        self._notes: Counter[str] = Counter()

    def add(self, name: str, entries: Sequence[Entry], table: Sequence[str]) -> None:
        for text, is_note in entries:
            if not is_note:
                self._logs.setdefault(name, Log(name)).add_output(text.encode())
            elif self._notes[name] < _NOTES_SHOWN:
                self._notes[name] += 1
                print(f"[{name}]", text.partition("\n")[0], file=sys.stderr)


class FolderLogs:
    """Keeps a file for each bot. It is begun again when the bot changes.

    Args:
        folder: Where the files lie.
        fingerprints: Each bot's, by name.
    """

    def __init__(self, folder: Path, fingerprints: Mapping[str, str]) -> None:
        self._paths: dict[str, Path] = {}
        self._tables: dict[str, Sequence[str]] = {}  # The table under whose heading each log last wrote.
        folder.mkdir(exist_ok=True)
        alike = Counter(name.casefold() for name in fingerprints)  # Some file systems ignore case.
        for name, fingerprint in fingerprints.items():
            path = self._paths[name] = folder / f"{_file_name(name, alike[name.casefold()] > 1)}.log"
            title = f"The log of {name}, version {fingerprint[:12]}\n".encode()
            if not path.exists() or not path.read_bytes().startswith(title):
                path.write_bytes(title)

    def add(self, name: str, entries: Sequence[Entry], table: Sequence[str]) -> None:
        path = self._paths[name]
        try:
            with path.open("ab") as file:
                for text, is_note in entries:
                    if (room := (MAX_SIZE if is_note else MAX_OUTPUT) - file.tell()) <= 0:
                        continue
                    text = f"\n{text}\n\n" if is_note else text
                    if self._tables.get(name) != table:
                        self._tables[name] = table
                        text = f"\n=== {' v '.join(table) or 'Before the games'} ===\n{text}"
                    file.write((text if len(text) <= room else text[:room] + CUT).encode())
        except OSError as error:
            raise LudogymError(f"cannot write {shown_path(path)}: {error.strerror}") from None


def _file_name(name: str, is_ambiguous: bool) -> str:
    """The name itself if it is safe as a file's; else its safe part, with a hash that keeps it apart from others."""
    safe = re.sub(r"^\.|[^\w .#+-]", "_", name)[:_LONGEST_NAME]
    return name if safe == name and not is_ambiguous else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
