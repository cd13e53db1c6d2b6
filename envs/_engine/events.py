"""Each seat's events, kept beside the state records by kernels that run only when events are asked for.

A seat has a ring of the events as it saw them: event `n` lies at `n % capacity`. The ring holds the last `keep`, and
all from the seat's mark on, which is its last decision. Compiled code cannot allocate, so a game whose ring is full
pauses between two events until Python has doubled the rings.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ludogym.envs._engine.engine import answer, clear_table, forfeit, list_legal, next_seed
from ludogym.envs._engine.journal import Journal
from ludogym.envs._engine.kernels import DEAL_NEXT, STAY, Kernels
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.contract import proceed, witness
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NO_CARD, NO_EVENT, NOBODY, Kit, Status, Table, is_allowed
from ludogym.envs.errors import LudogymError

COLUMNS = 5
EVERYTHING = 2**62  # As `keep`.
FIRST_CAPACITY = 64
GAMES_A_THREAD = 1024
NO_SEEDS = np.empty(0, np.uint64)

_Setup = Any  # A `ludogym.Setup`. It is built on this package, which therefore cannot import it.


@rule
def append(rings: Array, counts: Array, seat: int, event: Any) -> None:
    slot = rings[seat, counts[seat] & (rings.shape[1] - 1)]
    slot[0], slot[1], slot[2], slot[3], slot[4] = event
    counts[seat] += 1


@rule
def announce(state: Table, kit: Kit, rings: Array, counts: Array) -> None:
    for seat in range(state.num_players):
        event = witness(state, kit, seat)
        if event[0] != NO_EVENT:
            append(rings, counts, seat, event)


@rule
def oldest_kept(count: int, mark: int, keep: int) -> int:
    return min(mark, max(count - keep, 0))


@rule
def has_room(rings: Array, counts: Array, marks: Array, keep: int) -> bool:
    room = True
    for seat in range(len(counts)):
        room &= counts[seat] - oldest_kept(counts[seat], marks[seat], keep) < rings.shape[1]
    return room


def advance_keeping(
    first: int,
    last: int,
    states: Array,
    kits: Array,
    blanks: Array,
    rows: Array,
    orders: Array,
    seeds: Array,
    log: tuple[Array, Array, Array, int, int],
    full: Array,
) -> None:
    """Give each game an action, STAY or DEAL_NEXT. Every state ends as it does when no events are kept."""
    kit, (all_rings, all_counts, all_marks, keep, decided) = kits[0], log
    for index in range(first, last):
        row, order = rows[index], orders[index]
        state, rings, counts, marks = states[row], all_rings[row], all_counts[row], all_marks[row]
        acting = is_allowed(state, order)
        if order == DEAL_NEXT:
            clear_table(states, blanks, row, seeds[index] if len(seeds) else next_seed(state))
            for seat in range(len(counts)):
                counts[seat] = marks[seat] = 0
        elif not acting and order != STAY and state.status == Status.ASKING:
            forfeit(state)
        while acting or (state.status == Status.PROCEEDING and has_room(rings, counts, marks, keep)):
            actor, before, state.event = state.player, state.event, NO_EVENT
            if acting:
                marks[actor] = counts[actor]
                answer(state, kit, order)
            else:
                proceed(state, kit)
            if state.event == NO_EVENT:
                state.event = before
            else:
                announce(state, kit, rings, counts)
            if acting and counts[actor] == marks[actor]:  # The game told the seat nothing of its own decision.
                append(rings, counts, actor, (decided, 0, NO_CARD, NOBODY, order))
            acting = False
        list_legal(state, kit)
        full[index] = not has_room(rings, counts, marks, keep)


def read_events(rings: Array, counts: Array, rows: Array, seats: Array, lengths: Array, out: Array) -> None:
    """Write each seat's newest events at the end of its row of `out`."""
    for index, row in enumerate(rows):
        ring, count = rings[row, seats[index]], counts[row, seats[index]]
        for back in range(1, lengths[index] + 1):
            for column in range(COLUMNS):
                out[index, out.shape[1] - back, column] = ring[(count - back) & (len(ring) - 1), column]


def copy_events(sources: Array, picks: Array, rings: Array, rows: Array, counts: Array) -> None:
    """From rings of one capacity to those of another that is large enough. `counts` are those of the sources."""
    for index, row in enumerate(rows):
        for seat in range(sources.shape[1]):
            source, ring, count = sources[picks[index], seat], rings[row, seat], counts[picks[index], seat]
            for number in range(max(count - len(source), 0), count):
                for column in range(COLUMNS):
                    ring[number & (len(ring) - 1), column] = source[number & (len(source) - 1), column]


def require_events(setup: _Setup, subject: str | None = None) -> None:
    if not setup.events:
        raise LudogymError(
            f"{setup.game} has no events, for a history or a bot with memory: its GameSpec lacks the witness rule",
            subject=subject,
        )


class EventLog:
    """The events of some games. Its owner checks every argument and holds the lock."""

    journal: Journal | None = None  # The same history in words, where somebody may want it.

    def __init__(self, setup: _Setup, size: int, keep: int) -> None:
        if keep == EVERYTHING:
            self.journal = Journal(size)
        self.setup, self.keep, self._decided = setup, keep, len(setup.events) - 1
        self.rings = np.zeros((size, setup.num_players, FIRST_CAPACITY, COLUMNS), np.int8)
        self.counts = np.zeros((size, setup.num_players), np.int64)
        self.marks = np.zeros_like(self.counts)

    def copy(self) -> EventLog:
        copy = object.__new__(EventLog)
        arrays = {"rings": self.rings.copy(), "counts": self.counts.copy(), "marks": self.marks.copy()}
        copy.__dict__ = self.__dict__ | arrays
        copy.journal = self.journal and self.journal.copy()
        return copy

    def advance(
        self, states: Array, blanks: Array, rows: Array, orders: Array, seeds: Array = NO_SEEDS, threads: int | None = 1
    ) -> None:
        """Give each of these games an action, STAY or DEAL_NEXT. An illegal action forfeits."""
        if self.journal is None:
            return self._advance(states, blanks, rows, orders, seeds, threads)
        before = states.take(rows)
        self._advance(states, blanks, rows, orders, seeds, threads)
        self.journal.add(rows, orders, before, states.take(rows))

    def _advance(
        self, states: Array, blanks: Array, rows: Array, orders: Array, seeds: Array, threads: int | None
    ) -> None:
        kernel = self._kernels.bound(advance_keeping)
        while True:
            log, full = (self.rings, self.counts, self.marks, self.keep, self._decided), np.empty(len(rows), np.bool_)
            arguments = (states, self.setup.kit, blanks, rows, orders, seeds, log, full)
            run_sliced(kernel, len(rows), GAMES_A_THREAD, threads, *arguments)
            if not np.count_nonzero(full):
                return
            self._make_room(self.rings.shape[2])
            rows = rows[full]
            orders = np.full(len(rows), STAY)

    def read(self, rows: Array, seats: Array, lengths: Array, width: int) -> Array:
        """Each seat's last `length` events, padded in front to `width`."""
        out = np.zeros((len(rows), width, COLUMNS), np.int32)
        self._kernels.bound(read_events)(self.rings, self.counts, rows, seats, lengths, out)
        return out

    def last(self, rows: Array, seats: Array, count: int) -> Array:
        return self.read(rows, seats, np.minimum(self.counts[rows, seats], count), count)

    def since(self, rows: Array, seats: Array, starts: Array) -> Array:
        """Each seat's events from that number on, as far back as they are kept."""
        counts = self.counts[rows, seats]
        lengths = np.minimum(counts - starts, np.maximum(counts - self.marks[rows, seats], self.keep))
        return self.read(rows, seats, lengths, int(lengths.max(initial=0)))

    def keep_at_least(self, keep: int) -> None:
        self.keep = max(self.keep, keep)
        self._make_room(self.keep)

    def restart(self, rows: Array, history: EventLog | None) -> None:
        """Begin these games anew: with no events, or with all those of one game."""
        self.counts[rows] = self.marks[rows] = 0
        if self.journal:
            self.journal.restart(rows, history.journal if history else None)
        if history:
            self._make_room(int(history.counts.max()))
            self._kernels.bound(copy_events)(history.rings, np.zeros_like(rows), self.rings, rows, history.counts)
            self.counts[rows, : history.counts.shape[1]] = history.counts

    def forget_others(self, seat: int) -> None:
        """Erase every other seat's events from the one game here, and what the capacity says of their number."""
        self.journal = Journal(1)  # Its steps hold the true cards.
        count = int(self.counts[0, seat])
        rings = np.zeros((*self.counts.shape, max(FIRST_CAPACITY, 1 << count.bit_length()), COLUMNS), np.int8)
        rings[0, seat, :count] = self.rings[0, seat, :count]
        own = np.arange(self.counts.shape[1]) == seat
        self.rings, self.counts, self.marks = rings, self.counts * own, self.marks * own

    @property
    def _kernels(self) -> Kernels:
        kernels: Kernels = self.setup.kernels
        return kernels

    def _make_room(self, events: int) -> None:
        """Let every ring hold more than this many."""
        if events >= self.rings.shape[2]:
            rows = np.arange(len(self.rings))
            rings = np.zeros((*self.counts.shape, 1 << events.bit_length(), COLUMNS), np.int8)
            self._kernels.bound(copy_events)(self.rings, rows, rings, rows, self.counts)
            self.rings = rings
