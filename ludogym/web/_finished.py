"""The file of finished games, as far as the start page needs it. Each line is parsed once, away from any request."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

from ludogym._play.sitting import is_person
from ludogym.arena._records.records import GameRecord, numbered_records
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import LudogymError, whole_number
from ludogym.envs.pictures.guide import guide_for

LISTED_RECORDS = 20
SHORT = 1 << 18  # Bytes. A request waits for as many to be read, so that a game just finished is listed.
_MARK = 4096  # Bytes at the end of what was read, by which a file that has only grown is known.
_BREATH = 10  # Lines between two offers of the interpreter to the threads that answer requests.


@dataclass
class _Year:
    title: str
    games: int = 0
    wins: dict[str, Fraction] = field(default_factory=dict)  # Exact, so ties are ties.


@dataclass
class _Digest:
    lines: list[int] = field(default_factory=list)  # The line of each game.
    latest: deque[tuple[int, GameRecord]] = field(default_factory=lambda: deque(maxlen=LISTED_RECORDS))
    years: dict[tuple[str, int], _Year] = field(default_factory=dict)  # Of people's games, by game and year.
    notes: dict[int, str] = field(default_factory=dict)  # By line.

    def add(self, line: int, record: GameRecord) -> None:
        self.latest.append((len(self.lines), record))
        self.lines.append(line)
        if any(map(is_person, record.bots)) and (manual := guide_for(record.setup.spec)).characters:
            year = self.years.setdefault((record.game, record.date.year), _Year(manual.title))
            year.games += 1
            winners = sum(share > 0 for share in record.shares)
            for name, share in zip(manual.characters, record.shares, strict=True):
                year.wins[name] = year.wins.get(name, 0) + Fraction(share > 0, winners)


@dataclass(frozen=True)
class Listing:
    latest: list[tuple[int, GameRecord]]  # Each with its number from 0, the newest first.
    rankings: list[dict[str, Any]]
    notes: list[str]  # On the lines that are left out.


class FinishedGames:
    """Matches and other servers may add to the file too, and a person may edit or replace it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._reader: threading.Thread | None = None
        self._short = True
        self._stamp: tuple[int, int, int] | None = None
        self._mark = b""
        self._digest, self._listing = _Digest(), Listing([], [], [])

    def listing(self) -> tuple[Listing, bool]:
        """What has been read so far, and whether more is being read."""
        with self._lock:
            if not (self._reader and self._reader.is_alive()):
                self._start_reading()
            reader, short = self._reader, self._short
        if reader and short:
            reader.join()
        reading = bool(reader and reader.is_alive())
        return self._listing, reading

    def record(self, number: Any) -> GameRecord:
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
            old, mark = self._stamp, self._end(stamp[1]) if stamp else b""
            grown = old and stamp and old[0] == stamp[0] and old[1] < stamp[1] and self._end(old[1]) == self._mark
        except OSError as error:
            self._stamp, self._listing = None, Listing([], [], [f"{self.path}: {error.strerror}"])
            return
        if not grown:
            self._digest, self._listing = _Digest(), Listing([], [], [])
        self._stamp, self._mark = stamp, mark
        if stamp:
            self._short = stamp[1] - (old[1] if old and grown else 0) <= SHORT
            self._reader = threading.Thread(target=self._read, args=[self._digest], daemon=True)
            self._reader.start()

    def _end(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(max(0, size - _MARK))
            return file.read(min(size, _MARK))

    def _read(self, digest: _Digest) -> None:
        """From the last whole game on: a line that was cut off then may be whole by now."""
        after = digest.lines[-1] if digest.lines else 0
        digest.notes = {line: note for line, note in digest.notes.items() if line <= after}
        faults = []
        try:
            for line, found in numbered_records(self.path, after):
                if isinstance(found, str):
                    digest.notes[line] = found
                else:
                    digest.add(line, found)
                if line % _BREATH == 0:
                    time.sleep(0)
        except LudogymError as error:
            faults.append(str(error))
        newest = dict(sorted(digest.years.keys()))
        rankings = [_ranking(year, digest.years[game, year]) for game, year in newest.items()]
        self._listing = Listing(list(digest.latest)[::-1], rankings, [*faults, *digest.notes.values()])


def _ranking(number: int, year: _Year) -> dict[str, Any]:
    standings = sorted(year.wins.items(), key=lambda standing: -standing[1])
    return {
        "title": f"{year.title}: character ranking {number}, after {count_of(year.games, 'game')}",
        "columns": ["Character", "Wins", "Share"],
        "rows": [
            [
                f"{1 + sum(other > wins for _, other in standings)}. {name}",
                f"{round(float(wins), 2):g}",
                f"{float(wins / year.games):.0%}",
            ]
            for name, wins in standings
        ],
    }
