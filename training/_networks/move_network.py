"""The network that scores each legal move from a lens's notes, as torch trains it."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ludogym.envs._engine.kernels import Kernels
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.record import Array
from ludogym.envs.setup import Setup
from ludogym.policies.layers import Layers
from ludogym.policies.lens import Lens, take_notes
from ludogym.policies.network import LOGIT, ROWS_A_THREAD, VALUE
from ludogym.training._networks.model import PADDING, Trainable, sample_decisions

LEAST_SPREAD = 0.2  # Notes that hardly vary in random play are not blown up.
LOGIT_SCALE = 4.0  # Good logits are far larger than values, and Adam moves all weights at one pace.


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
    """The notes of each position, those of each legal move, and each move's place in the flattened masks.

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


class MoveNetwork(Trainable):
    """A perceptron from the notes of a position and a move to that move's logit and expected reward."""

    def __init__(self, setups: Sequence[Setup], hidden: Sequence[int], lens: Lens) -> None:
        super().__init__()
        self.setup, self.lens = setups[0], lens
        sample = notes(self.setup, lens, *sample_decisions(setups))[:2]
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

    def forward(self, observations: Tensor, layers: Any, masks: Tensor) -> tuple[Tensor, Tensor]:
        seen, size = observations.float().cpu().numpy(), self.lens.position_notes
        taken = notes(self.setup, self.lens, seen, masks.cpu().numpy(), torch.get_num_threads(), 4 * PADDING)
        positions, moves, places = (torch.as_tensor(part, device=masks.device) for part in taken)
        (weight, bias), *later = layers or self.ready()
        rows = functional.pad(places // masks.shape[1], (0, len(moves) - len(places)))
        shared = functional.linear(positions.to(weight.dtype), weight[:, :size], bias)
        units = shared.index_select(0, rows).addmm_(moves.to(weight.dtype), weight[:, size:].T)
        for layer in later:
            units = functional.linear(units.relu_(), *layer)
        logits, values = (
            torch.zeros(masks.numel(), device=masks.device).index_copy_(0, places, units[: len(places), part].float())
            for part in (LOGIT, VALUE)
        )
        return logits.view_as(masks), values.view_as(masks)
