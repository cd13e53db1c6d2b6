"""A game's history in words, for language models.

A game's `narrate` needs the whole state just after each event, which the compiled step does not keep. So the journal
notes the state before each move, and plays that move again, event by event, when somebody first asks for its words.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from ludogym.envs._engine.kernels import DEAL_NEXT, STAY, check_it_settles
from ludogym.envs.authoring.record import Array, copy_records, named
from ludogym.envs.authoring.table import NO_EVENT, Status

_Setup = Any  # A `ludogym.Setup`. It is built on this package, which therefore cannot import it.
MANY_EVENTS = 1000  # So many in one move suggest that the game may never stop.


def trace(setup: _Setup, states: Array, action: int) -> Iterator[None]:
    """Play a legal action, or with STAY only let the game proceed, in the one record of `states`.

    Yields after each event, until a seat is asked or the game is over.
    """
    for number in count():
        if number == MANY_EVENTS:
            check_it_settles(setup, states)
        setup.kernels.next_event(states, setup.kit, action)
        if states["event"][0] != NO_EVENT:
            yield
        if states["status"][0] != Status.PROCEEDING.value:
            return
        action = STAY


@dataclass(eq=False)
class _Step:
    """A deal, or a move and all that followed until the next decision. Copies of a game share their steps."""

    order: int  # An action, STAY or DEAL_NEXT.
    before: bytes  # The state record. A deal starts from the blank one instead.
    seed: int  # Only a deal uses it.
    heard: dict[int, list[str]] = field(default_factory=dict)  # The lines of each seat that has asked for them.

    def lines(self, setup: _Setup, seat: int) -> list[str]:
        if seat not in self.heard:
            self.heard[seat] = list(filter(None, self._narrate(setup, seat)))
        return self.heard[seat]

    def _narrate(self, setup: _Setup, seat: int) -> Iterator[str]:
        if self.order == DEAL_NEXT:
            states = copy_records(setup.blank)
            setup.kernels.start_one(states, np.uint64(self.seed))
        else:
            states = np.frombuffer(bytearray(self.before), setup.blank.dtype)
        state = named(states)
        is_move = self.order not in (STAY, DEAL_NEXT)
        if is_move and state.player == seat:  # Some moves, such as declining to defend, are no event.
            yield f"Your move: {setup.spec.describe(setup, state, self.order)}."
        for _ in trace(setup, states, self.order if is_move else STAY):
            yield setup.spec.narrate(setup, state, seat)


class Journal:
    """The steps of some games so far. It holds hidden cards, so a bot is given only its own seat's `lines`."""

    def __init__(self, size: int) -> None:
        self._steps: list[list[_Step]] = [[] for _ in range(size)]

    def add(self, rows: Array, orders: Array, before: Array, after: Array) -> None:
        """Note the orders that these games were given. `before` and `after` hold a state record for each row."""
        for index, (row, order) in enumerate(zip(rows.tolist(), orders.tolist(), strict=True)):
            if order == DEAL_NEXT:
                self._steps[row] = [_Step(order, b"", int(after["seed"][index]))]
            elif before["status"][index] != Status.OVER.value and not after["forfeited"][index]:
                self._steps[row].append(_Step(order, before[index].tobytes(), 0))

    def restart(self, rows: Array, source: Journal | None) -> None:
        """Begin these games anew: with no steps, or with those of the one game in `source`."""
        for row in rows.tolist():
            self._steps[row] = list(source._steps[0]) if source else []

    def copy(self) -> Journal:
        twin = Journal(0)
        twin._steps = [list(steps) for steps in self._steps]
        return twin

    def lines(self, setup: _Setup, row: int, seat: int) -> list[str]:
        """All that a seat has seen and done in one game, oldest first."""
        return [line for step in self._steps[row] for line in step.lines(setup, seat)]
