"""`Decisions`: the batch of plain tensors that an `Algorithm` is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ludogym.envs.errors import LudogymError, shown
from ludogym.training._learning.buffer import FINAL, OPEN, SeatBuffer

_ABSENT: Any = None


@dataclass(frozen=True, eq=False)
class Decisions:
    """Some of the learner's decisions, as torch tensors with one row for each. An `Algorithm` works on these.

    `len(batch)` counts the rows, and `batch[index]` selects some by a slice, a mask or a tensor of indices. In a
    rollout every field is filled. One that you make needs only `observations` and `masks`; the rest are then None.

    Attributes:
        observations: What the acting seat knew, float32 of shape (n, size).
        masks: Its legal actions, booleans of shape (n, actions).
        episodes: A random int64 that all of one seat's decisions in one game share. `episodes % 10 == 0` picks a tenth
            of the episodes.
        actions: The move that was played.
        log_probs: The logarithm of the probability with which `act` chose it.
        values: The value that `act` gave the position.
        advantages: GAE advantages along the seat's own decisions, not normalised. `haste` and `critic` act on these.
        returns: The lambda-returns, which are the targets for the values.
        rewards: The seat's reward between this decision and its next, with any shaping.
        ended: Whether the game ended before the seat decided again.
        next_observations: The observation at the same seat's next decision. Where `ended`, this decision's own.
        next_masks: The legal actions there.
    """

    observations: Tensor
    masks: Tensor
    episodes: Tensor = _ABSENT
    actions: Tensor = _ABSENT
    log_probs: Tensor = _ABSENT
    values: Tensor = _ABSENT
    advantages: Tensor = _ABSENT
    returns: Tensor = _ABSENT
    rewards: Tensor = _ABSENT
    ended: Tensor = _ABSENT
    next_observations: Tensor = _ABSENT
    next_masks: Tensor = _ABSENT

    def __len__(self) -> int:
        return len(self.masks)

    def __getitem__(self, index: Any) -> "Decisions":
        if not isinstance(index, slice):
            index = torch.arange(len(self), device=self.masks.device)[index].reshape(-1)
        return Decisions(**{name: _rows(column, index) for name, column in self._columns().items()})

    @staticmethod
    def cat(batches: Sequence["Decisions"]) -> "Decisions":
        """Join batches end to end, as a replay buffer does.

        Args:
            batches: At least one batch.

        Returns:
            Their rows in order, with the fields that all of them have.
        """
        if not isinstance(batches, Sequence) or {type(batch) for batch in batches} != {Decisions}:
            raise LudogymError(f"batches must be a list of Decisions, not {shown(batches)}", subject="batches")
        columns = [batch._columns() for batch in batches]
        shared = set(columns[0]).intersection(*columns)
        return Decisions(**{name: torch.cat([each[name] for each in columns]) for name in shared})

    def _columns(self) -> dict[str, Tensor]:
        return {name: column for name, column in vars(self).items() if column is not None}


def _rows(column: Tensor, index: slice | Tensor) -> Tensor:
    return column[index] if isinstance(index, slice) else column.index_select(0, index)


def decisions_in(buffer: SeatBuffer, observation_size: int) -> Decisions:
    """A copy of every decision of a closed buffer whose outcome is known, in the order in which they were made."""
    places = np.flatnonzero(buffer.successors[: buffer.count] != OPEN)
    ended = buffer.successors[places] == FINAL
    following = np.where(ended, places, buffer.successors[places])
    values = buffer.estimates[places]
    advantages = buffer.advantages[places]
    columns = {
        "observations": buffer.states[places, :observation_size],
        "masks": buffer.masks[places],
        "episodes": buffer.episodes[places],
        "actions": buffer.actions[places],
        "log_probs": buffer.log_probabilities[places],
        "values": values,
        "advantages": advantages + buffer.bonuses[places],
        "returns": values + advantages,
        "rewards": buffer.rewards[places],
        "ended": ended,
        "next_observations": buffer.states[following, :observation_size],
        "next_masks": buffer.masks[following],
    }
    return Decisions(**{name: torch.as_tensor(column, device=buffer.device) for name, column in columns.items()})
