"""Who sits where in an environment: the learner, and the virtual players around it."""

from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.errors import LudogymError, whole_number
from ludogym.envs.players import check_policy, take_turn


class Seating:
    """`opponents` is one policy for all the other seats, or one for each, in play order from the learner."""

    def __init__(self, batch: Batch, opponents: Any, seat: int | None) -> None:
        setup, others = batch.setup, batch.setup.num_players - 1
        policies = list(opponents) if isinstance(opponents, list | tuple) else [opponents] * others
        if len(policies) != others:
            raise LudogymError(f"opponents lists {len(policies)} policies; {others + 1} players need {others}")
        fewest = min(each.num_players for each in batch.setups)
        if fewest < setup.num_players and isinstance(opponents, list | tuple):
            raise LudogymError("with tables of several sizes, give one policy for all the opponents")
        self.batch = batch
        self.fixed_seat = None if seat is None else whole_number("seat", seat, 0, fewest - 1)
        self.learners = np.full(batch.size, self.fixed_seat or 0, np.int64)
        self.policies = list({id(policy): check_policy(policy, setup) for policy in policies}.values())
        identities = [id(policy) for policy in self.policies]
        self._policy_after = np.array([-1, *(identities.index(id(policy)) for policy in policies)])

    def sit(self, rows: Array) -> None:
        """Seat the learner in games that were just dealt."""
        if self.fixed_seat is None:
            self.batch.draw_seats(self.learners, rows)

    def play_until_learner(self, rows: Array) -> None:
        """Let the virtual players move, all games at once, until each game is over or waits for the learner."""
        batch = self.batch
        while len(rows := batch.waiting_for_others(self.learners, rows)):
            if len(self.policies) == 1:
                take_turn(self.policies[0], batch, rows)
                continue
            places = batch.players(rows) - self.learners[rows]
            owners = self._policy_after[places]  # A negative index counts back from the learner.
            for index, policy in enumerate(self.policies):
                if len(own := rows[owners == index]):
                    take_turn(policy, batch, own)


def make_seating(batch: Batch, opponents: Any, seat: int | None) -> Seating | None:
    if opponents is not None:
        return Seating(batch, opponents, seat)
    if seat is not None:
        raise LudogymError("seat needs opponents: with opponents=None the caller plays every seat")
    return None
