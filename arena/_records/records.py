"""Finished games as JSON Lines: one game a line, with all that it takes to replay it."""

from __future__ import annotations

import copy
import datetime
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ludogym.arena._records.lines import (
    FORMAT,
    MAX_LINE,
    FilePath,
    check_path,
    encoding_of,
    is_cut,
    read_lines,
)
from ludogym.arena._stats.conduct import FAULT_KINDS
from ludogym.envs._io.appending import add_lines
from ludogym.envs._io.documents import parse_document
from ludogym.envs.batch import Batch
from ludogym.envs.errors import MAX_SEED, IllegalActionError, LudogymError, check_function, one_of, shown, whole_number
from ludogym.envs.game import Game, Position
from ludogym.envs.setup import Setup, load_setup

VERSION = 1
FORFEIT_VERSION = 2  # Only a forfeited game needs it, so older releases go on reading all the others.
MAX_NAME = 1000
_FIELDS = ("game", "date", "bots", "shares", "seed", "actions", "options")
_NOT_A_LINE = "not a record: each line must be one whole JSON object, with nothing around it"
_NOT_FROM_ITS_DEAL = (
    "a record holds only a seed and the moves since its deal, so a game from a built position, a resampled one, or one"
    " that an environment was reset to cannot be recorded; save it with to_json()"
)
_ROUNDING = 0.01  # Another program may have written a third as 0.33.
_FIRST_LINES = 100  # A file of records shows one within so many lines.


class CutRecordWarning(UserWarning):
    """A line stops in the middle of a game, as when a disk filled up. The whole games around it are read."""


def today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


class Forfeit(NamedTuple):
    """How a game ended before its time: the seat to act failed to move, and all the other sides share the win.

    Attributes:
        seat: The seat that forfeited.
        kind: Its fault: "illegal", "error", "timeout" or "unreadable".
        reason: What happened, in words that follow the bot's name.
    """

    seat: int
    kind: str
    reason: str


@dataclass(frozen=True)
class GameRecord:
    """A finished game, as its seed and its moves.

    Attributes:
        game: The game's name.
        options: All of its options, the deck included.
        seed: The deal's seed.
        actions: Every decision, in order.
        bots: The name of whoever sat in each seat.
        shares: Each side's share of the win.
        date: The day of play, in UTC.
        version: The version of the format that it was read from.
        payoffs: Each seat's payoff, in a game with payoffs of its own; else None.
        time: When a game at the table ended; None for a match's games.
        forfeit: If the game was forfeited after the last of its actions, the `Forfeit`; else None.
    """

    game: str
    options: dict[str, Any]
    seed: int
    actions: Sequence[int]
    bots: Sequence[str]
    shares: Sequence[float]
    date: datetime.date
    version: int = VERSION
    payoffs: Sequence[float] | None = None
    time: datetime.datetime | None = None
    forfeit: Forfeit | None = None

    @classmethod
    def from_game(cls, game: Game, actions: Iterable[int], bots: Iterable[str]) -> GameRecord:
        """Record a game that you stepped yourself.

        Args:
            game: The finished game. It must have begun with its seed's deal, not from a built position.
            actions: Every action since the deal.
            bots: A name for each seat.

        Returns:
            The record, which is known to replay.
        """
        if not isinstance(game, Game):
            raise LudogymError(f"game must be a ludogym.Game, not {shown(game)}", subject="game")
        if not game.is_over:
            raise LudogymError("only a finished game can be recorded")
        if not isinstance(bots, Iterable):
            raise LudogymError(f"bots must list one name a seat, not {shown(bots)}", subject="bots")
        try:
            moves = [int(action) for action in actions]
        except (TypeError, ValueError):
            raise LudogymError(f"actions must list whole numbers, not {shown(actions)}", subject="actions") from None
        setup = game.setup
        bots = _bots(list(bots), setup)
        payoffs = game.returns().tolist() if has_payoffs(setup) else None
        shares = game.shares().tolist()
        record = cls(setup.game, setup.options, game.seed, moves, bots, shares, today(), payoffs=payoffs)
        record = cls.from_json(record.to_json())  # What cannot be read back or replayed must not reach a file.
        try:
            again = record.replay()
        except LudogymError as error:
            raise LudogymError(f"{_NOT_FROM_ITS_DEAL}. Otherwise check the moves, since {error}") from None
        saved = (name for name, field in setup.record.fields().items() if field.saved)
        if not all(np.array_equal(again.states[name], game.states[name]) for name in saved):
            raise LudogymError(f"{_NOT_FROM_ITS_DEAL}. Otherwise check the moves, since they end in another position")
        return record

    @classmethod
    def from_json(cls, text: str | bytes) -> GameRecord:
        """Read one line of a file of records.

        Args:
            text: The line.

        Returns:
            The record, with each field checked. Whether its moves are legal shows when it is replayed.
        """
        document = parse_document(text, FORMAT, FORFEIT_VERSION, MAX_LINE)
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
            _payoffs(document.get("payoffs"), setup),
            _time(document.get("time")),
            _forfeit(document.get("forfeit"), setup) if document["version"] >= FORFEIT_VERSION else None,
        )

    def to_json(self) -> str:
        """Write the record as JSON.

        Returns:
            One line, without its end.
        """
        fields = {name: getattr(self, name) for name in _FIELDS} | {"date": self.date.isoformat()}
        if self.payoffs is not None:
            fields["payoffs"] = self.payoffs
        if self.time is not None:
            fields["time"] = self.time.isoformat()
        if self.forfeit is not None:
            fields["forfeit"] = self.forfeit._asdict()
        version = VERSION if self.forfeit is None else FORFEIT_VERSION
        return json.dumps({"format": FORMAT, "version": version, **fields}, separators=(",", ":"))

    @property
    def setup(self) -> Setup:
        """The game with the recorded options and deck."""
        return _setup(self.game, self.options)

    def replay(self) -> Game:
        """Play the moves again. Raises `LudogymError` unless they are legal and give the recorded result.

        Returns:
            The game at its end.
        """
        game = Game.deal(self.setup, self.seed)
        for _ in self._moves(game, game.step):
            pass
        return game

    def decisions(self) -> list[tuple[Game, int]]:
        """Every decision of the game, checked as `replay` checks them.

        Returns:
            For each move in order, the `Game` before it, which is yours to step, and the action.
        """
        game = Game.deal(self.setup, self.seed)

        def step(action: int) -> tuple[Game, int]:
            before = game.clone()
            game.step(action)
            return before, action

        return list(self._moves(game, step))

    def positions(self) -> list[Position]:
        """The game event by event, for telling or drawing it.

        Returns:
            The table after each event, from the first card dealt to the end.
        """
        return list(self.iter_positions())

    def iter_positions(self) -> Iterator[Position]:
        """Like `positions`, for a game of any length.

        Returns:
            The same tables, one at a time.
        """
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
        if self.forfeit is not None:
            if game.current_player != self.forfeit.seat:
                raise LudogymError(f"the record does not replay: seat {self.forfeit.seat} forfeits, but is not to move")
            end_by_forfeit(game)
        if not game.is_over:
            raise LudogymError("the record does not replay: its moves stop before the game ends")
        if abs(game.shares() - self.shares).max() > _ROUNDING:
            raise LudogymError(f"the record does not replay: its shares differ from the result, {game.outcome()}")
        if self.payoffs is not None and abs(game.returns() - self.payoffs).max() > _ROUNDING:
            raise LudogymError(f"the record does not replay: its moves give the payoffs {game.returns().tolist()}")


def end_by_forfeit(game: Game) -> None:
    """End a game in play as an illegal move would: the seat to act loses, and all the other sides share the win."""
    batch = Batch._around(game)
    batch.play([-1], forfeit=True)
    game.states.view(np.uint8)[:] = batch.states.view(np.uint8)


def has_payoffs(setup: Setup) -> bool:
    """Whether the game pays something other than a share of the win."""
    return setup.spec.payoff is not None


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


def _payoffs(payoffs: Any, setup: Setup) -> list[float] | None:
    if payoffs is None or not has_payoffs(setup):
        return None
    fits = isinstance(payoffs, list) and len(payoffs) == setup.num_players
    if not fits or not all(type(payoff) in (int, float) and abs(payoff) <= sys.float_info.max for payoff in payoffs):
        raise LudogymError(f"payoffs must list one number a seat, {setup.num_players} in all, not {shown(payoffs)}")
    return [float(payoff) for payoff in payoffs]


def _forfeit(forfeit: Any, setup: Setup) -> Forfeit:
    if not isinstance(forfeit, dict) or not isinstance(forfeit.get("reason"), str):
        raise LudogymError(f"a version 2 record needs a forfeit with its seat, kind and reason, not {shown(forfeit)}")
    seat = whole_number("the forfeit's seat", forfeit.get("seat"), 0, setup.num_players - 1)
    return Forfeit(seat, one_of("the forfeit's kind", forfeit.get("kind"), FAULT_KINDS), forfeit["reason"])


def _date(text: Any) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except (TypeError, ValueError):
        raise LudogymError(f"date must be a day written as 2025-12-31, not {shown(text)}") from None


def _time(text: Any) -> datetime.datetime | None:
    """It decides nothing, and a user's own note may have that name, so one that names no moment is ignored."""
    try:
        time = datetime.datetime.fromisoformat(text)
        return time.astimezone(datetime.UTC) if time.tzinfo else None
    except (TypeError, ValueError, OverflowError):
        return None


def read_records(
    path: FilePath, on_cut: Callable[[str], object] | None = None, *, on_bad: Callable[[str], object] | None = None
) -> list[GameRecord]:
    """Read a file of records, as `match(record=)` and the table write them.

    Args:
        path: The file.
        on_cut: Called with a message for each line that is cut off. By default that is a `CutRecordWarning`.
        on_bad: Called with a message for each other line that cannot be read, such as junk or a game that is not
            installed. By default such a line raises `LudogymError`, as it does in a file with no game to read.

    Returns:
        Every whole game, in the file's order.
    """
    return list(iter_records(path, on_cut, on_bad=on_bad))


def iter_records(
    path: FilePath, on_cut: Callable[[str], object] | None = None, *, on_bad: Callable[[str], object] | None = None
) -> Iterator[GameRecord]:
    """Like `read_records`, for a file of any size.

    Args:
        path: The file.
        on_cut: As for `read_records`.
        on_bad: As for `read_records`.

    Returns:
        The whole games, one at a time.
    """
    check_path(path)
    check_function("on_cut", on_cut)
    check_function("on_bad", on_bad)
    return _records_in(path, on_cut, on_bad)


def _records_in(
    path: FilePath, on_cut: Callable[[str], object] | None, on_bad: Callable[[str], object] | None
) -> Iterator[GameRecord]:
    faults = []  # They are reported only once a game has been read, so a file of another kind gets one message.
    any_game = False
    for _, found in numbered_records(path):
        if isinstance(found, GameRecord):
            any_game = True
        elif isinstance(found, _Cut):
            on_cut(found) if on_cut else warnings.warn(found, CutRecordWarning, stacklevel=2)
        elif on_bad is None:
            raise LudogymError(found)
        else:
            faults.append(found)
        if any_game and on_bad:
            for fault in faults:
                on_bad(f"{fault}; that line is left out")
            faults.clear()
        if isinstance(found, GameRecord):
            yield found
    if faults:
        raise LudogymError(faults[0])


class _Cut(str):
    """The note on a line that is cut off."""


def numbered_records(path: FilePath, after: int = 0) -> Iterator[tuple[int, GameRecord | str]]:
    """For each line past number `after`: its number, and its game or a note on why it has none."""
    for number, line in read_lines(path):
        if number > after:
            yield number, _read_line(line, f"{os.fspath(path)}, line {number}")


def _read_line(line: str, place: str) -> GameRecord | str:
    if len(line) > MAX_LINE:
        return f"{place} is longer than {MAX_LINE:,} characters"
    try:
        return GameRecord.from_json(line)
    except LudogymError as error:
        if is_cut(line):
            return _Cut(f"{place} is cut off after {len(line):,} characters, so that game is left out")
        return f"{place}: {error if line.startswith('{') and line.endswith('}') else _NOT_A_LINE}"


def append_record(path: FilePath, record: GameRecord) -> None:
    """Add a game to a file of records, or start one. Several processes may add to one file.

    Args:
        path: The file. One that holds anything but records is refused and left as it is.
        record: The game.
    """
    if not isinstance(record, GameRecord):
        raise LudogymError(f"record must be a GameRecord, not {shown(record)}", subject="record")
    with open_for_records(path) as file:
        add_lines(file, f"{record.to_json()}\n".encode())


def open_for_records(path: FilePath) -> BinaryIO:
    """The file, ready for more lines. One that holds anything but records is refused and left as it is."""
    check_path(path)
    ordinary = os.path.isfile(path) or not os.path.exists(path)
    try:
        if os.path.isfile(path):
            _check_appendable(path)
        file: BinaryIO = open(path, "a+b") if ordinary else open(path, "ab")  # noqa: SIM115
    except OSError as error:
        raise LudogymError(f"cannot write records to {os.fspath(path)}: {error.strerror}") from None
    try:
        add_lines(file, b"")  # Ends a line that was cut off.
    except LudogymError:
        file.close()
        raise
    return file


def holds_records(path: FilePath) -> bool:
    """Whether a file has a record near its start, of any game or version, and so must not be written over."""
    try:
        return os.path.isfile(path) and any(f'"{FORMAT}"' in line for _, line in islice(read_lines(path), _FIRST_LINES))
    except LudogymError:
        return False


def _check_appendable(path: FilePath) -> None:
    """A junk line, or a game that is not installed here, does not make it a file of another kind."""
    if not any(_names_the_format(line) for _, line in islice(read_lines(path), _FIRST_LINES)):
        try:
            next(iter_records(path, on_cut=lambda _: None), None)
        except LudogymError as error:
            raise LudogymError(f"games are only added to a file of records, so name another: {error}") from None
    if not (encoding := encoding_of(path)).startswith("utf-8"):
        raise LudogymError(f"cannot add games to {os.fspath(path)}: it is {encoding.upper()}; save it as UTF-8")


def _names_the_format(line: str) -> bool:
    try:
        return line.startswith("{") and json.loads(line).get("format") == FORMAT
    except (ValueError, RecursionError):
        return False
