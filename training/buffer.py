"""Rollouts in which several seats of one game learn, each from its own rewards and values."""

from collections.abc import Iterator
from functools import cache
from typing import Any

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
            out[index] = values[successor] - values[index] + gae_lambda * out[successor]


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
        self.actions, self.successors = np.zeros((2, room), np.int64)
        self.log_probabilities, self.estimates, self.rewards, self.advantages = np.zeros((4, room), np.float32)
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
        self.successors[new] = OPEN
        self.successors[before[before != OPEN]] = places[before != OPEN]
        self.latest[rows, seats] = places
        self.count += len(rows)

    def end_games(self, rows: Array, rewards: Array) -> None:
        """Give each seat its own reward, whoever made the last move."""
        latest = self.latest[rows, : rewards.shape[1]]
        self.successors[latest[latest != OPEN]] = FINAL
        self.rewards[latest[latest != OPEN]] = rewards[latest != OPEN]
        self.latest[rows] = OPEN

    def close(self, gae_lambda: float) -> None:
        """Work out the advantages, and pick exactly `size` decisions, so that every update has the same shape."""
        arrays = (self.successors, self.rewards, self.estimates)
        _kernel(estimate_advantages)(*arrays, gae_lambda, self.advantages[: self.count])
        self.chosen = np.flatnonzero(self.successors[: self.count] != OPEN)[: self.size]
        self.values = self.estimates[self.chosen]
        self.returns = self.values + self.advantages[self.chosen]

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        for places in self.random.permutation(self.chosen).reshape(-1, batch_size):
            values, advantages = self.estimates[places], self.advantages[places]
            columns = (
                places,
                self.actions[places],
                values,
                self.log_probabilities[places],
                advantages,
                values + advantages,
            )
            index, *tensors = (torch.as_tensor(column, device=self.device) for column in columns)
            observations, masks = self.observations.index_select(0, index), self.masks.index_select(0, index)
            yield MaskableRolloutBufferSamples._make([observations, *tensors, masks])

    def reset(self) -> None:
        """Keep only the open decisions."""
        waiting = self.latest != OPEN
        kept = self.latest[waiting]
        self.count = len(kept)
        for column in (self.observations, self.masks, self.actions, self.log_probabilities, self.estimates):
            column[: self.count] = column[kept]
        self.successors[: self.count] = OPEN
        self.latest[waiting] = np.arange(self.count)
