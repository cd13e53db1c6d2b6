"""Where the checking process is: the rule that it is calling, and the seed and moves that lead there.

The trail is a memory-mapped file, so the parent can still read it when a rule has crashed that process or hung it.
"""

import mmap
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

MOST_DECISIONS = 20_000  # A random game that is longer than this counts as endless.
_HEADER = struct.Struct("<16sqqqqq")
_NOT_RESAMPLED = -1


@dataclass
class Line:
    """A line of play: a deal, and the moves made since. At one point the hidden cards may have been dealt anew."""

    seed: int
    moves: bytearray = field(default_factory=bytearray)
    resampled_after: int = _NOT_RESAMPLED  # The number of moves that came before `resample`.
    resample_seed: int = 0

    def copy(self) -> Self:
        return replace(self, moves=self.moves.copy())

    @property
    def is_resampled(self) -> bool:
        return self.resampled_after != _NOT_RESAMPLED


class Place(NamedTuple):
    rule: str
    table: int  # An index into the list of the options that are checked.
    line: Line


class Trail:
    """The checking process's side of the file."""

    def __init__(self, path: Path) -> None:
        with path.open("w+b") as file:
            file.truncate(_HEADER.size + 2 * MOST_DECISIONS)
            self._memory = mmap.mmap(file.fileno(), 0)

    def mark(self, rule: str, table: int, line: Line) -> None:
        numbers = table, line.seed, line.resampled_after, line.resample_seed, len(line.moves)
        _HEADER.pack_into(self._memory, 0, rule.encode(), *numbers)
        self._memory[_HEADER.size : _HEADER.size + len(line.moves)] = line.moves


def last_place(path: Path) -> Place:
    """Read the last mark of a process that has ended."""
    content = path.read_bytes()
    rule, table, seed, resampled_after, resample_seed, count = _HEADER.unpack_from(content)
    moves = bytearray(content[_HEADER.size :][:count])
    return Place(rule.rstrip(b"\0").decode(), table, Line(seed, moves, resampled_after, resample_seed))
