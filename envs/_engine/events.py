"""The event log: what each seat has seen happen in each game of a batch.

It lies beside the state records, which therefore stay small, and exists only when events are asked for. `rings` has
its compiled side, and describes its layout.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ludogym.envs._engine.journal import MANY_EVENTS, Journal
from ludogym.envs._engine.kernels import STAY, Kernels, advance_logged, check_it_settles
from ludogym.envs._engine.rings import COLUMNS, Log, copy_events, read_events
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError

EVERYTHING = 2**62  # As `keep`: the whole history.
FIRST_CAPACITY = 64
GAMES_A_THREAD = 1024
NO_SEEDS = np.empty(0, np.uint64)
_AS_MANY_AS_FIT = np.empty(0, np.int64)

_Setup = Any  # A `ludogym.Setup`. It is built on this package, which therefore cannot import it.


def require_events(setup: _Setup, subject: str | None = None) -> None:
    if not setup.events:
        raise LudogymError(
            f"{setup.game} has no events, for a history or a bot with memory: its GameSpec lacks the witness rule",
            subject=subject,
        )


class EventLog:
    """The events of some games. The `Batch` or `Game` that owns it checks every argument and holds the lock.

    Each seat keeps its last `keep` events, and all those since its last decision.
    """

    journal: Journal | None = None  # The same history in words, where somebody may want it.

    def __init__(self, setup: _Setup, size: int, keep: int) -> None:
        if keep == EVERYTHING:
            self.journal = Journal(size)
        self.setup = setup
        self.keep = keep
        self._decided = len(setup.events) - 1  # The last type of event is the engine's own, `decided`.
        self.rings = np.zeros((size, setup.num_players, FIRST_CAPACITY, COLUMNS), np.int8)
        self.counts = np.zeros((size, setup.num_players), np.int64)
        self.marks = np.zeros_like(self.counts)

    def copy(self) -> EventLog:
        copy = object.__new__(EventLog)
        arrays = {"rings": self.rings.copy(), "counts": self.counts.copy(), "marks": self.marks.copy()}
        copy.__dict__ = self.__dict__ | arrays
        copy.journal = self.journal and self.journal.copy()
        return copy

    def argument(self) -> Log:
        """The log as kernels take it. It is valid until the rings grow."""
        return self.rings, self.counts, self.marks, self.keep, self._decided

    def grow(self, states: Array, paused_row: int) -> None:
        """Double the rings, since a game has paused for a full one."""
        if self.rings.shape[2] >= MANY_EVENTS:
            check_it_settles(self.setup, states[paused_row : paused_row + 1])
        self._make_room(self.rings.shape[2])

    def advance(
        self, states: Array, blanks: Array, rows: Array, orders: Array, seeds: Array = NO_SEEDS, threads: int | None = 1
    ) -> None:
        """Give each of these games an action, STAY or DEAL_NEXT. An illegal action forfeits."""
        if self.journal is None:
            return self._advance(states, blanks, rows, orders, seeds, threads)
        before = states.take(rows)
        self._advance(states, blanks, rows, orders, seeds, threads)
        self.journal.add(rows, orders, before, states.take(rows))

    def last(self, rows: Array, seats: Array, count: int) -> Array:
        """Each seat's last `count` events, padded in front with zeros. `count` must be at most `keep`."""
        return self._read(rows, seats, _AS_MANY_AS_FIT, count)

    def since(self, rows: Array, seats: Array, starts: Array) -> Array:
        """Each seat's events from the number in `starts` on, as far back as they are kept."""
        counts = self.counts[rows, seats]
        lengths = np.minimum(counts - starts, np.maximum(counts - self.marks[rows, seats], self.keep))
        lengths = lengths.clip(0, self.rings.shape[2])
        return self._read(rows, seats, lengths, int(lengths.max(initial=0)))

    def keep_at_least(self, keep: int) -> None:
        self.keep = max(self.keep, keep)
        self._make_room(keep)

    def restart(self, rows: Array, history: EventLog | None) -> None:
        """Begin these games anew: with no events, or with all those of the one game in `history`."""
        self.counts[rows] = self.marks[rows] = 0
        if self.journal:
            self.journal.restart(rows, history.journal if history else None)
        if history:
            self._make_room(int(history.counts.max()))
            self._kernels.bound(copy_events)(history.rings, np.zeros_like(rows), self.rings, rows, history.counts)
            self.counts[rows, : history.counts.shape[1]] = history.counts

    def forget_others(self, seat: int) -> None:
        """Erase every other seat's events from the one game here. The rings shrink too, lest their size be a clue."""
        self.journal = Journal(1)  # Its steps hold the true cards.
        count = int(self.counts[0, seat])
        rings = np.zeros((*self.counts.shape, max(FIRST_CAPACITY, 1 << count.bit_length()), COLUMNS), np.int8)
        rings[0, seat, :count] = self.rings[0, seat, :count]
        own = np.arange(self.counts.shape[1]) == seat
        self.rings = rings
        self.counts = self.counts * own
        self.marks = self.marks * own

    @property
    def _kernels(self) -> Kernels:
        kernels: Kernels = self.setup.kernels
        return kernels

    def _advance(
        self, states: Array, blanks: Array, rows: Array, orders: Array, seeds: Array, threads: int | None
    ) -> None:
        kernel = self._kernels.bound(advance_logged)
        while True:
            paused = np.empty(len(rows), np.bool_)
            arguments = (states, self.setup.kit, blanks, rows, orders, seeds, self.argument(), paused)
            run_sliced(kernel, len(rows), GAMES_A_THREAD, threads, *arguments)
            if not np.count_nonzero(paused):
                return
            rows = rows[paused]
            orders = np.full(len(rows), STAY)
            seeds = NO_SEEDS
            self.grow(states, rows[0])

    def _read(self, rows: Array, seats: Array, lengths: Array, width: int) -> Array:
        out = np.empty((len(rows), width * COLUMNS), np.int32)
        flat_rings = self.rings.reshape(*self.counts.shape, -1)
        self._kernels.bound(read_events)(flat_rings, self.counts, rows, seats, lengths, out)
        return out.reshape(len(rows), width, COLUMNS)

    def _make_room(self, events: int) -> None:
        """Let every ring hold more than this many events."""
        if events >= self.rings.shape[2]:
            rows = np.arange(len(self.rings))
            rings = np.zeros((*self.counts.shape, 1 << events.bit_length(), COLUMNS), np.int8)
            self._kernels.bound(copy_events)(self.rings, rows, rings, rows, self.counts)
            self.rings = rings
