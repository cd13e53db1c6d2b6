"""The state of one server: the games that it offers, its open tables, and the files in which they are kept.

Games in progress are stored in the folder `RECORD_FILE.tables`. When one ends it is added to the records, and its file
moves to the sub-folder `finished`, so that a page that still shows it finds it after a restart.
"""

from __future__ import annotations

import datetime
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn
from weakref import WeakValueDictionary

from ludogym._play.record_file import save_record as save_record
from ludogym._play.sitting import Player, Sitting, is_person
from ludogym.arena._records.records import GameRecord
from ludogym.envs.errors import MAX_SEED, LudogymError, one_of
from ludogym.envs.setup import Setup
from ludogym.web._finished import FinishedGames
from ludogym.web._listing import list_games
from ludogym.web._names import seat_labels, with_names
from ludogym.web._stored import StoredTable, TableFolder
from ludogym.web.offers import Offer
from ludogym.web.table import BrowserTable, StaleError

MAX_TABLES = 32  # Of games in progress. As many finished tables stay open besides.


class NoTableError(LudogymError):
    """No open table has that id."""


class FullError(LudogymError):
    """Every table holds a game that people have not finished."""


class _AbsentBot:
    """Takes a bot's seat in a finished game, so that looking at that game loads no bot."""

    def act(self, observations: Any, masks: Any, seeds: Any) -> NoReturn:
        raise LudogymError("this table was stored as finished, but its game is not over")


class Room:
    """The tables of one server. Each has a lock of its own, so that a slow bot at one holds up no other.

    Args:
        offers: The games that can be dealt.
        record_file: Where finished games are recorded.
        seed: The first table is dealt with it, the second with the next number, and so on. None deals at random.
    """

    def __init__(self, offers: Sequence[Offer], record_file: Path, seed: int | None = None) -> None:
        self.offers = {offer.setup.game: offer for offer in offers}
        self.record_file = record_file
        self.port = 0  # Stored with each table, so that its page finds the next server at the same address.
        self.tables: dict[str, BrowserTable] = {}
        self._seed = seed
        self._records = FinishedGames(record_file)
        self._unfinished = TableFolder(record_file.with_name(f"{record_file.name}.tables"))
        self._finished = TableFolder(self._unfinished.folder / "finished")
        self._lock = threading.Lock()  # Never held while a bot thinks.
        self._table_locks: WeakValueDictionary[str, Any] = WeakValueDictionary()

    def games(self) -> list[dict[str, Any]]:
        """What the start page offers for each game."""
        return [offer.page for offer in self.offers.values()]

    def last_port(self) -> int:
        """The port on which the latest stored table was served; 0 if there is none."""
        tables = [*self._in_progress()[0].values(), *self._finished.stored()[0].values()]
        return max(tables, key=lambda table: table.time).port if tables else 0

    def history(self) -> dict[str, Any]:
        """The start page's lists of games in progress and finished games, and its ranking."""
        return list_games(*self._in_progress(), self._unfinished, self._records)

    def open(self, request: dict[str, Any]) -> str:
        """Deal the game that the start page asks for, or lay out a recorded one. Returns the new table's id."""
        if "record" in request:
            key = self._add(self._lay_out(self._records.record(request["record"])))
        else:
            offer = self.offers[one_of("game", request.get("game"), self.offers)]
            quick = one_of("quick", request.get("quick", offer.quick_handover), (False, True))
            seating = offer.seat(request.get("places"), request.get("options", {}), request.get("first"))
            key = self._deal(*seating, decoys=not quick)
        self._close_old_finished_tables()
        return key

    def again(self, key: str) -> str:
        """Deal a game with a finished one's players and options, unless one is `under_way`. Returns its table's id."""
        with self.using(key) as table:
            sitting = table.sitting
            if not sitting.is_over:
                raise StaleError("this game is not over yet")
            if not self.under_way(key):
                names = [player.name for player in sitting.players]
                players = self._offer(sitting.setup).seat_again(sitting.setup, names)
                table.successor = self._deal(sitting.setup, players, table.labels, decoys=sitting.decoys)
        self._close_old_finished_tables()
        return table.successor

    def under_way(self, key: str) -> bool:
        """Whether `again` has dealt a game from this table that is still in progress."""
        successor = self._in_progress()[0].get(self.table(key).successor)
        return successor is not None and bool(successor.decoys_left or not successor.replay().is_over)

    @contextmanager
    def using(self, key: str) -> Iterator[BrowserTable]:
        """Lend the table to one request at a time, so that a doubled move finds the first one made. Then store it."""
        with self._table_lock(key):
            table = self.table(key)
            try:
                yield table
            finally:
                self._store(key, table)

    def table(self, key: str) -> BrowserTable:
        """The table with that id. It is read from its file after a restart, and after another server has played on."""
        with self._table_lock(key):
            if key in self.tables and not self._unfinished.changed(key):
                return self.tables[key]
            self._forget(key)
            if stored := self._unfinished.take(key):
                self.tables[key] = self._reopen(stored, recorded=False)
            elif stored := self._finished.take(key):
                self.tables[key] = self._reopen(stored, recorded=True)
            else:
                raise NoTableError("that game is no longer open")
            return self.tables[key]

    def close(self, key: str) -> None:
        """Delete a table for good. A finished game stays among the records."""
        with self._table_lock(key):
            folders = (self._unfinished, self._finished)
            if key not in self.tables and not any(key in folder.stored()[0] for folder in folders):
                raise NoTableError("that game is no longer open")
            try:
                for folder in folders:
                    folder.remove(key)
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

    def _in_progress(self) -> tuple[dict[str, StoredTable], list[str]]:
        """The unfinished games that are on offer here, oldest first, and a note on each file that cannot be read."""
        tables, notes = self._unfinished.stored()
        return {key: table for key, table in tables.items() if table.setup.game in self.offers}, notes

    def _deal(self, setup: Setup, players: Sequence[Player], labels: Sequence[str], decoys: bool) -> str:
        replaced = self._table_to_replace()
        with self._lock:
            seed = self._seed
            self._seed = None if seed is None else (seed + 1) % (MAX_SEED + 1)
        sitting = Sitting(setup, players, seed, adviser=self._offer(setup).adviser, decoys=decoys)
        if replaced:
            with suppress(NoTableError):  # Another request has just replaced it.
                self.close(replaced)
        return self._add(BrowserTable(sitting, labels, self._record))

    def _lay_out(self, record: GameRecord) -> BrowserTable:
        """A table at which a recorded game is watched."""
        record.replay()  # Raises with the cause if the record is wrong.
        offer = self.offers.get(record.game)
        decoys = not (offer and offer.quick_handover)  # For Play again.
        stored = StoredTable(record.setup, record.bots, record.seed, record.actions, _now(), 0, decoys, face_up=True)
        return self._reopen(stored, recorded=True)

    def _reopen(self, stored: StoredTable, recorded: bool) -> BrowserTable:
        setup = with_names(stored.setup, stored.bots)
        if recorded:
            players = [Player(name, None if is_person(name) else _AbsentBot()) for name in stored.bots]
        else:
            players = self._offer(setup).seat_again(setup, stored.bots)
        offer = self.offers.get(setup.game)
        sitting = Sitting(
            setup,
            players,
            stored.seed,
            actions=stored.actions,
            adviser=offer.adviser if offer else None,
            decoys=stored.decoys,
            decoys_left=stored.decoys_left,
        )
        table = BrowserTable(sitting, seat_labels(setup, stored.bots), None if recorded else self._record)
        table.successor = stored.successor
        if stored.face_up and table.stage == "over":
            table.review(table.token)
        return table

    def _add(self, table: BrowserTable) -> str:
        key = secrets.token_urlsafe(12)
        with self._table_lock(key):
            self.tables[key] = table
            self._store(key, table)
        return key

    def _table_to_replace(self) -> str | None:
        """If there is no room for another game in progress, the oldest in which only bots play."""
        tables = self._in_progress()[0]
        if len(tables) < MAX_TABLES:
            return None
        for key, table in tables.items():
            if not any(map(is_person, table.bots)):
                return key
        raise FullError(f"{MAX_TABLES} games are in progress. Finish or delete one before you start another")

    def _close_old_finished_tables(self) -> None:
        """Call it while holding no table's lock, since it takes the locks of others."""
        for key in list(self._finished.stored()[0])[:-MAX_TABLES]:
            with suppress(LudogymError):
                self.close(key)

    def _record(self, record: GameRecord) -> None:
        save_record(self.record_file, record)

    def _store(self, key: str, table: BrowserTable) -> None:
        """Write the table's file if it has changed. A game counts as in progress until it is among the records."""
        sitting = table.sitting
        stored = StoredTable(
            sitting.setup,
            [player.name for player in sitting.players],
            sitting.game.seed,
            list(sitting.actions),
            _now(),
            self.port,
            sitting.decoys,
            sitting.timeline.decoys_left,
            face_up=table.viewer is None,
            successor=table.successor,
        )
        table.warning = ""
        if sitting.is_over and not table.note:
            with suppress(OSError):  # The records have the game, so nothing is lost.
                self._finished.put(key, stored)
            with suppress(OSError):
                self._unfinished.remove(key)
            return
        try:
            self._unfinished.put(key, stored)
        except OSError as error:
            table.warning = f"This game will be lost if Ludogym is stopped. It cannot be saved: {error.strerror}."

    def _forget(self, key: str) -> None:
        if table := self.tables.pop(key, None):
            table.close()


def _now() -> datetime.datetime:
    """To the microsecond, since this time decides which table is the oldest."""
    return datetime.datetime.now(datetime.UTC)
