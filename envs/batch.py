"""Many games in one array, with every argument checked before it reaches compiled code."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ludogym.envs._engine.events import NO_SEEDS, EventLog, require_events
from ludogym.envs._engine.journal import Journal
from ludogym.envs._engine.kernels import DEAL_NEXT, OUTSIDE, STAY, UNORDERED
from ludogym.envs._engine.threads import MAX_THREADS, run_sliced
from ludogym.envs.authoring.record import Array, copy_records
from ludogym.envs.authoring.table import MAX_ACTIONS, NOBODY, Status
from ludogym.envs.errors import MAX_SEED, IllegalActionError, LudogymError, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup

MAX_GAMES = 2_000_000
MAX_EVENTS = 100_000  # The most events that one seat can ask for at each step.
MAX_EVENTS_IN_ALL = 2**28  # The most for all the games of a batch together.
GAMES_A_THREAD = 2048  # With fewer games, handing work to a thread costs more than it saves.
_OVER = Status.OVER.value
_NO_VIEWERS = np.empty(0, np.int64)


def spread_seeds(seed: int, count: int, *stream: int) -> Array:
    """Game seeds that share nothing with those of another seed or stream, unlike `seed + i`."""
    return np.random.SeedSequence(seed, spawn_key=stream).generate_state(count, np.uint64)


class Batch:
    """Many games in one array, stepped by compiled code. The environments, the arena and the trainer run on one.

    In every method, `rows` picks games by their places in the batch, and None picks them all. Calls from several
    threads take turns.

    Args:
        setups: One setup, or several that share their kinds of card: game `i` uses the one at `i % len(setups)`.
        size: The number of games.
        num_threads: The most threads for a step. By default LUDOGYM_NUM_THREADS, or every usable core.

    Attributes:
        setups: The setups, as a list.
        setup: The one with the most seats, which gives the arrays their shapes.
        size: The number of games.
        all_rows: Every row, in order. Read-only.
        states: The state records, hidden cards included. What is written to them is not checked.
        lock: Held whenever compiled code reads or writes the records.
    """

    def __init__(self, setups: Setup | Sequence[Setup], size: int, num_threads: int | None = None) -> None:
        setups = [setups] if isinstance(setups, Setup) else list(setups)
        if not setups:
            raise LudogymError("a batch needs at least one setup")
        if len({(setup.game, setup.kit.tobytes(), setup.layout.state_size) for setup in setups}) > 1:
            raise LudogymError("the games of one batch must share their kinds of card")
        self.setups = setups
        self.setup = max(setups, key=lambda setup: setup.num_players)
        if any(len(setup.sides) > len(self.setup.sides) for setup in setups):
            raise LudogymError("in one batch, the table with the most seats must also have the most sides")
        self.size = whole_number("the number of games in a batch", size, 1, MAX_GAMES)
        self.num_threads = None if num_threads is None else whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self._blanks = _joined(self.setup, [setup.blank for setup in setups])
        self._all = np.arange(size)
        self.all_rows = self._all.view()
        self.all_rows.flags.writeable = False
        self.states = self.setup.record.zeros(size)
        self.lock = threading.RLock()
        self._dealt = False
        self._log: EventLog | None = None
        self._memories: list[Any] = []  # What `players` keeps for the bots with memory that have a game open.

    @classmethod
    def _around(cls, game: Game) -> Batch:
        """For asking a bot about one game, whose events and memories it shares. Never step it."""
        batch = cls(game.setup, 1)
        clone = game.clone()
        batch.states = clone.states
        batch._log = clone._log
        batch._dealt = True
        if game.has_history:
            batch._memories = game._memories
        return batch

    @property
    def keeps_events(self) -> bool:
        """Whether `keep_events` was called."""
        return self._log is not None

    def keep_events(self, count: int = 0) -> None:
        """From now on, keep each seat's last `count` events, and all those since its last decision."""
        count = whole_number("events", count, 0, min(MAX_EVENTS, MAX_EVENTS_IN_ALL // self.size))
        require_events(self.setup, "events")
        with self.lock:
            self._log = self._log or EventLog(self.setup, self.size, 0)
            self._log.keep_at_least(count)

    def _keep_words(self) -> Journal:
        """From now on, keep each game's history in words. Unlike events, this needs no `witness` rule."""
        with self.lock:
            self._log = self._log or EventLog(self.setup, self.size, 0)
            self._log.journal = self._log.journal or Journal(self.size)
            return self._log.journal

    def recent_events(self, count: int, seats: Any, rows: Any = None) -> Array:
        """The last events of one seat in each game.

        Args:
            count: How many; at most as many as `keep_events` was asked for.
            seats: A seat for each of the rows, or one for all.
            rows: The games.

        Returns:
            An int32 array of (rows, count, 5), newest last and padded in front with zeros.
        """
        rows = self._rows(rows)
        if self._log is None:
            raise LudogymError("this batch keeps no events: call keep_events before dealing")
        seats = self._seats("seat", np.full(len(rows), seats) if np.ndim(seats) == 0 else seats, rows)
        with self.lock:
            return self._log.last(rows, seats, whole_number("count", count, 0, self._log.keep))

    def players(self, rows: Any = None) -> Array:
        """The seat that is asked in each game, or was last."""
        return self.states["player"][slice(None) if rows is None else rows].astype(np.int64)

    def over(self, rows: Any = None) -> Array:
        """Whether each game has ended."""
        return self.states["status"][slice(None) if rows is None else rows] == _OVER

    def game(self, row: int) -> Game:
        """A copy of one game, without a history."""
        row = self._rows([row])[0]
        with self.lock:
            return Game._of(self.setups[row % len(self.setups)], copy_records(self.states[row : row + 1]))

    def deal(self, seeds: Any = None, rows: Any = None) -> None:
        """Start new games.

        Args:
            seeds: One for each of the rows. With none, each follows from the game before it in its row.
            rows: The games to replace. One that is named twice is dealt twice, with a warning.
        """
        with self.lock:
            rows, repeats = self._rows_to_change(rows, dealing=seeds is not None)
            seeds = self._seeds(seeds, rows)
            self._close(np.unique(rows) if repeats else rows)
            if self._log is None:
                self.setup.kernels.deal_rows(self.states, self.setup.kit, self._blanks, rows, seeds)
            else:
                for part in _parts(rows, repeats):
                    orders = np.full(len(rows[part]), DEAL_NEXT)
                    self._log.advance(self.states, self._blanks, rows[part], orders, seeds[part])
            self._dealt = True

    def load(self, games: Game | Sequence[Game], rows: Any = None, seeds: Any = None) -> None:
        """Start from copies of games in play. Every card stays where it is, and a game's history comes along.

        Args:
            games: One game for all the rows, or one for each, with the options of its row.
            rows: Where to put them.
            seeds: One a row, for all later draws. With none, each follows from the game before it in its row.
        """
        with self.lock:
            rows = self._all if seeds is not None and self._is_all(rows) else self._rows(rows, once=True)
            seeds = self._seeds(seeds, rows)
            sources, picks = self._sources(games, rows)
            self._close(rows)
            states = _joined(self.setup, [source.states for source in sources])
            self.setup.kernels.load_rows(self.states, states, picks, rows, seeds)
            if self._log is not None:
                self._log.restart(rows, None)
                for index, source in enumerate(sources):
                    if past := source._past():
                        self._log.restart(rows if len(sources) == 1 else rows[index : index + 1], past)
            self._dealt = True

    def check_games(self, games: Game | Sequence[Game], rows: Any = None) -> None:
        """Raise if `load` would refuse these games. The batch need not be dealt yet."""
        self._sources(games, self._checked_rows(rows, once=True))

    def play(self, actions: Any, rows: Any = None, forfeit: bool = False) -> None:
        """Play one action in each game.

        Args:
            actions: One for each of the rows.
            rows: The games. One that is named twice takes both actions in turn, with a warning. Its second action
                forfeits if the first has made it illegal.
            forfeit: Whether an illegal action loses its game. Otherwise it raises, and no game changes.
        """
        setup = self.setup
        rows, repeats = self._rows_to_change(rows)
        actions = self._one_a_row("actions", actions, rows, np.int64)
        with self.lock:
            if self._log is None:
                bad = setup.kernels.play_rows(self.states, setup.kit, rows, actions, not forfeit)
            elif (bad := NOBODY if forfeit else setup.kernels.find_illegal(self.states, rows, actions)) == NOBODY:
                actions[actions < 0] = MAX_ACTIONS  # As illegal, and not to be taken for STAY or DEAL_NEXT.
                for part in _parts(rows, repeats):
                    self._log.advance(self.states, self._blanks, rows[part], actions[part])
            if bad != NOBODY:
                error = self.game(rows[bad]).refusal(int(actions[bad]))
                raise IllegalActionError(f"game {rows[bad]}: {error}") if self.size > 1 else error

    def first_illegal(self, actions: Any, rows: Any = None) -> int | None:
        """The index of the first action that `play` would refuse, or None if all are legal."""
        rows = self._rows(rows)
        bad = self.setup.kernels.find_illegal(self.states, rows, self._one_a_row("actions", actions, rows, np.int64))
        return None if bad == NOBODY else int(bad)

    def look(self, rows: Any = None, seat: int | None = None) -> tuple[Array, Array, Array]:
        """What one seat knows in each game.

        Args:
            rows: The games.
            seat: Whose view to take. By default the acting seat's.

        Returns:
            The observations, boolean masks and seeds that a bot's `act` takes.
        """
        rows = self._rows(rows)
        setup = self.setup
        if seat is not None:
            seat = whole_number("seat", seat, 0, min(each.num_players for each in self.setups) - 1)
        observations = np.empty((len(rows), setup.layout.size), np.float32)
        masks = np.empty((len(rows), setup.num_actions), np.int8)
        seeds = np.empty(len(rows), np.int64)
        viewer = NOBODY if seat is None else seat
        with self.lock:
            setup.kernels.look_rows(self.states, setup.kit, rows, viewer, observations, masks, seeds)
        return observations, masks.view(np.bool_), seeds

    def masks(self) -> Array:
        """The acting seats' boolean masks, without the cost of their observations."""
        with self.lock:
            words = self.states["legal"][self._rows(None)].astype("<i8")
            over = self.over()
        masks = np.unpackbits(words.view(np.uint8), 1, self.setup.num_actions, "little").view(np.bool_)
        masks[over, -1] = True
        return masks

    def reveal(self, rows: Any = None) -> Array:
        """The acting seats' observations, each followed by the hidden cards."""
        rows = self._rows(rows)
        out = np.empty((len(rows), self.setup.layout.state_size), np.float32)
        with self.lock:
            self.setup.kernels.reveal_rows(self.states, self.setup.kit, rows, out)
        return out

    def score(self, rows: Any = None) -> tuple[Array, Array]:
        """Each side's share of the win and each seat's reward: zeros until a game ends."""
        rows = self._rows(rows)
        shares = np.zeros((len(rows), len(self.setup.sides)))
        rewards = np.zeros((len(rows), self.setup.num_players))
        with self.lock:
            self.setup.kernels.score_rows(self.states, rows, shares, rewards)
        return shares, rewards

    def results(self, ended: Array, seats: Array) -> tuple[Array, Array, Array, Array]:
        """For every game: that seat's reward, the shares, all rewards, and whether it was forfeited.

        They are zeros where `ended` is false.
        """
        rows = self._rows(None)
        size = self.size
        setup = self.setup
        ended = self._one_a_row("flags", ended, rows, np.bool_)
        seats = self._one_a_row("seats", seats, rows, np.int64)
        shares = np.zeros((size, len(setup.sides)))
        rewards = np.zeros((size, setup.num_players))
        out = np.zeros(size), shares, rewards, np.zeros(size, np.bool_)
        with self.lock:
            setup.kernels.report_ends(self.states, ended, seats, *out)
        return out

    def waiting_for_others(self, seats: Array, rows: Any = None) -> Array:
        """Those of the rows whose game asks another seat than `seats[row]`."""
        rows = self._rows(rows)
        seats = self._one_a_row("seats", seats, self._all, np.int64)
        found = np.empty(len(rows), np.int64)
        count = self.setup.kernels.find_waiting(self.states, rows, seats, found)
        return self.all_rows if rows is self._all and count == self.size else found[:count]

    def draw_seats(self, seats: Array, rows: Any = None) -> None:
        """Set `seats[row]` to a seat drawn from each game's seed."""
        rows = self._rows(rows)
        drawn = np.empty(self.size, np.int64)
        with self.lock:
            self.setup.kernels.draw_seats(self.states, rows, drawn)
        seats[rows] = drawn[rows]

    def advance(
        self, orders: Any, viewers: Array | None = None, *, out: tuple[Array, Array] | None = None
    ) -> tuple[Array, Array, Array, Array]:
        """Step every game and look at it, in one pass.

        Args:
            orders: For each game an action, -1 to leave it as it is, or -2 to deal the next. An illegal action
                forfeits.
            viewers: The seat to look for in each game. By default the acting seat.
            out: The observations and masks that an earlier call returned, to be written again.

        Returns:
            Observations, int8 masks, the seats that they belong to, and whether each game is over.
        """
        setup = self.setup
        size = self.size
        orders = self._one_a_row("actions", orders, self._rows(None), np.int64)
        viewers = _NO_VIEWERS if viewers is None else self._seats("viewer", viewers, self._all)
        results = *self._outputs(out), np.empty(size, np.int64), np.empty(size, np.bool_)
        with self.lock:
            if self._log is not None and len(rows := np.flatnonzero(orders != STAY)):
                self._close(np.flatnonzero(orders == DEAL_NEXT))
                self._log.advance(self.states, self._blanks, rows, orders[rows], threads=self.num_threads)
                orders[:] = STAY
            arguments = (self.states, setup.kit, self._blanks, orders, viewers, *results)
            run_sliced(setup.kernels.advance, size, GAMES_A_THREAD, self.num_threads, *arguments)
        return results

    def play_out(self, seed: int = 0) -> Array:
        """Finish every game with uniformly random legal moves. Returns how many each took."""
        if self.keeps_events:
            raise LudogymError("play_out would lose this batch's events: use a batch that keeps none")
        lengths = np.empty(len(self._rows(None)), np.int64)
        arguments = (self.states, self.setup.kit, np.uint64(whole_number("seed", seed, 0, MAX_SEED)), lengths)
        with self.lock:
            run_sliced(self.setup.kernels.play_out, self.size, GAMES_A_THREAD // 32, self.num_threads, *arguments)
        return lengths

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:
            copies = {"states": copy_records(self.states), "_log": self._log and self._log.copy()}
        return self.__dict__ | copies | {"lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"lock": threading.RLock()}
        self.all_rows.flags.writeable = False

    def _outputs(self, reused: tuple[Array, Array] | None) -> tuple[Array, Array]:
        """Arrays for every game's observation and mask."""
        wide = (self.size, self.setup.layout.size)
        narrow = (self.size, self.setup.num_actions)
        if reused is None:
            return np.empty(wide, np.float32), np.empty(narrow, np.int8)
        if not (_can_write(reused[0], wide, np.float32) and _can_write(reused[1], narrow, np.int8)):
            raise LudogymError("the arrays to reuse must keep their shapes and types, and stay writable")
        return reused[0], reused[1]

    def _close(self, rows: Any) -> None:
        """Let the bots with memory know that these games are at an end."""
        if self._memories and len(rows := self._rows(rows, once=True)):
            rewards = self.score(rows)[1]
            for memory in self._memories:
                memory.close(rows, rewards, self.over(rows))
            self._memories[:] = [memory for memory in self._memories if memory.is_open]

    def _seeds(self, seeds: Any, rows: Array) -> Array:
        return NO_SEEDS if seeds is None else self._one_a_row("seeds", seeds, rows, np.uint64)

    def _sources(self, games: Any, rows: Array) -> tuple[list[Game], Array]:
        """Checked copies of the games to load, and which of them each row takes."""
        if isinstance(games, Game):
            games = [games]
            picks = np.zeros_like(rows)
        elif not isinstance(games, Sequence | np.ndarray) or not all(isinstance(game, Game) for game in games):
            raise LudogymError(f"expected a ludogym.Game, or a list of them, not {shown(games)}", subject="game")
        elif len(games) != len(rows):
            raise LudogymError(f"expected one Game or {len(rows)}, one a row, not {len(games)}", subject="game")
        else:
            picks = np.arange(len(rows))
        sources = [game.clone() for game in games]
        for pair in np.unique(picks * len(self.setups) + rows % len(self.setups)).tolist():
            pick, table = divmod(pair, len(self.setups))
            _check_fit(sources[pick], self.setups[table])
        return sources, picks

    def _seats(self, noun: str, seats: Any, rows: Array) -> Array:
        seats = self._one_a_row(f"{noun}s", seats, rows, np.int64)
        players = self._blanks["num_players"]
        if ((seats < 0) | (seats >= (players[0] if len(players) == 1 else players[rows % len(players)]))).any():
            raise LudogymError(f"each {noun} must be a seat of its game")
        return seats

    def _rows(self, rows: Any, once: bool = False) -> Array:
        """The checked rows of a batch that has been dealt. With `once`, no game may be named twice."""
        self._require_deal()
        return self._all if rows is None else self._checked_rows(rows, once)

    def _rows_to_change(self, rows: Any, dealing: bool = False) -> tuple[Array, bool]:
        """The checked rows for `deal` or `play`, and whether they name a game twice."""
        if not (dealing and self._is_all(rows)):
            self._require_deal()
        rows, repeats = self._surveyed(rows, find_repeats=True)
        if repeats:
            warnings.warn("rows names a game twice, so that game is dealt or played twice", stacklevel=3)
        return rows, repeats

    def _require_deal(self) -> None:
        if not self._dealt:
            raise LudogymError("no game is dealt yet: call the environment's reset(), or deal every row with seeds")

    def _is_all(self, rows: Any) -> bool:
        return rows is None or rows is self.all_rows or rows is self._all

    def _checked_rows(self, rows: Any, once: bool) -> Array:
        checked, repeats = self._surveyed(rows, once)
        if repeats:
            raise LudogymError("rows names a game twice")
        return checked

    def _surveyed(self, rows: Any, find_repeats: bool) -> tuple[Array, bool]:
        """A private copy of the rows, all within the batch; and with `find_repeats`, whether one of them repeats."""
        if self._is_all(rows):
            return self._all, False
        rows = np.asarray(rows)
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            raise LudogymError("rows must be a flat array of whole numbers")
        rows = np.array(rows, np.int64)
        if (found := self.setup.kernels.survey_rows(rows, len(self.states))) == OUTSIDE:
            raise LudogymError(f"rows must be from 0 to {self.size - 1}")
        return rows, find_repeats and found == UNORDERED and len(np.unique(rows)) < len(rows)

    @staticmethod
    def _one_a_row(name: str, values: Any, rows: Array, dtype: type) -> Array:
        try:
            values = np.array(values, dtype)
        except (TypeError, ValueError, OverflowError):
            raise LudogymError(f"the {name} must be whole numbers within range, not {shown(values)}") from None
        if values.shape != rows.shape:
            raise LudogymError(f"expected {len(rows)} {name}, one a game, not an array of shape {values.shape}")
        return values


def _parts(rows: Array, repeats: bool) -> list[slice]:
    """The event log takes each game once in a call, so rows that repeat go to it one at a time."""
    return [slice(index, index + 1) for index in range(len(rows))] if repeats else [slice(None)]


def _can_write(array: Any, shape: tuple[int, int], dtype: type) -> bool:
    return isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype and array.flags.carray


def _joined(setup: Setup, records: list[Array]) -> Array:
    return np.frombuffer(bytearray().join(each.tobytes() for each in records), setup.blank.dtype)


def _check_fit(game: Game, setup: Setup) -> None:
    """Who was to begin is the one option that may differ: the game has begun."""
    if game.setup.game != setup.game:
        raise LudogymError(f"that game is {game.setup.game}, and these are {setup.game}", subject="game")
    for name, value in setup.options.items():
        if name != "first_player" and (own := game.setup.options.get(name)) != value:
            how = "another deck" if name == "deck" else f"{name}={shown(own)}, and these have {shown(value)}"
            raise LudogymError(f"that game has {how}: make both with the same options", subject="game")
    if game.states["status"][0] != Status.ASKING.value:
        raise LudogymError("that game is over, or waits for no decision: start from one in play", subject="game")
