"""Games in progress, one small file each, so that they outlive the server."""

from __future__ import annotations

import datetime
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ludogym.arena._records.records import MAX_LINE, MAX_NAME
from ludogym.envs._io.documents import parse_document
from ludogym.envs._io.writing import write_atomically
from ludogym.envs.errors import MAX_SEED, LudogymError, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup, load_setup

FORMAT = "ludogym-table"
VERSION = 1
_KEY = re.compile(r"[\w-]{1,40}", re.ASCII)


@dataclass(frozen=True)
class Unfinished:
    setup: Setup
    bots: Sequence[str]  # Who sits in each seat, as a record names them. Reading a name loads nothing.
    seed: int
    actions: Sequence[int]
    time: datetime.datetime  # Of the last move.
    port: int  # Where the page that shows it will look for the server; 0 if unknown.

    def to_json(self) -> str:
        game = {"game": self.setup.game, "options": self.setup.options, "seed": self.seed, "actions": self.actions}
        seated = {"bots": self.bots, "time": self.time.isoformat(), "port": self.port}
        return json.dumps({"format": FORMAT, "version": VERSION, **game, **seated}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: bytes) -> Unfinished:
        document = parse_document(text, FORMAT, VERSION, MAX_LINE)
        setup = load_setup(document.get("game"), document.get("options"))
        bots, actions = document.get("bots"), document.get("actions")
        named = isinstance(bots, list) and all(isinstance(name, str) and len(name) <= MAX_NAME for name in bots)
        if not named or not isinstance(bots, list) or len(bots) != setup.num_players:
            raise LudogymError(f"bots must list one name a seat, not {shown(bots)}")
        if not isinstance(actions, list):
            raise LudogymError(f"actions must be a list, not {shown(actions)}")
        try:
            time = datetime.datetime.fromisoformat(document["time"]).astimezone(datetime.UTC)
        except (KeyError, TypeError, ValueError, OverflowError, OSError):
            raise LudogymError(f"time must be in ISO 8601, not {shown(document.get('time'))}") from None
        return cls(
            setup,
            bots,
            whole_number("seed", document.get("seed"), 0, MAX_SEED),
            [whole_number("each action", action, 0, setup.num_actions - 1) for action in actions],
            time,
            whole_number("port", document.get("port"), 0, 65535),
        )

    def replay(self) -> Game:
        """The game as it stands. Raises if a move is illegal."""
        game = Game.deal(self.setup, self.seed)
        for action in self.actions:
            game.step(action)
        return game


class Shelf:
    """The folder of those files. Another server may use it too: whichever is asked to move takes the game over."""

    def __init__(self, record_file: Path) -> None:
        self.folder = record_file.with_name(f"{record_file.name}.tables")
        self._known: dict[str, bytes | None] = {}  # Each file as this server last took or left it.

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.json"

    def stored(self) -> tuple[dict[str, Unfinished], list[str]]:
        """The games by their tables' ids, and a note on each file that cannot be read. Such a file is left alone."""
        games, notes = {}, []
        for path in sorted(self.folder.glob("*.json")) if os.path.isdir(self.folder) else ():
            try:
                if (text := self._read(path.stem)) is not None:
                    games[path.stem] = Unfinished.from_json(text)
            except LudogymError as error:
                notes.append(f"{path}: {error}")
        return games, notes

    def changed(self, key: str) -> bool:
        return self._read(key) != self._known.get(key)

    def take(self, key: str) -> Unfinished | None:
        text = self._read(key)
        if text is None:
            self._known.pop(key, None)
            return None
        self._known[key] = text
        return Unfinished.from_json(text)

    def put(self, key: str, game: Unfinished) -> None:
        text = game.to_json().encode()
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path(key), text)
        self._known[key] = text

    def remove(self, key: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self.path(key).unlink()
        self._known.pop(key, None)

    def _read(self, key: str) -> bytes | None:
        with suppress(OSError):
            if _KEY.fullmatch(key) and self.path(key).is_file():
                with self.path(key).open("rb") as file:
                    return file.read(MAX_LINE + 1)
        return None
