"""Many games in one array, with every argument checked before it reaches compiled code."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ludogym.envs._engine.threads import MAX_THREADS, run_sliced
from ludogym.envs.authoring.record import Array, copy_records
from ludogym.envs.authoring.table import NOBODY, Status
from ludogym.envs.errors import IllegalActionError, LudogymError, whole_number
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup

MAX_GAMES = 2_000_000
GAMES_A_THREAD = 2048  # With fewer, handing the work over costs more than it saves.
_OVER = Status.OVER.value
_NO_SEEDS = np.empty(0, np.uint64)
_NO_VIEWERS = np.empty(0, np.int64)


def spread_seeds(seed: int, count: int, *stream: int) -> Array:
    """Game seeds that share nothing with those of another seed or stream, unlike `seed + i`."""
    return np.random.SeedSequence(seed, spawn_key=stream).generate_state(count, np.uint64)


class Batch:
    """`rows` picks games by their places in the batch; None picks them all.

    Given several setups, game `i` uses the one at `i % len(setups)`. They must share their kinds of card.
    """

    def __init__(self, setups: Setup | Sequence[Setup], size: int, num_threads: int | None = None) -> None:
        setups = [setups] if isinstance(setups, Setup) else list(setups)
        if not setups:
            raise LudogymError("a batch needs at least one setup")
        if any(setup.kit.tobytes() != setups[0].kit.tobytes() for setup in setups):
            raise LudogymError("the games of one batch must share their kinds of card")
        self.setups, self.setup = setups, max(setups, key=lambda setup: setup.num_players)
        self.size = whole_number("the number of games in a batch", size, 1, MAX_GAMES)
        self.num_threads = None if num_threads is None else whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self._blanks = np.frombuffer(
            bytearray().join(setup.blank.tobytes() for setup in setups), self.setup.blank.dtype
        )
        self.all_rows = np.arange(size)  # As `rows` it needs no checking, so never write to it.
        self.states = self.setup.record.zeros(size)
        self._dealt = False

    def players(self, rows: Any = None) -> Array:
        """The seat that is asked in each game, or was last."""
        return self.states["player"][slice(None) if rows is None else rows].astype(np.int64)

    def over(self, rows: Any = None) -> Array:
        return self.states["status"][slice(None) if rows is None else rows] == _OVER

    def game(self, row: int) -> Game:
        """A copy of one game."""
        row = self._rows([row])[0]
        return Game(self.setups[row % len(self.setups)], copy_records(self.states[row : row + 1]))

    def deal(self, seeds: Any = None, rows: Any = None) -> None:
        """Start new games. With no seeds, each follows from the game before it in its row."""
        if not self._dealt and seeds is not None and rows is None:
            seeds, self._dealt = self._one_a_row("seeds", seeds, self.all_rows, np.uint64), True
        rows = self._rows(rows)
        seeds = _NO_SEEDS if seeds is None else self._one_a_row("seeds", seeds, rows, np.uint64)
        self.setup.kernels.deal_rows(self.states, self.setup.kit, self._blanks, rows, seeds)

    def play(self, actions: Any, rows: Any = None, forfeit: bool = False) -> None:
        """One action in each game. An illegal one forfeits, or else raises with every game left as it was."""
        rows = self._rows(rows)
        actions = self._one_a_row("actions", actions, rows, np.int64)
        bad = self.setup.kernels.play_rows(self.states, self.setup.kit, rows, actions, not forfeit)
        if bad != NOBODY:
            error = self.game(rows[bad]).refusal(int(actions[bad]))
            raise IllegalActionError(f"game {rows[bad]}: {error}") if self.size > 1 else error

    def look(self, rows: Any = None, seat: int | None = None) -> tuple[Array, Array, Array]:
        """Observations, boolean masks and bots' seeds: the acting seats', unless a seat is named."""
        rows, setup = self._rows(rows), self.setup
        if seat is not None:
            seat = whole_number("seat", seat, 0, min(each.num_players for each in self.setups) - 1)
        observations = np.empty((len(rows), setup.layout.size), np.float32)
        masks, seeds = np.empty((len(rows), setup.num_actions), np.int8), np.empty(len(rows), np.int64)
        viewer = NOBODY if seat is None else seat
        setup.kernels.look_rows(self.states, setup.kit, rows, viewer, observations, masks, seeds)
        return observations, masks.view(np.bool_), seeds

    def masks(self) -> Array:
        """The acting seats' boolean masks, without the cost of their observations."""
        words = self.states["legal"][self._rows(None)].astype("<i8")
        masks = np.unpackbits(words.view(np.uint8), 1, self.setup.num_actions, "little").view(np.bool_)
        masks[self.over(), -1] = True
        return masks

    def reveal(self, rows: Any = None) -> Array:
        """The acting seats' observations, each followed by the hidden cards."""
        rows = self._rows(rows)
        out = np.empty((len(rows), self.setup.layout.state_size), np.float32)
        self.setup.kernels.reveal_rows(self.states, self.setup.kit, rows, out)
        return out

    def score(self, rows: Any = None) -> tuple[Array, Array]:
        """Each side's share of the win and each seat's reward: zeros until a game ends."""
        rows = self._rows(rows)
        shares, rewards = np.zeros((len(rows), len(self.setup.sides))), np.zeros((len(rows), self.setup.num_players))
        self.setup.kernels.score_rows(self.states, rows, shares, rewards)
        return shares, rewards

    def results(self, ended: Array, seats: Array) -> tuple[Array, Array, Array, Array]:
        """For every game: that seat's reward, the shares, all rewards, and whether it was forfeited.

        They are zeros where `ended` is false.
        """
        rows, size, setup = self._rows(None), self.size, self.setup
        ended, seats = self._one_a_row("flags", ended, rows, np.bool_), self._one_a_row("seats", seats, rows, np.int64)
        shares, rewards = np.zeros((size, len(setup.sides))), np.zeros((size, setup.num_players))
        out = np.zeros(size), shares, rewards, np.zeros(size, np.bool_)
        setup.kernels.report_ends(self.states, ended, seats, *out)
        return out

    def waiting_for_others(self, seats: Array, rows: Any = None) -> Array:
        """Those of the rows whose game asks another seat than `seats[row]`."""
        rows, seats = self._rows(rows), self._one_a_row("seats", seats, self.all_rows, np.int64)
        found = np.empty(len(rows), np.int64)
        count = self.setup.kernels.find_waiting(self.states, rows, seats, found)
        return rows if count == len(rows) else found[:count]

    def draw_seats(self, seats: Array, rows: Any = None) -> None:
        """Set `seats[row]` to a seat drawn from each game's seed."""
        rows, drawn = self._rows(rows), np.empty(self.size, np.int64)
        self.setup.kernels.draw_seats(self.states, rows, drawn)
        seats[rows] = drawn[rows]

    def advance(self, orders: Any, viewers: Array | None = None) -> tuple[Array, Array, Array, Array]:
        """Give each game an action, STAY or DEAL_NEXT. An illegal action forfeits.

        Returns observations and int8 masks (the acting seats', or the viewers'), those seats, and which games are over.
        """
        setup, size = self.setup, self.size
        orders = self._one_a_row("actions", orders, self._rows(None), np.int64)
        if viewers is not None:
            viewers = self._one_a_row("viewers", viewers, self.all_rows, np.int64)
            if ((viewers < 0) | (viewers >= self.states["num_players"])).any():
                raise LudogymError("each viewer must be a seat of its game")
        out = (
            np.empty((size, setup.layout.size), np.float32),
            np.empty((size, setup.num_actions), np.int8),
            np.empty(size, np.int64),
            np.empty(size, np.bool_),
        )
        arguments = (self.states, setup.kit, self._blanks, orders, _NO_VIEWERS if viewers is None else viewers, *out)
        run_sliced(setup.kernels.advance, size, GAMES_A_THREAD, self.num_threads, *arguments)
        return out

    def play_out(self, seed: int = 0) -> Array:
        """Finish every game with uniformly random legal moves. Returns how many each took."""
        lengths = np.empty(len(self._rows(None)), np.int64)
        arguments = (self.states, self.setup.kit, np.uint64(seed), lengths)
        run_sliced(self.setup.kernels.play_out, self.size, GAMES_A_THREAD // 32, self.num_threads, *arguments)
        return lengths

    def _rows(self, rows: Any) -> Array:
        if not self._dealt:
            raise LudogymError("no game is dealt yet: reset the environment, or deal the whole batch with seeds")
        if rows is None or rows is self.all_rows:
            return self.all_rows
        rows = np.asarray(rows)
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            raise LudogymError("rows must be a flat array of whole numbers")
        rows = np.array(rows, np.int64)
        if len(rows) and rows.view(np.uint64).max() >= self.size:  # A negative row reads as a huge one.
            raise LudogymError(f"rows must be from 0 to {self.size - 1}")
        return rows

    @staticmethod
    def _one_a_row(name: str, values: Any, rows: Array, dtype: type) -> Array:
        values = np.array(values, dtype)
        if values.shape != rows.shape:
            raise LudogymError(f"expected {len(rows)} {name}, one a game, not an array of shape {values.shape}")
        return values
