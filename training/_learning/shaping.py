"""Reward shaping: the user's `reward` function adds to the reward of each decision.

The function also takes the next observation, so it is called when the same seat decides again or its game ends.
"""

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.batch import Batch
from ludogym.envs.errors import LudogymError, shown
from ludogym.training._learning.buffer import OPEN, SeatBuffer
from ludogym.training._settings.hooks import Reward, blaming


class Shaping:
    """Calls the function. It keeps each seat's latest observation, since the buffer may hold bfloat16 or features."""

    def __init__(self, reward: Reward, batch: Batch) -> None:
        self.reward = reward
        self.batch = batch
        self.seen = np.zeros((batch.size, MAX_SEATS, batch.setup.layout.size), np.float32)

    def before_decisions(self, buffer: SeatBuffer, rows: Array, seats: Array, observations: Array) -> None:
        """Reward the previous decisions of seats that are about to decide again."""
        again = buffer.latest[rows, seats] != OPEN
        self._pay(buffer, rows[again], seats[again], observations[again], False)
        self.seen[rows, seats] = observations

    def before_ends(self, buffer: SeatBuffer, ended: Array) -> None:
        """Reward the last decisions of games that have ended, with each seat's final view as the next observation."""
        places, seats = np.nonzero(buffer.latest[ended] != OPEN)
        views = [
            self.batch.game(row).observation(seat) for row, seat in zip(ended[places], seats.tolist(), strict=True)
        ]
        self._pay(buffer, ended[places], seats, np.array(views, np.float32), True)

    def _pay(self, buffer: SeatBuffer, rows: Array, seats: Array, following: Array, ended: bool) -> None:
        if not (count := len(rows)):
            return
        decisions = buffer.latest[rows, seats]
        with blaming("reward"):
            answer = self.reward(self.seen[rows, seats], buffer.actions[decisions], following, np.full(count, ended))
        try:
            with np.errstate(over="ignore"):
                rewards: Array = np.asarray(answer, np.float32)
        except (TypeError, ValueError, RuntimeError):
            rewards = np.empty((), np.float32)
        if rewards.shape != (count,):
            found = f"shape {rewards.shape}" if rewards.ndim else shown(answer)
            raise LudogymError(f"reward must give one number a row, shape {(count,)}, not {found}", subject="reward")
        if not np.isfinite(rewards).all():
            raise LudogymError("reward gave NaN or infinity", subject="reward")
        buffer.rewards[decisions] += rewards
