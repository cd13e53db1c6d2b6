"""The rollout buffer for turn-taking games, with generalised advantage estimation (GAE; Schulman et al., 2016).

Several seats of one game may be learning at once, so a decision's successor is not the next row. Each decision is
linked to the same seat's next decision, and every seat learns from its own rewards and values.
"""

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

# In place of the index of a decision's successor:
OPEN = -1  # The seat has not decided again yet, so this decision's outcome is unknown.
FINAL = -2  # The game ended before the seat decided again.

_CARRIED = ("observations", "masks", "actions", "rounds", "log_probabilities", "estimates", "states", "episodes")


def estimate_advantages(successors: Array, rewards: Array, values: Array, gae_lambda: float, out: Array) -> None:
    """GAE with gamma 1, along each seat's chain of decisions. An open decision only bootstraps those before it."""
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
    """Decisions in the order in which they were made, each linked to the same seat's next one in the same game.

    A seat's latest decision has no outcome yet, so it is carried into the next rollout. The class offers what
    MaskablePPO's `train` reads of a rollout buffer: `get`, `values` and `returns`.

    Args:
        size: How many decisions with a known outcome make a rollout.
        games: How many games are played at once.
        shape: The widths of the network's input and of the action mask.
        dtype: The number format of the network's inputs.
        device: Where those inputs are kept.
        random: The generator that shuffles the minibatches.
        state_size: How many numbers of each decision's raw state to keep in `states`. A state is the observation
            followed by the hidden cards, so the observation's size keeps just the observation.
    """

    def __init__(
        self,
        size: int,
        games: int,
        shape: tuple[int, int],
        dtype: Any,
        device: Any,
        random: Any,
        *,
        state_size: int = 0,
    ) -> None:
        self.size = size
        self.device = device
        self.random = random
        capacity = size + games * (2 * MAX_SEATS + 1)
        self.observations = torch.zeros(capacity, shape[0], dtype=dtype, device=device)
        self.masks = torch.zeros(capacity, shape[1], dtype=torch.bool, device=device)
        self.states = np.zeros((capacity, state_size), np.float32)
        self.actions, self.successors, self.rounds, self.episodes = np.zeros((4, capacity), np.int64)
        self.log_probabilities, self.estimates, self.rewards, self.advantages = np.zeros((4, capacity), np.float32)
        self.bonuses = np.zeros(capacity, np.float32)  # Added to the policy's advantages, but not to the returns.
        self.latest = np.full((games, MAX_SEATS), OPEN)  # The index of each seat's open decision.
        self.count = 0

    @property
    def full(self) -> bool:
        """Whether `size` decisions have a known outcome."""
        return self.count - int(np.count_nonzero(self.latest != OPEN)) >= self.size

    def add(
        self, rows: Array, seats: Array, observations: Tensor, masks: Tensor, actions: Array, logs: Array, values: Array
    ) -> None:
        """Append one decision for each of these games, with its action's log-probability and its value."""
        new = slice(self.count, self.count + len(rows))
        self.observations[new] = observations
        self.masks[new] = masks
        self.actions[new] = actions
        self.log_probabilities[new] = logs
        self.estimates[new] = values
        self.successors[new] = OPEN
        self.rewards[new] = 0
        places = np.arange(new.start, new.stop)
        before = self.latest[rows, seats]
        self.successors[before[before != OPEN]] = places[before != OPEN]
        self.latest[rows, seats] = places
        self.count += len(rows)

    def end_games(self, rows: Array, rewards: Array) -> None:
        """Give each seat's last decision that seat's own reward, whoever made the game's last move."""
        latest = self.latest[rows, : rewards.shape[1]]
        self.successors[latest[latest != OPEN]] = FINAL
        self.rewards[latest[latest != OPEN]] += rewards[latest != OPEN]
        self.latest[rows] = OPEN

    def close(self, gae_lambda: float) -> None:
        """Compute the advantages, and pick exactly `size` decisions, so that every update has the same shape."""
        self.advantages[: self.count] = self.along_seats(self.rewards, self.estimates, gae_lambda)
        self.bonuses[:] = 0
        self.chosen = np.flatnonzero(self.successors[: self.count] != OPEN)[: self.size]
        self.values = self.estimates[self.chosen]
        self.returns = self.values + self.advantages[self.chosen]

    def along_seats(self, rewards: Array, values: Array, gae_lambda: float) -> Array:
        """The GAE advantage of each decision, for any rewards and values."""
        advantages = np.empty(self.count, np.float32)
        _kernel(estimate_advantages)(self.successors, rewards, values, gae_lambda, advantages)
        return advantages

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        """One shuffled pass over the chosen decisions, as sb3-contrib's minibatches."""
        for places in self.random.permutation(self.chosen).reshape(-1, batch_size):
            values = self.estimates[places]
            advantages = self.advantages[places]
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
        """Start a rollout with only the open decisions: this buffer's, or those of the one filled before it."""
        source = after or self
        waiting = source.latest != OPEN
        kept = source.latest[waiting]
        self.count = len(kept)
        self._carry(source, kept)
        self.successors[: self.count] = OPEN
        self.rewards[: self.count] = 0
        self.latest[:] = OPEN
        self.latest[waiting] = np.arange(self.count)

    def _decisions(self, places: Array) -> tuple[Any, Tensor, Array]:
        """The network's inputs, the masks and the actions of these decisions."""
        index = self._tensor(places)
        return self.observations.index_select(0, index), self.masks.index_select(0, index), self.actions[places]

    def _carry(self, source: Self, kept: Array) -> None:
        for column in _CARRIED:
            getattr(self, column)[: len(kept)] = getattr(source, column)[kept]

    def _tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values, device=self.device)
