"""Finished games as JSON Lines: one game a line, with all that it takes to replay it."""

from __future__ import annotations

import codecs
import copy
import datetime
import io
import json
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, BinaryIO, TypeAlias

from ludogym.envs._io.documents import parse_document
from ludogym.envs.errors import MAX_SEED, IllegalActionError, LudogymError, shown, whole_number
from ludogym.envs.game import Game, Position
from ludogym.envs.setup import Setup, load_setup

FilePath: TypeAlias = str | os.PathLike[str]

FORMAT = "ludogym-record"
VERSION = 1
MAX_LINE = 1 << 24  # The longest game that any cap allows takes a few million.
MAX_NAME = 1000
_FIELDS = ("game", "date", "bots", "shares", "seed", "actions", "options")
_OPENING = f'{{"format":"{FORMAT}"'
_STUMP = re.compile(r"[\w.\\-]{0,6}")  # The start of a number, an escape, true, false or null.
_PADDING = " \t\r\n\0\x1a\ufeff"  # A crash can leave zeros, and joined files leave their marks in the middle.
_NOT_A_LINE = "not a record: each line must be one whole JSON object, with nothing around it"
_ROUNDING = 0.01  # Another program may have written a third as 0.33.


class CutRecordWarning(UserWarning):
    """A line stops in the middle of a game, as when a disk filled up. The whole games around it are read."""


def today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


@dataclass(frozen=True)
class GameRecord:
    game: str
    options: dict[str, Any]  # All of them, the deck included.
    seed: int
    actions: Sequence[int]
    bots: Sequence[str]  # Who sat in each seat.
    shares: Sequence[float]  # Each side's share of the win.
    date: datetime.date  # In UTC.
    version: int = VERSION

    @classmethod
    def from_game(cls, game: Game, actions: Iterable[int], bots: Iterable[str]) -> GameRecord:
        """The record of a finished game, given every action since the deal and a name for each seat."""
        if not game.is_over:
            raise LudogymError("only a finished game can be recorded")
        setup, moves = game.setup, [int(action) for action in actions]
        record = cls(setup.game, setup.options, game.seed, moves, list(bots), game.shares().tolist(), today())
        record = cls.from_json(record.to_json())  # What cannot be read back or replayed must not reach a file.
        record.replay()
        return record

    @classmethod
    def from_json(cls, text: str | bytes) -> GameRecord:
        """Checks each field. Whether the moves are legal shows when the game is replayed."""
        try:
            return cls._from_document(parse_document(text, FORMAT, VERSION, MAX_LINE))
        except LudogymError:
            if (plain := _without_points(text)) is None:
                raise
        return cls._from_document(parse_document(plain, FORMAT, VERSION, MAX_LINE))

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> GameRecord:
        if missing := [name for name in _FIELDS if name not in document]:
            raise LudogymError(f"the record lacks {shown(missing[0])}")
        setup = _setup(document["game"], document["options"])
        return cls(
            setup.game,
            {name: copy.copy(value) for name, value in setup.options.items()},  # The setup is shared.
            whole_number("seed", document["seed"], 0, MAX_SEED),
            _actions(document["actions"], setup),
            _bots(document["bots"], setup),
            _shares(document["shares"], setup),
            _date(document["date"]),
            document["version"],
        )

    def to_json(self) -> str:
        fields = {name: getattr(self, name) for name in _FIELDS} | {"date": self.date.isoformat()}
        return json.dumps({"format": FORMAT, "version": self.version, **fields}, separators=(",", ":"))

    @property
    def setup(self) -> Setup:
        return _setup(self.game, self.options)

    def replay(self) -> Game:
        """The game at its end. Raises unless the moves are legal and give the recorded result."""
        game = Game.deal(self.setup, self.seed)
        for _ in self._moves(game, game.step):
            pass
        return game

    def positions(self) -> list[Position]:
        """The table after each event, from the first card dealt to the end."""
        return list(self.iter_positions())

    def iter_positions(self) -> Iterator[Position]:
        game, dealing = Game.deal_traced(self.setup, self.seed)
        yield from dealing
        last = dealing[-1] if dealing else None
        for events in self._moves(game, game.step_traced):
            yield from events
            last = events[-1] if events else last
        if last is None or not last.is_over:  # The end itself need not be an event.
            yield game

    def _moves(self, game: Game, step: Callable[[int], Any]) -> Iterator[Any]:
        for number, action in enumerate(self.actions, 1):
            try:
                yield step(action)
            except IllegalActionError as error:
                raise LudogymError(f"the record does not replay: at move {number}, {error}") from None
        if not game.is_over:
            raise LudogymError("the record does not replay: its moves stop before the game ends")
        if abs(game.shares() - self.shares).max() > _ROUNDING:
            raise LudogymError(f"the record does not replay: its shares differ from the result, {game.outcome()}")


def _without_points(text: str | bytes) -> str | None:
    """The JSON with 3 for 3.0, as some tools write it, or None if it is no JSON. A seed too long to be exact stays."""

    def number(digits: str) -> int | float:
        value = float(digits)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    try:
        return json.dumps(json.loads(text, parse_float=number)) if len(text) <= MAX_LINE else None
    except (TypeError, ValueError, RecursionError):
        return None


def _setup(game: Any, options: Any) -> Setup:
    try:
        return _setup_from_text(json.dumps([game, options]))
    except RecursionError:
        raise LudogymError("the options are nested too deeply") from None


@lru_cache(maxsize=32)
def _setup_from_text(text: str) -> Setup:
    """Building a setup takes far longer than reading a line, and a file's lines mostly share one."""
    return load_setup(*json.loads(text))


def _actions(actions: Any, setup: Setup) -> list[int]:
    if not isinstance(actions, list):
        raise LudogymError(f"actions must be a list, not {shown(actions)}")
    for action in actions:
        if type(action) is not int or not 0 <= action < setup.num_actions:
            whole_number("each action", action, 0, setup.num_actions - 1)
    return actions


def _bots(bots: Any, setup: Setup) -> list[str]:
    fits = isinstance(bots, list) and len(bots) == setup.num_players
    if not fits or not all(isinstance(name, str) and len(name) <= MAX_NAME for name in bots):
        raise LudogymError(
            f"bots must list one name a seat, {setup.num_players} in all, of at most {MAX_NAME:,} characters each,"
            f" not {shown(bots)}"
        )
    return bots


def _shares(shares: Any, setup: Setup) -> list[float]:
    if isinstance(shares, list) and len(shares) == len(setup.sides):
        valid = all(type(share) in (int, float) and 0 <= share <= 1 for share in shares)
        if valid and (winners := sum(share > 0 for share in shares)):
            exact = [(share > 0) / winners for share in shares]
            if all(abs(share - even) <= _ROUNDING for share, even in zip(shares, exact, strict=True)):
                return exact
    raise LudogymError(f"shares must split 1 evenly among the winners of {len(setup.sides)} sides, not {shown(shares)}")


def _date(text: Any) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except (TypeError, ValueError):
        raise LudogymError(f"date must be a day written as 2025-12-31, not {shown(text)}") from None


def read_records(path: FilePath, on_cut: Callable[[str], object] | None = None) -> list[GameRecord]:
    """Every whole game in a file. `on_cut` is told of each line that is cut off; by default that is a warning."""
    return list(iter_records(path, on_cut))


def iter_records(path: FilePath, on_cut: Callable[[str], object] | None = None) -> Iterator[GameRecord]:
    """Like `read_records`, one game at a time, for a file of any size."""
    for number, line in _lines(path):
        place = f"{os.fspath(path)}, line {number}"
        try:
            record = GameRecord.from_json(line)
        except LudogymError as error:
            if not _is_cut(line):
                whole = line.startswith("{") and line.endswith("}")
                raise LudogymError(f"{place}: {error if whole else _NOT_A_LINE}") from None
            note = f"{place} is cut off after {len(line):,} characters, so that game is left out"
            on_cut(note) if on_cut else warnings.warn(note, CutRecordWarning, stacklevel=2)
        else:
            yield record


def append_record(path: FilePath, record: GameRecord) -> None:
    """Add a game to a file of records, or start one."""
    with open_for_records(path) as file:
        file.write(f"{record.to_json()}\n".encode())


def open_for_records(path: FilePath) -> BinaryIO:
    """The file, ready for more lines. One that holds anything but records is refused and left as it is."""
    _check_path(path)
    try:
        unfinished = os.path.isfile(path) and _check_appendable(path)
        file = open(path, "ab")  # noqa: SIM115
    except OSError as error:
        raise LudogymError(f"cannot write records to {os.fspath(path)}: {error.strerror}") from None
    if unfinished:
        file.write(b"\n")  # Or the cut line would spoil the next game too.
    return file


def holds_records(path: FilePath) -> bool:
    """Whether a file begins with a record, of any version, and so must not be written over."""
    try:
        return os.path.isfile(path) and f'"{FORMAT}"' in next(_lines(path), (0, ""))[1]
    except LudogymError:
        return False


def _check_appendable(path: FilePath) -> bool:
    """Whether the file's last line lacks its end."""
    try:
        next(iter_records(path, on_cut=lambda _: None), None)
    except LudogymError as error:
        raise LudogymError(f"games are only added to a file of records, so name another: {error}") from None
    with open(path, "rb") as file:
        if (encoding := _encoding(file.read(4))) != "utf-8-sig":
            raise LudogymError(f"cannot add games to {os.fspath(path)}: it is {encoding.upper()}; save it as UTF-8")
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        return file.read(1) not in (b"", b"\n")


def _check_path(path: Any) -> None:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise LudogymError(f"a file of records is named by its path, not {shown(path)}")


def _encoding(start: bytes) -> str:
    """PowerShell and Notepad save as UTF-16."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return {b"{\0": "utf-16-le", b"\0{": "utf-16-be"}.get(start[:2], "utf-8-sig")


def _lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    _check_path(path)
    try:
        with open(path, "rb") as file:
            # Bytes that do not decode can only be in a name, or else they fail as JSON.
            text = io.TextIOWrapper(file, _encoding(file.peek(4)), errors="replace")
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise LudogymError(f"{os.fspath(path)}, line {number} is longer than {MAX_LINE:,} characters")
                if line := line.strip(_PADDING):
                    yield number, line
    except OSError as error:
        raise LudogymError(f"cannot read {os.fspath(path)}: {error.strerror}") from None


def _is_cut(line: str) -> bool:
    """Whether the line begins as a record does, and is sound JSON until it stops."""
    line = line.removesuffix("\ufffd")  # Half a character.
    start = line[: 2 * len(_OPENING)].replace(" ", "")[: len(_OPENING)]
    if not start or not _OPENING.startswith(start):
        return False
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        at_the_end = error.msg != "Extra data" and _STUMP.fullmatch(line, error.pos) is not None
        return at_the_end or error.msg.startswith("Unterminated string")
    except (ValueError, RecursionError):
        pass
    return False
