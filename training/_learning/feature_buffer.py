"""A rollout that keeps a lens's features, so that the update need not compute them again."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ludogym.envs.authoring.record import Array
from ludogym.policies.lens import Lens
from ludogym.training._learning.buffer import SeatBuffer
from ludogym.training._networks.move_network import Features, move_padding


class FeatureBuffer(SeatBuffer):
    """`observations` holds the positions' features, and `moves` those of their legal moves, end to end.

    Its minibatches number each decision's legal moves from 0, so that the softmax spans those and not every action.
    """

    def __init__(self, size: int, games: int, lens: Lens, actions: int, dtype: Any, device: Any, random: Any) -> None:
        super().__init__(size, games, (lens.position_notes, actions), dtype, device, random)
        self.moves = self.observations.new_empty(len(self.actions), lens.move_notes)
        self.starts, self.choices, self.picks = np.zeros((3, len(self.actions)), np.int64)
        self.num_moves = 0

    def add(
        self, rows: Array, seats: Array, observations: Any, masks: Tensor, actions: Array, logs: Array, values: Array
    ) -> None:
        count, places = len(rows), observations.places.cpu().numpy()
        new, firsts = slice(self.count, self.count + count), np.arange(count + 1) * masks.shape[1]
        edges = np.searchsorted(places, firsts)
        self.picks[new] = np.searchsorted(places, firsts[:-1] + actions) - edges[:-1]
        self._append(new, observations.moves[: edges[-1]], np.diff(edges))
        super().add(rows, seats, observations.positions[:count], masks, actions, logs, values)

    def _append(self, decisions: slice, moves: Tensor, choices: Array) -> None:
        end = self.num_moves + len(moves)
        if end > len(self.moves):
            self.moves = torch.cat([self.moves, self.moves.new_empty(end, self.moves.shape[1])])
        self.moves[self.num_moves : end] = moves
        self.starts[decisions], self.choices[decisions] = self.num_moves + choices.cumsum() - choices, choices
        self.num_moves = end

    def _gather(self, decisions: Array, padding: int = 1) -> tuple[Tensor, Array, Array, Array]:
        """Their moves, the decision of each, its place in the masks, and those masks."""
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
        moves, self.num_moves = source._gather(kept)[0], 0
        self.picks[: len(kept)] = source.picks[kept]
        self._append(slice(len(kept)), moves, source.choices[kept])
