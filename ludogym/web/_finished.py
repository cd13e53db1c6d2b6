"""What the start page shows of the file of finished games: the latest ones, and the ranking.

The file can be long, so a background thread reads it, and reads only the new lines when the file has grown.
"""

from __future__ import annotations

import os
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from ludogym.arena._records.ranking import YearTotals, has_person
from ludogym.arena._records.records import GameRecord, numbered_records
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import LudogymError, whole_number
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.setup import game_spec

LISTED_RECORDS = 20
SHORT = 1 << 18  # A request waits for up to this many new bytes to be read, so that a game just finished is listed.
_TAIL = 4096  # If this many bytes at the end of what was read are unchanged, the file has only grown.
_LINES_A_YIELD = 10  # After so many lines, the reader lets the threads that answer requests run.


@dataclass
class _Digest:
    """All that is remembered of the lines that have been read."""

    lines: list[int] = field(default_factory=list)  # The line of each game.
    latest: deque[tuple[int, GameRecord]] = field(default_factory=lambda: deque(maxlen=LISTED_RECORDS))
    totals: defaultdict[tuple[str, int], YearTotals] = field(default_factory=lambda: defaultdict(YearTotals))
    notes: dict[int, str] = field(default_factory=dict)  # By line.

    def add(self, line: int, record: GameRecord) -> None:
        """List a game, and rank it as `ludogym ranking --people` does. Raises if it counts but does not replay."""
        self.latest.append((len(self.lines), record))
        self.lines.append(line)
        if has_person(record) and guide_for(record.setup.spec).characters:
            self.totals[record.game, record.date.year].add(record)

    def rankings(self) -> list[dict[str, Any]]:
        """The latest year's ranking for each game that has characters."""
        latest_year = dict(sorted(key for key, totals in self.totals.items() if totals.games))
        return [_ranking(game, year, self.totals[game, year]) for game, year in latest_year.items()]


@dataclass(frozen=True)
class Listing:
    """A snapshot of the file, which requests can use while the reader goes on."""

    latest: list[tuple[int, GameRecord]]  # Each with its number from 0, the newest first.
    rankings: list[dict[str, Any]]
    notes: list[str]  # On the lines that are left out.


class FinishedGames:
    """A file of records. Matches and other servers may add to it too, and a person may edit or replace it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._reader: threading.Thread | None = None
        self._short = True
        self._stamp: tuple[int, int, int] | None = None
        self._tail = b""
        self._digest = _Digest()
        self._listing = Listing([], [], [])

    def listing(self) -> tuple[Listing, bool]:
        """What has been read so far, and whether more is being read."""
        with self._lock:
            if not (self._reader and self._reader.is_alive()):
                self._start_reading()
            reader = self._reader
            short = self._short
        if reader and short:
            reader.join()
        reading = bool(reader and reader.is_alive())
        return self._listing, reading

    def record(self, number: Any) -> GameRecord:
        """The game with that number, counted from 0."""
        listing, reading = self.listing()
        if not listing.latest:
            raise LudogymError("the finished games are still being read" if reading else "no game has been saved yet")
        number = whole_number("record", number, 0, listing.latest[0][0])
        if listed := dict(listing.latest).get(number):
            return listed
        lines = self._digest.lines[: number + 1]
        if len(lines) > number:
            games = (found for _, found in numbered_records(self.path, lines[-1] - 1) if not isinstance(found, str))
            for record in islice(games, lines.count(lines[-1]) - 1, None):  # Two games can be glued into one line.
                return record
        raise LudogymError("the file of finished games has changed; open the start page again")

    def _start_reading(self) -> None:
        try:
            status = self.path.stat() if os.path.isfile(self.path) else None
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns) if status else None
            if stamp == self._stamp:
                return
            old = self._stamp
            tail = self._end(stamp[1]) if stamp else b""
            grown = old and stamp and old[0] == stamp[0] and old[1] < stamp[1] and self._end(old[1]) == self._tail
        except OSError as error:
            self._stamp = None
            self._listing = Listing([], [], [f"{self.path}: {error.strerror}"])
            return
        if not grown:
            self._digest = _Digest()
            self._listing = Listing([], [], [])
        self._stamp = stamp
        self._tail = tail
        if stamp:
            self._short = stamp[1] - (old[1] if old and grown else 0) <= SHORT
            self._reader = threading.Thread(target=self._read, args=[self._digest], daemon=True)
            self._reader.start()

    def _end(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(max(0, size - _TAIL))
            return file.read(min(size, _TAIL))

    def _read(self, digest: _Digest) -> None:
        """Read all that follows the last whole game, since a line that was cut off then may be whole by now."""
        after = digest.lines[-1] if digest.lines else 0
        digest.notes = {line: note for line, note in digest.notes.items() if line <= after}
        faults = []
        try:
            for line, found in numbered_records(self.path, after):
                if isinstance(found, str):
                    digest.notes[line] = found
                else:
                    try:
                        digest.add(line, found)
                    except LudogymError as error:
                        digest.notes[line] = f"{self.path}, line {line}: {error}"
                if line % _LINES_A_YIELD == 0:
                    time.sleep(0)
        except LudogymError as error:
            faults.append(str(error))
        self._listing = Listing(list(digest.latest)[::-1], digest.rankings(), [*faults, *digest.notes.values()])


def _ranking(game: str, year: int, totals: YearTotals) -> dict[str, Any]:
    title = guide_for(game_spec(game)).title
    games = count_of(totals.games, "game")
    return {
        "title": f"{title}: character ranking {year}, after {games} with a person at the table",
        "columns": ["Character", "Wins", "Share"],
        "rows": [
            [f"{side.place}. {side.name}", f"{round(side.wins, 2):g}", f"{side.win_share:.0%}"]
            for side in totals.standings()
        ],
    }
