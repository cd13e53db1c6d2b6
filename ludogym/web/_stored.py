"""Open tables as small JSON files, one a table, so that they outlive the server."""

from __future__ import annotations

import datetime
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ludogym._play.sitting import decoy_seats
from ludogym._play.timeline import Timeline
from ludogym.arena._records.records import MAX_LINE, MAX_NAME
from ludogym.envs._io.documents import parse_document
from ludogym.envs._io.writing import write_atomically
from ludogym.envs.errors import MAX_SEED, LudogymError, one_of, shown, whole_number
from ludogym.envs.game import Game, Position
from ludogym.envs.setup import Setup, load_setup

FORMAT = "ludogym-table"
VERSION = 1
_KEY = re.compile(r"[\w-]{1,40}", re.ASCII)


@dataclass(frozen=True)
class StoredTable:
    """All that it takes to open a table again. Two that differ only in `time` are equal.

    Attributes:
        setup: The game, options and deck.
        bots: Who sits in each seat, as a record names them. Reading a name loads nothing.
        seed: The deal's seed.
        actions: The moves made so far.
        time: When the table last changed.
        port: Where the page that shows the table will look for the server; 0 if unknown.
        decoys: Whether a shared screen stops at decoys.
        decoys_left: How many of them come before the next real decision.
        face_up: Whether the finished game is being watched with every card face up.
        successor: The id of the table that Play again dealt from this one, or "".
    """

    setup: Setup = field(compare=False)
    bots: Sequence[str]
    seed: int
    actions: Sequence[int]
    time: datetime.datetime = field(compare=False)
    port: int
    decoys: bool = False
    decoys_left: int = 0
    face_up: bool = False
    successor: str = ""

    def to_json(self) -> str:
        document = {"format": FORMAT, "version": VERSION, "game": self.setup.game, "options": self.setup.options}
        document |= {name: value for name, value in vars(self).items() if name != "setup"}
        return json.dumps(document | {"time": self.time.isoformat()}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: bytes) -> StoredTable:
        document = parse_document(text, FORMAT, VERSION, MAX_LINE)
        setup = load_setup(document.get("game"), document.get("options"))
        bots = document.get("bots")
        named = isinstance(bots, list) and all(isinstance(name, str) and len(name) <= MAX_NAME for name in bots)
        if not named or not isinstance(bots, list) or len(bots) != setup.num_players:
            raise LudogymError(f"bots must list one name a seat, not {shown(bots)}")
        actions = document.get("actions")
        if not isinstance(actions, list):
            raise LudogymError(f"actions must be a list, not {shown(actions)}")
        try:
            time = datetime.datetime.fromisoformat(document["time"]).astimezone(datetime.UTC)
        except (KeyError, TypeError, ValueError, OverflowError, OSError):
            raise LudogymError(f"time must be in ISO 8601, not {shown(document.get('time'))}") from None
        successor = document.get("successor", "")
        if not isinstance(successor, str):
            raise LudogymError(f"successor must be a table's id, not {shown(successor)}")
        return cls(
            setup,
            bots,
            whole_number("seed", document.get("seed"), 0, MAX_SEED),
            [whole_number("each action", action, 0, setup.num_actions - 1) for action in actions],
            time,
            whole_number("port", document.get("port"), 0, 65535),
            one_of("decoys", document.get("decoys", False), (False, True)),
            whole_number("decoys_left", document.get("decoys_left", 0), 0, MAX_LINE),
            one_of("face_up", document.get("face_up", False), (False, True)),
            successor,
        )

    def replay(self) -> Game:
        """The game after all its moves. Raises if one is illegal."""
        game = Game.deal(self.setup, self.seed)
        for action in self.actions:
            game.step(action)
        return game

    def public_position(self) -> Position:
        """The table as its onlookers last saw it, which is behind `replay` while a decoy waits."""
        if not self.decoys_left:
            return self.replay()
        seats = decoy_seats(self.bots)
        timeline = Timeline(self.setup, self.seed, self.actions, decoy_seats=seats, decoys_left=self.decoys_left)
        return timeline.public_position


class TableFolder:
    """A folder of stored tables, by their ids.

    Another server may use the same folder. Whichever server is asked about a table takes it over, and `changed` tells
    the other one so. A table that cannot be written is still listed for as long as this server runs.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._texts: dict[str, bytes] = {}  # Each file's content when this server last read or wrote it.
        self._written: dict[str, StoredTable] = {}  # What those contents mean.
        self._unwritten: dict[str, StoredTable] = {}

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.json"

    def stored(self) -> tuple[dict[str, StoredTable], list[str]]:
        """The tables, oldest first, and a note on each file that cannot be read. Such a file is left alone."""
        tables = {}
        notes = []
        for path in sorted(self.folder.glob("*.json")) if os.path.isdir(self.folder) else ():
            try:
                if (text := self._read(path.stem)) is not None:
                    tables[path.stem] = StoredTable.from_json(text)
            except LudogymError as error:
                notes.append(f"{path}: {error}")
        tables |= {key: table for key, table in self._unwritten.copy().items() if not self.changed(key)}
        return dict(sorted(tables.items(), key=lambda item: item[1].time)), notes

    def changed(self, key: str) -> bool:
        """Whether somebody else has written or removed the table's file."""
        return self._read(key) != self._texts.get(key)

    def take(self, key: str) -> StoredTable | None:
        """Read a table's file, if there is one, and forget what was known of it before."""
        self._forget(key)
        if (text := self._read(key)) is None:
            return None
        self._written[key] = StoredTable.from_json(text)
        self._texts[key] = text
        return self._written[key]

    def put(self, key: str, table: StoredTable) -> None:
        """Write a table's file, unless it is up to date. Raises `OSError` if that fails."""
        if self._written.get(key) == table:
            return
        self._unwritten[key] = table
        text = table.to_json().encode()
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path(key), text)
        self._texts[key] = text
        self._written[key] = self._unwritten.pop(key)

    def remove(self, key: str) -> None:
        """Delete a table's file, if there is one. Raises `OSError` if that fails."""
        self._unwritten.pop(key, None)
        with suppress(FileNotFoundError, NotADirectoryError):
            self.path(key).unlink()
        self._forget(key)

    def _forget(self, key: str) -> None:
        for known in (self._texts, self._written, self._unwritten):
            known.pop(key, None)

    def _read(self, key: str) -> bytes | None:
        with suppress(OSError):
            if _KEY.fullmatch(key) and self.path(key).is_file():
                with self.path(key).open("rb") as file:
                    return file.read(MAX_LINE + 1)
        return None
