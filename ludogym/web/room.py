"""All that one server holds: the games on offer, the open tables and the files of finished and unfinished games."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ludogym._play.record_file import save_record as save_record
from ludogym._play.sitting import Player, Sitting, is_person, now, score_in_words
from ludogym.arena._records.records import GameRecord
from ludogym.envs.authoring.words import count_of, listing
from ludogym.envs.errors import MAX_SEED, LudogymError, one_of
from ludogym.envs.game import Game
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.setup import Setup
from ludogym.web._finished import FinishedGames
from ludogym.web._names import seat_labels, seat_title, with_names
from ludogym.web._unfinished import Shelf, Unfinished
from ludogym.web.offers import Offer
from ludogym.web.table import StaleError, Table

MAX_TABLES = 32
MOST_NOTES = 5


class NoTableError(LudogymError):
    """No open table has that id."""


class FullError(LudogymError):
    """Every table holds a game that people have not finished."""


class Room:
    """Each table has a lock of its own, so that a slow bot at one holds up no other."""

    def __init__(self, offers: Sequence[Offer], record_file: Path, seed: int | None = None) -> None:
        """With a seed, the first table is dealt with it, the second with the next number, and so on."""
        self.offers = {offer.setup.game: offer for offer in offers}
        self.record_file, self._seed = record_file, seed
        self.port = 0  # Stored with each game, so that its page finds the next server at the same address.
        self.tables: dict[str, Table] = {}
        self._finished, self._shelf = FinishedGames(record_file), Shelf(record_file)
        self._kept: dict[str, Unfinished] = {}  # What the shelf was last given for each open table.
        self._successors: dict[str, str] = {}
        self._lock = threading.Lock()  # Never held while a bot thinks.
        self._table_locks: WeakValueDictionary[str, Any] = WeakValueDictionary()

    def games(self) -> list[dict[str, Any]]:
        return [offer.page for offer in self.offers.values()]

    def last_port(self) -> int:
        """Where the latest game in progress was served; 0 if there is none."""
        games = self._in_progress()[0].values()
        return max(games, key=lambda game: game.time).port if games else 0

    def history(self) -> dict[str, Any]:
        (finished, reading), (games, notes), tables = self._finished.listing(), self._in_progress(), []
        for key, game in sorted(games.items(), key=lambda item: item[1].time, reverse=True):
            try:
                summary = _summary(game.setup, game.bots, game.replay())
                tables.append({"id": key, "time": game.time.isoformat(), **summary})
            except LudogymError as error:
                notes.append(f"{self._shelf.path(key)}: {error}")
        notes += finished.notes
        return {
            "tables": tables,
            "records": [{"number": number, **_record_summary(record)} for number, record in finished.latest],
            "ranking": finished.rankings,
            "note": f"{count_of(len(notes), 'saved game')} cannot be read. The others are safe." if notes else "",
            "causes": notes[:MOST_NOTES],
            "reading": reading,
        }

    def open(self, request: dict[str, Any]) -> str:
        """Deal a game, or lay out a saved one. Returns the table's id."""
        if "record" in request:
            return self._add(self._replay(request["record"]))
        offer = self.offers[one_of("game", request.get("game"), self.offers)]
        return self._deal(*offer.seat(request.get("places"), request.get("options", {}), request.get("first")))

    def again(self, key: str) -> str:
        """A new game with a finished one's players and options. Asked twice, it deals once."""
        with self.using(key) as table:
            if not table.sitting.game.is_over:
                raise StaleError("this game is not over yet")
            successor = self.tables.get(self._successors.get(key, ""))
            if successor is None or successor.sitting.game.is_over:
                setup, names = table.sitting.setup, [player.name for player in table.sitting.players]
                self._successors[key] = self._deal(setup, self._offer(setup).seat_again(setup, names), table.labels)
            return self._successors[key]

    @contextmanager
    def using(self, key: str) -> Iterator[Table]:
        """The table, for one request at a time, so that a doubled move finds the first one made."""
        with self._table_lock(key):
            table = self.table(key)
            try:
                yield table
            finally:
                self._keep(key, table)

    def table(self, key: str) -> Table:
        """It is taken from its file after a restart, and after another server has played on."""
        with self._table_lock(key):
            if key in self.tables and not self._shelf.changed(key):
                return self.tables[key]
            self._forget(key)
            if (game := self._shelf.take(key)) is None:
                raise NoTableError("that game is no longer open")
            setup, offer = with_names(game.setup, game.bots), self._offer(game.setup)
            players = offer.seat_again(setup, game.bots)
            sitting = Sitting(setup, players, game.seed, actions=game.actions, adviser=offer.adviser)
            self._kept[key] = game
            self.tables[key] = table = Table(sitting, seat_labels(setup, game.bots), self._save)
            return table

    def close(self, key: str) -> None:
        with self._table_lock(key):
            if key not in self.tables and key not in self._shelf.stored()[0]:
                raise NoTableError("that game is no longer open")
            try:
                self._shelf.remove(key)
            except OSError as error:
                raise LudogymError(f"that game could not be deleted: {error.strerror}") from None
            self._forget(key)

    def _table_lock(self, key: str) -> Any:
        with self._lock:
            return self._table_locks.setdefault(key, threading.RLock())

    def _offer(self, setup: Setup) -> Offer:
        if setup.game not in self.offers:
            raise LudogymError(f"to play this game, start the table with: ludogym play {setup.game}")
        return self.offers[setup.game]

    def _in_progress(self) -> tuple[dict[str, Unfinished], list[str]]:
        """The unfinished games that are on offer here, and a note on each file that cannot be read."""
        stored, notes = self._shelf.stored()
        games = stored | {key: game for key, game in self._kept.copy().items() if not self._shelf.changed(key)}
        return {key: game for key, game in games.items() if game.setup.game in self.offers}, notes

    def _deal(self, setup: Setup, players: Sequence[Player], labels: Sequence[str]) -> str:
        self._spare_table()  # Before a seed is used up.
        with self._lock:
            seed, self._seed = self._seed, None if self._seed is None else (self._seed + 1) % (MAX_SEED + 1)
        return self._add(Table(Sitting(setup, players, seed, adviser=self._offer(setup).adviser), labels, self._save))

    def _replay(self, number: Any) -> Table:
        record = self._finished.record(number)
        record.replay()
        setup, offer = with_names(record.setup, record.bots), self.offers.get(record.game)
        players, adviser = [Player(name) for name in record.bots], offer.adviser if offer else None
        sitting = Sitting(setup, players, record.seed, actions=record.actions, adviser=adviser)
        table = Table(sitting, seat_labels(setup, record.bots), save=None)
        table.review(table.token)
        return table

    def _add(self, table: Table) -> str:
        if spare := self._spare_table():
            with suppress(NoTableError):  # Another request has just replaced it.
                self.close(spare)
        key = secrets.token_urlsafe(12)
        with self._table_lock(key):
            self.tables[key] = table
            self._keep(key, table)
        return key

    def _spare_table(self) -> str | None:
        """The table that a new one replaces. A game that people are playing is never dropped."""
        games = self._in_progress()[0]
        if len(keys := [*games.keys() - self.tables.keys(), *self.tables]) < MAX_TABLES:
            return None
        for key in keys:
            if key not in games or not any(map(is_person, games[key].bots)):
                return key
        raise FullError(f"{MAX_TABLES} games are in progress. Finish or delete one before you start another")

    def _save(self, record: GameRecord) -> None:
        save_record(self.record_file, record)

    def _keep(self, key: str, table: Table) -> None:
        """Store the game if it has moved. A finished one stays stored until it is among the records."""
        sitting, kept = table.sitting, self._kept.get(key)
        if sitting.game.is_over and not table.note:
            if self._kept.pop(key, None):
                with suppress(OSError):
                    self._shelf.remove(key)
        elif kept is None or (len(kept.actions), kept.port) != (len(sitting.actions), self.port) or table.warning:
            names, actions = [player.name for player in sitting.players], list(sitting.actions)
            self._kept[key] = game = Unfinished(sitting.setup, names, sitting.game.seed, actions, now(), self.port)
            try:
                self._shelf.put(key, game)
                table.warning = ""
            except OSError as error:
                table.warning = f"This game will be lost if Ludogym is stopped. It cannot be saved: {error.strerror}."

    def _forget(self, key: str) -> None:
        self._kept.pop(key, None)
        self._successors.pop(key, None)
        if table := self.tables.pop(key, None):
            table.close()


def _summary(setup: Setup, names: Sequence[str], game: Game | None) -> dict[str, str]:
    setup, manual = with_names(setup, names), guide_for(setup.spec)
    titles = [seat_title(setup, seat, label) for seat, label in enumerate(seat_labels(setup, names))]
    return {
        "title": manual.title,
        "players": ", ".join(names),
        "who": f"{titles[0]} against {listing(titles[1:]) or 'the dummies'}",
        "score": score_in_words(Game(setup, game.states)) if game else "",
        "progress": manual.progress(game.state) if game and not game.is_over else "",
    }


def _record_summary(record: GameRecord) -> dict[str, str | None]:
    game = None
    with suppress(LudogymError):  # Watching it says why it does not replay.
        game = record.replay()
    sides = with_names(record.setup, record.bots).sides
    return {
        **_summary(record.setup, record.bots, game),
        "date": record.date.isoformat(),
        "time": record.time.isoformat() if record.time else None,
        "winners": listing([name for name, share in zip(sides, record.shares, strict=True) if share]),
    }
