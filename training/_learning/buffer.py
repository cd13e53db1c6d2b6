"""Rollouts in which several seats of one game learn, each from its own rewards and values."""

from collections.abc import Iterator
from functools import cache
from typing import Any, Self

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from torch import Tensor

from ludogym.envs.authoring.compiler import compile_kernel
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS

OPEN, FINAL = -1, -2  # In place of a decision's successor: not made yet, or the game ended first.


def estimate_advantages(successors: Array, rewards: Array, values: Array, gae_lambda: float, out: Array) -> None:
    """GAE with gamma 1, along each seat's chain of decisions. An open decision lends its value and nothing more."""
    for index in range(len(out) - 1, -1, -1):
        successor = successors[index]
        if successor == OPEN:
            out[index] = 0
        elif successor == FINAL:
            out[index] = rewards[index] - values[index]
        else:
            out[index] = rewards[index] + values[successor] - values[index] + gae_lambda * out[successor]


_kernel = cache(compile_kernel)


class SeatBuffer:
    """Decisions in the order made, each linked to the same seat's next one in the same game.

    A seat's latest decision has no outcome yet, so it stays for the next rollout. It offers what MaskablePPO's
    `train` reads of a rollout buffer: `get`, `values` and `returns`.
    """

    def __init__(self, size: int, games: int, shape: tuple[int, int], dtype: Any, device: Any, random: Any) -> None:
        self.size, self.device, self.random = size, device, random
        room = size + games * (2 * MAX_SEATS + 1)
        self.observations = torch.zeros(room, shape[0], dtype=dtype, device=device)
        self.masks = torch.zeros(room, shape[1], dtype=torch.bool, device=device)
        self.actions, self.successors, self.rounds = np.zeros((3, room), np.int64)
        self.log_probabilities, self.estimates, self.rewards, self.advantages = np.zeros((4, room), np.float32)
        self.bonuses = np.zeros(room, np.float32)  # Added to the advantages, but not to the returns.
        self.latest = np.full((games, MAX_SEATS), OPEN)
        self.count = 0

    @property
    def full(self) -> bool:
        return self.count - int(np.count_nonzero(self.latest != OPEN)) >= self.size

    def add(
        self, rows: Array, seats: Array, observations: Tensor, masks: Tensor, actions: Array, logs: Array, values: Array
    ) -> None:
        places, before = np.arange(self.count, self.count + len(rows)), self.latest[rows, seats]
        new = slice(self.count, self.count + len(rows))
        self.observations[new], self.masks[new] = observations, masks
        self.actions[new], self.log_probabilities[new], self.estimates[new] = actions, logs, values
        self.successors[new], self.rewards[new] = OPEN, 0
        self.successors[before[before != OPEN]] = places[before != OPEN]
        self.latest[rows, seats] = places
        self.count += len(rows)

    def end_games(self, rows: Array, rewards: Array) -> None:
        """Give each seat its own reward, whoever made the last move."""
        latest = self.latest[rows, : rewards.shape[1]]
        self.successors[latest[latest != OPEN]] = FINAL
        self.rewards[latest[latest != OPEN]] += rewards[latest != OPEN]
        self.latest[rows] = OPEN

    def close(self, gae_lambda: float) -> None:
        """Work out the advantages, and pick exactly `size` decisions, so that every update has the same shape."""
        self.advantages[: self.count] = self.along_seats(self.rewards, self.estimates, gae_lambda)
        self.chosen = np.flatnonzero(self.successors[: self.count] != OPEN)[: self.size]
        self.values = self.estimates[self.chosen]
        self.returns = self.values + self.advantages[self.chosen]

    def along_seats(self, rewards: Array, values: Array, gae_lambda: float) -> Array:
        """The advantage of each decision, by any rewards and values."""
        advantages = np.empty(self.count, np.float32)
        _kernel(estimate_advantages)(self.successors, rewards, values, gae_lambda, advantages)
        return advantages

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        for places in self.random.permutation(self.chosen).reshape(-1, batch_size):
            values, advantages = self.estimates[places], self.advantages[places]
            inputs, masks, actions = self._decisions(places)
            columns = (
                actions,
                values,
                self.log_probabilities[places],
                advantages + self.bonuses[places],
                values + advantages,
            )
            yield MaskableRolloutBufferSamples._make([inputs, *map(self._tensor, columns), masks])

    def reset(self, *, after: Self | None = None) -> None:
        """Keep only the open decisions: this buffer's, or those of the one that was filled before it."""
        source = after or self
        waiting = source.latest != OPEN
        kept = source.latest[waiting]
        self.count = len(kept)
        self._carry(source, kept)
        self.successors[: self.count], self.rewards[: self.count] = OPEN, 0
        self.latest[:] = OPEN
        self.latest[waiting] = np.arange(self.count)

    def _decisions(self, places: Array) -> tuple[Any, Tensor, Array]:
        """The network's inputs, the masks and the actions."""
        index = self._tensor(places)
        return self.observations.index_select(0, index), self.masks.index_select(0, index), self.actions[places]

    def _carry(self, source: Self, kept: Array) -> None:
        for column in ("observations", "masks", "actions", "rounds", "log_probabilities", "estimates"):
            getattr(self, column)[: len(kept)] = getattr(source, column)[kept]

    def _tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values, device=self.device)
