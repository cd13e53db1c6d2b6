"""The network that scores each legal move from the features that a lens (a feature extractor) computes for it.

As in DouZero, one small network is run once for each legal move, so its weights are shared between all actions.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ludogym.envs._engine.kernels import Kernels
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.record import Array
from ludogym.envs.setup import Setup
from ludogym.policies._inference.layers import Layers
from ludogym.policies._inference.network import LOGIT, ROWS_A_THREAD, VALUE
from ludogym.policies.lens import Lens, take_notes
from ludogym.training._networks.model import PADDING, SAMPLED_MOVES, Trainable, sample_decisions

LEAST_SPREAD = 0.2  # The floor on a feature's standard deviation, so that one that hardly varies is not blown up.
LOGIT_SCALE = 4.0  # Good logits are far larger than values, and Adam would move both at the same pace.


def note_rows(
    first: int, last: int, kits: Array, observations: Array, masks: Array, starts: Array, positions: Array, moves: Array
) -> None:
    for row in range(first, last):
        take_notes(kits[0], observations[row], masks[row], positions[row], moves[starts[row] :])


@cache
def _kernel(kernels: Kernels, lens: Lens) -> Callable[..., None]:
    return kernels.compile(note_rows, {take_notes: lens.take_notes})


def notes(
    setup: Setup, lens: Lens, observations: Array, masks: Array, threads: int = 1, padding: int = 1
) -> tuple[Array, Array, Array]:
    """The features of each position, those of each legal move, and each move's place in the flattened masks.

    Rows of zeros bring the moves to a multiple of `padding`. They have no place.
    """
    places = np.flatnonzero(masks)
    starts = np.searchsorted(places, np.arange(len(masks)) * masks.shape[1]) * lens.move_notes
    positions = np.empty((len(masks), lens.position_notes), np.float32)
    moves = np.empty((len(places) + -len(places) % padding, lens.move_notes), np.float32)
    moves[len(places) :] = 0
    arguments = (setup.kit, observations, masks.view(np.int8), starts, positions, moves.ravel())
    run_sliced(_kernel(setup.kernels, lens), len(masks), ROWS_A_THREAD, threads, *arguments)
    return positions, moves, places


class Features(NamedTuple):
    """What a lens gives for some decisions."""

    positions: Tensor
    moves: Tensor  # Each legal move in turn, then any padding.
    rows: Tensor  # The position of each of those.
    places: Tensor  # Each legal move's place in the flattened masks.


def move_padding(dtype: Any) -> int:
    """The multiple to which a batch's moves are padded: see PADDING."""
    return 1 if dtype == torch.float32 else 4 * PADDING


class MoveNetwork(Trainable):
    """A perceptron from the features of a position and a move to that move's logit and expected reward."""

    def __init__(
        self, setups: Sequence[Setup], hidden: Sequence[int], lens: Lens, *, sampled_moves: int = SAMPLED_MOVES
    ) -> None:
        super().__init__()
        self.setup = setups[0]
        self.lens = lens
        sample = notes(self.setup, lens, *sample_decisions(setups, moves=sampled_moves))[:2]
        self.register_buffer("mean", torch.tensor(np.hstack([part.mean(0) for part in sample])))
        self.register_buffer("spread", torch.tensor(np.hstack([part.std(0) for part in sample]).clip(LEAST_SPREAD)))
        self.register_buffer("scale", torch.ones(2).index_fill(0, torch.tensor(LOGIT), LOGIT_SCALE), persistent=False)
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in pairwise([len(self.mean), *hidden, 2]))
        for layer in self.layers:
            nn.init.normal_(layer.weight, std=(0.01 if layer is self.layers[-1] else 1) / layer.in_features**0.5)
            nn.init.zeros_(layer.bias)

    def folded(self) -> list[tuple[Tensor, Tensor]]:
        first, *middle, last = self.layers
        weight = first.weight / self.spread
        return [
            (weight, first.bias - weight @ self.mean),
            *((layer.weight, layer.bias) for layer in middle),
            (last.weight * self.scale[:, None], last.bias * self.scale),
        ]

    @torch.no_grad()
    def start_from(self, layers: Layers) -> None:
        for layer, saved in zip(self.layers, layers, strict=True):
            for parameter, tensor in zip((layer.weight, layer.bias), saved, strict=True):
                parameter.copy_(torch.tensor(tensor))
        first, last = self.layers[0], self.layers[-1]
        first.bias += first.weight @ self.mean
        first.weight *= self.spread
        last.weight /= self.scale[:, None]
        last.bias /= self.scale

    def read(self, observations: Array, masks: Array, device: Any) -> Features:
        padding = move_padding(self.compute_dtype)
        features = notes(self.setup, self.lens, observations, masks, torch.get_num_threads(), padding)
        return self.as_features(*features, masks.shape[1], device)

    def as_features(self, positions: Array, moves: Array, places: Array, num_actions: int, device: Any) -> Features:
        """The results of `notes` as tensors in the network's number format."""
        rows = np.zeros(len(moves), np.int64)
        rows[: len(places)] = places // num_actions
        numbers = (torch.from_numpy(part).to(device, self.compute_dtype) for part in (positions, moves))
        return Features(*numbers, *(torch.as_tensor(part, device=device) for part in (rows, places)))

    def forward(self, observations: Tensor | Features, layers: Any, masks: Tensor) -> tuple[Tensor, Tensor]:
        if not isinstance(observations, Features):
            observations = self.read(observations.float().cpu().numpy(), masks.cpu().numpy(), masks.device)
        positions, moves, rows, places = observations
        size = self.lens.position_notes
        (weight, bias), *later = layers or self.ready()
        shared = functional.linear(positions, weight[:, :size], bias)
        units = shared.index_select(0, rows).addmm_(moves, weight[:, size:].T)
        for layer in later:
            units = functional.linear(units.relu_(), *layer)
        outputs = torch.zeros(2, masks.numel(), device=masks.device)
        outputs = outputs.index_copy_(1, places, units[: len(places)].float().T).view(2, *masks.shape).unbind()
        return outputs[LOGIT], outputs[VALUE]
