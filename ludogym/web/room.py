"""All that one server holds: the games on offer, the open tables and the file of finished games."""

from __future__ import annotations

import os
import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ludogym._sitting import Player, Sitting
from ludogym.arena.ranking import ranking
from ludogym.arena.records import GameRecord, append_record, read_records
from ludogym.envs.authoring.words import count_of, listing
from ludogym.envs.errors import MAX_SEED, LudogymError, one_of, whole_number
from ludogym.envs.pictures.guide import guide_for
from ludogym.web.offers import NAMES, Offer
from ludogym.web.table import Table

MAX_TABLES = 32
LISTED_RECORDS = 20


class NoTableError(LudogymError):
    """No open table has that id."""


class FullError(LudogymError):
    """Every table holds a game that people have not finished."""


def save_record(path: Path, record: GameRecord) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    append_record(path, record)


class Room:
    def __init__(self, offers: Sequence[Offer], record_file: Path, seed: int | None = None) -> None:
        """With a seed, the first table is dealt with it, the second with the next number, and so on."""
        self.offers = {offer.setup.game: offer for offer in offers}
        self.record_file, self._seed = record_file, seed
        self.tables: dict[str, Table] = {}
        self._stamp: tuple[int, int] | None = None
        self._records: list[GameRecord] = []
        self._ranking: list[dict[str, Any]] = []

    def games(self) -> list[dict[str, Any]]:
        return [offer.page for offer in self.offers.values()]

    def history(self) -> dict[str, Any]:
        note = ""
        try:
            self._read_file()
        except LudogymError as error:
            note = f"The saved games cannot be read: {error}"
        latest = list(enumerate(self._records))[: -LISTED_RECORDS - 1 : -1]
        return {
            "tables": [
                {"id": key, "title": table.sitting.guide.title, "players": ", ".join(table.labels)}
                for key, table in self.tables.items()
                if not table.sitting.game.is_over
            ],
            "records": [{"number": number, **_summary(record)} for number, record in latest],
            "ranking": self._ranking,
            "note": note,
        }

    def open(self, request: dict[str, Any]) -> str:
        """Deal a game, or lay out a saved one. Returns the table's id."""
        spare = self._spare_table()
        table = self._replay(request["record"]) if "record" in request else self._deal(request)
        if spare:
            del self.tables[spare]
        key = secrets.token_urlsafe(12)
        self.tables[key] = table
        return key

    def table(self, key: str) -> Table:
        if key not in self.tables:
            raise NoTableError("that table is closed")
        return self.tables[key]

    def close(self, key: str) -> None:
        self.table(key)
        del self.tables[key]

    def _spare_table(self) -> str | None:
        """The table that a new one replaces. A game that people are playing is never dropped."""
        if len(self.tables) < MAX_TABLES:
            return None
        for key, table in self.tables.items():
            if table.sitting.game.is_over or not table.sitting.people:
                return key
        raise FullError(f"all {MAX_TABLES} tables are in use; finish or close one of the games in progress")

    def _deal(self, request: dict[str, Any]) -> Table:
        offer = self.offers[one_of("game", request.get("game"), self.offers)]
        setup, players, labels = offer.seat(request.get("places"), request.get("options", {}), request.get("first"))
        table = Table(Sitting(setup, players, self._seed), labels, lambda game: save_record(self.record_file, game))
        if self._seed is not None:
            self._seed = (self._seed + 1) % (MAX_SEED + 1)
        return table

    def _replay(self, number: Any) -> Table:
        self._read_file()
        if not (records := self._records):
            raise LudogymError("no game has been saved yet")
        record = records[whole_number("record", number, 0, len(records) - 1)]
        record.replay()
        setup = replace(record.setup, sides=_sides(record))
        sitting = Sitting(setup, [Player(name) for name in record.bots], record.seed)
        for action in record.actions:
            sitting.play(action)
        table = Table(sitting, record.bots, save=None)
        table.review(table.token)
        return table

    def _read_file(self) -> None:
        """Only when it has changed. Matches and other servers may add to it too."""
        status = self.record_file.stat() if os.path.isfile(self.record_file) else None
        stamp = (status.st_size, status.st_mtime_ns) if status else None
        if stamp == self._stamp:
            return
        self._stamp, self._records, self._ranking = None, [], []
        if stamp:
            self._records = read_records(self.record_file, on_cut=lambda _: None)
            ranked = sorted({record.game for record in self._records if guide_for(record.setup.spec).characters})
            self._ranking = [_ranking(self.record_file, game) for game in ranked]
            self._stamp = stamp


def _sides(record: GameRecord) -> Sequence[str]:
    """The characters, or else the names that the table showed, as far as the record tells."""
    setup = record.setup
    typed = [name.removesuffix(" (person)") if name.endswith(" (person)") else "" for name in record.bots]
    return guide_for(setup.spec).characters or [name or NAMES[seat] for seat, name in enumerate(typed)]


def _summary(record: GameRecord) -> dict[str, str]:
    winners = [name for name, share in zip(_sides(record), record.shares, strict=True) if share]
    return {
        "title": guide_for(record.setup.spec).title,
        "date": record.date.isoformat(),
        "players": ", ".join(record.bots),
        "winners": listing(winners),
    }


def _ranking(path: Path, game: str) -> dict[str, Any]:
    year = ranking(path, game, on_cut=lambda _: None).years[-1]
    return {
        "title": f"Character ranking {year.year}, after {count_of(year.games, 'game')}",
        "columns": ["Character", "Wins", "Share"],
        "rows": [
            [f"{one.place}. {one.name}", f"{round(one.wins, 2):g}", f"{one.win_share:.0%}"] for one in year.standings
        ],
    }
