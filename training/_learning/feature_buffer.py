"""The rollout buffer of a network with a lens (a feature extractor). It stores features, so updates recompute none."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ludogym.envs.authoring.record import Array
from ludogym.policies.lens import Lens
from ludogym.training._learning.buffer import SeatBuffer
from ludogym.training._networks.move_network import Features, move_padding


class FeatureBuffer(SeatBuffer):
    """A `SeatBuffer` whose `observations` are the positions' features.

    Its minibatches number each decision's legal moves from 0, so that the softmax spans those and not every action.

    Attributes:
        moves: The features of every legal move of every decision, end to end. It grows as needed.
        starts: For each decision, the row of `moves` at which its legal moves begin.
        choices: How many legal moves it had.
        picks: Which of those was played, counted from 0.
    """

    def __init__(
        self, size: int, games: int, lens: Lens, actions: int, dtype: Any, device: Any, random: Any, state_size: int = 0
    ) -> None:
        super().__init__(size, games, (lens.position_notes, actions), dtype, device, random, state_size=state_size)
        self.moves = self.observations.new_empty(len(self.actions), lens.move_notes)
        self.starts, self.choices, self.picks = np.zeros((3, len(self.actions)), np.int64)
        self.num_moves = 0

    def add(
        self, rows: Array, seats: Array, observations: Any, masks: Tensor, actions: Array, logs: Array, values: Array
    ) -> None:
        count = len(rows)
        new = slice(self.count, self.count + count)
        places = observations.places.cpu().numpy()
        firsts = np.arange(count + 1) * masks.shape[1]  # Where each decision begins in the flattened masks.
        edges = np.searchsorted(places, firsts)
        self.picks[new] = np.searchsorted(places, firsts[:-1] + actions) - edges[:-1]
        self._append(new, observations.moves[: edges[-1]], np.diff(edges))
        super().add(rows, seats, observations.positions[:count], masks, actions, logs, values)

    def _append(self, decisions: slice, moves: Tensor, choices: Array) -> None:
        end = self.num_moves + len(moves)
        if end > len(self.moves):
            self.moves = torch.cat([self.moves, self.moves.new_empty(end, self.moves.shape[1])])
        self.moves[self.num_moves : end] = moves
        self.starts[decisions] = self.num_moves + choices.cumsum() - choices
        self.choices[decisions] = choices
        self.num_moves = end

    def _gather(self, decisions: Array, padding: int = 1) -> tuple[Tensor, Array, Array, Array]:
        """These decisions' moves' features; each move's decision; its place in the flattened masks; and the masks."""
        choices = self.choices[decisions]
        masks = np.arange(choices.max(initial=1)) < choices[:, None]
        places = np.flatnonzero(masks)
        rows, numbers = np.divmod(np.pad(places, (0, -len(places) % padding)), masks.shape[1])
        return self.moves.index_select(0, self._tensor(self.starts[decisions][rows] + numbers)), rows, places, masks

    def _decisions(self, places: Array) -> tuple[Any, Tensor, Array]:
        moves, rows, legal, masks = self._gather(places, move_padding(self.moves.dtype))
        positions = self.observations.index_select(0, self._tensor(places))
        return Features(positions, moves, *map(self._tensor, (rows, legal))), self._tensor(masks), self.picks[places]

    def _carry(self, source: Self, kept: Array) -> None:
        super()._carry(source, kept)
        moves = source._gather(kept)[0]
        self.num_moves = 0
        self.picks[: len(kept)] = source.picks[kept]
        self._append(slice(len(kept)), moves, source.choices[kept])
