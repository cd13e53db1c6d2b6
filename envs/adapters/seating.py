"""Who sits where in an environment: the learner, and the virtual players around it."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ludogym.envs._bots.compiled import CompiledBot
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.errors import LudogymError, whole_number
from ludogym.envs.players import ask_each_bot, check_policy, prepare, take_turn

_CALLER = -1  # In place of a policy's index: the caller moves for this seat.


class _Lineup(NamedTuple):
    given: Any  # The opponents as the user named them.
    policies: list[Any]  # One for each other seat, in play order from the learner. None leaves it to the caller.

    def copyable(self) -> Any:
        """`given`, with each torch module or SB3 model replaced by its bot: a model in training cannot be copied."""

        def replaced(given: Any, policy: Any) -> Any:
            is_model = getattr(policy, "seats_a_model", False) is True and not isinstance(given, str | os.PathLike)
            return policy if is_model else given

        if not any(getattr(policy, "seats_a_model", False) is True for policy in self.policies):
            return self.given
        if isinstance(self.given, Mapping):
            return dict(zip(self.given, map(replaced, self.given.values(), self.policies), strict=True))
        if isinstance(self.given, list | tuple):
            return list(map(replaced, self.given, self.policies))
        return replaced(self.given, self.policies[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return _Lineup, (self.copyable(), self.policies)


class Seating:
    """The bots of each game in a batch, and the learner's seat.

    `opponents` is one policy for all the other seats, or one for each, in play order from the learner. Each game has a
    lineup of its own, since new opponents wait for that game's next deal.
    """

    def __init__(self, batch: Batch, opponents: Any, seat: int | None, *, given: Any = None, events: int = 0) -> None:
        self.batch = batch
        self._events = events
        self._lineups = [self._line_up(opponents, given)]
        self._current = np.zeros(batch.size, np.int64)  # Each game's lineup.
        self._upcoming = self._current  # The very same array, unless a swap waits for some game's deal.
        self.fix_seat(seat)
        self.learners = batch.players()  # The seat whose view the caller gets.
        self._first_seats = self.learners.copy()  # Where each lineup is counted from.
        self._index_policies(self._lineups)

    def fix_seat(self, seat: int | None) -> None:
        """The learner's seat in later games; None draws one for each."""
        fewest = min(each.num_players for each in self.batch.setups)
        self.fixed_seat = None if seat is None else whole_number("seat", seat, 0, fewest - 1)

    def swap(self, changes: list[tuple[Any, Any, Any]]) -> None:
        """Seat new opponents from the next deal on. A change is `(rows, opponents, given)`; a bad one cancels all."""
        lineups = [*self._lineups, *(self._line_up(opponents, given) for _, opponents, given in changes)]
        upcoming = self._upcoming.copy()
        for index, (rows, _, _) in enumerate(changes, len(self._lineups)):
            upcoming[rows] = index
        self._index_policies(lineups)
        self._upcoming = upcoming
        self._drop_unused()

    def given(self, row: int) -> Any:
        """The opponents of that game's next deal, as the user named them."""
        return self._lineups[self._upcoming[row]].given

    def copyable(self, row: int) -> Any:
        """Like `given`, in a form that can be copied and pickled."""
        return self._lineups[self._upcoming[row]].copyable()

    def callers_seats(self, row: int) -> list[int]:
        """The seats that no bot takes at that game's next deal, when the learner's seat is fixed."""
        lineup = [None, *self._lineups[self._upcoming[row]].policies]
        places = [place for place, policy in enumerate(lineup) if policy is None]
        return sorted(((self.fixed_seat or 0) + place) % len(lineup) for place in places)

    def sit(self, rows: Array, *, loaded: bool = False) -> None:
        """Seat the learner in games that were just dealt. In one that was loaded, it takes the seat to act."""
        if self.fixed_seat is not None:
            self.learners[rows] = self.fixed_seat
        elif loaded:
            self.learners[rows] = self.batch.players(rows)
        else:
            self.batch.draw_seats(self.learners, rows)
        self._first_seats[rows] = self.learners[rows]
        if self._upcoming is not self._current and len(rows):
            self._current[rows] = self._upcoming[rows]
            self._drop_unused()

    def keep_seats(self, seats: Array | int) -> None:
        """Record the seats that compiled code has given the learner, in every game."""
        self.learners[:] = self._first_seats[:] = seats

    def play_until_learner(self, rows: Array) -> None:
        """Let the virtual players move, all games at once, until each game is over or waits for the learner."""
        batch = self.batch
        while len(rows := batch.waiting_for_others(self.learners, rows)):
            if self._one_policy:
                take_turn(self.policies[0], batch, rows)
                continue
            players = batch.players(rows)
            places = players - self._first_seats[rows]  # A negative one counts back from the learner.
            owners = self._owners[self._current[rows], places]
            self.learners[rows[owners == _CALLER]] = players[owners == _CALLER]
            ask_each_bot(self.policies, batch, rows, owners)

    def _line_up(self, opponents: Any, given: Any) -> _Lineup:
        setup = self.batch.setup
        others = self.batch.setup.num_players - 1
        policies = list(opponents) if isinstance(opponents, list | tuple) else [opponents] * others
        if len(policies) != others:
            message = f"opponents lists {len(policies)} policies; {others + 1} players need {others}"
            raise LudogymError(message, subject="opponents")
        if isinstance(opponents, list | tuple) and any(each.num_players <= others for each in self.batch.setups):
            message = "with tables of several sizes, give one policy for all the opponents"
            raise LudogymError(message, subject="opponents")
        seated = {id(policy): check_policy(policy, setup) for policy in _distinct(policies)}
        return _Lineup(opponents if given is None else given, [seated.get(id(policy)) for policy in policies])

    def _index_policies(self, lineups: list[_Lineup]) -> None:
        policies = _distinct([policy for lineup in lineups for policy in lineup.policies])
        prepare(self.batch, policies, self._events)
        index = {id(None): _CALLER} | {id(policy): number for number, policy in enumerate(policies)}
        self._lineups = lineups
        self.policies = policies
        self._owners = np.array([[_CALLER, *(index[id(policy)] for policy in each.policies)] for each in lineups])
        self._one_policy = not self._owners[:, 1:].any()
        self.bot = CompiledBot.of(policies[0], self.batch.setup) if policies else None
        # Whether one built-in bot makes all the other moves, with no swap to come, so that no step needs Python.
        self.is_compiled = self._one_policy and len(lineups) == 1 and bool(self.bot or not policies)

    def _drop_unused(self) -> None:
        """Let go of the bots that no game has or waits for, so that swapping in every checkpoint holds no memory."""
        used = np.zeros(len(self._lineups), np.bool_)
        used[self._current] = used[self._upcoming] = True
        if not used.all():
            numbers = used.cumsum() - 1
            self._current = numbers[self._current]
            self._upcoming = numbers[self._upcoming]
            self._index_policies([lineup for lineup, kept in zip(self._lineups, used, strict=True) if kept])
        if np.array_equal(self._current, self._upcoming):
            self._upcoming = self._current


def make_seating(
    batch: Batch, opponents: Any, seat: int | None, *, given: Any = None, events: int = 0
) -> Seating | None:
    """None where the caller plays every seat, which needs no seating."""
    if opponents is not None:
        return Seating(batch, opponents, seat, given=given, events=events)
    if seat is not None:
        raise LudogymError("seat needs opponents: with opponents=None the caller plays every seat", subject="seat")
    prepare(batch, [], events)
    return None


def _distinct(policies: list[Any]) -> list[Any]:
    return list({id(policy): policy for policy in policies if policy is not None}.values())
