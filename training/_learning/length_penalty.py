"""`--haste`: a penalty on the length of a game, with a critic of its own.

A discount, or a cost among the rewards, would make each value less than the chance of winning, which is what search and
hints take it for. So a second, small critic predicts how many rounds are left, and a move that adds to them loses
advantage. The main value head still estimates the chance of winning, and no policy file holds this critic.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import nn

from ludogym.envs._engine.kernels import Kernels
from ludogym.envs.authoring.compiler import stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.setup import Setup
from ludogym.policies.scripted import ScriptedBots, scripted_bots, single_stage
from ludogym.training._learning.buffer import SeatBuffer

WIDTH = 32
UNIT = 10  # The critic's output counts rounds in tens.
LAMBDA = 0.9  # GAE's, for this critic.
LEARNING_RATE = 3e-3
MINIBATCHES = 8
MINIBATCH_SIZE = 512


@stub
def stage(state: Any) -> int:  # type: ignore[empty-body]
    """A number that changes from each round to the next."""


def read_stages(states: Array, rows: Array, out: Array) -> None:
    for index, row in enumerate(rows):
        out[index] = stage(states[row])


@cache
def _kernel(kernels: Kernels, rule: Callable[[Any], int]) -> Callable[..., None]:
    return kernels.compile(read_stages, {stage: rule})


class LengthPenalty(nn.Module):
    """Charges each seat `cost` for every round. The critic reads the same inputs as the policy's network."""

    def __init__(self, cost: float, setup: Setup, buffer: SeatBuffer) -> None:
        super().__init__()
        self.cost = cost
        self.stage = (scripted_bots(setup.game) or ScriptedBots()).stage
        inputs = buffer.observations.shape[1]
        self.critic = nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1), nn.Flatten(0))
        nn.init.zeros_(self.critic[2].weight)
        self.optimizer = torch.optim.Adam(self.critic.to(buffer.device).parameters(), LEARNING_RATE, fused=True)

    def rounds(self, batch: Batch, rows: Array) -> Array:
        """Which round each game is in. In a game without rounds, each of a seat's decisions is one."""
        if self.stage is single_stage:
            return batch.states["decisions"][rows, batch.players(rows)]
        rounds = np.empty(len(rows), np.int64)
        _kernel(batch.setup.kernels, self.stage)(batch.states, rows, rounds)
        return rounds

    def adjust(self, buffer: SeatBuffer, random: np.random.Generator) -> None:
        """Add the penalty's advantages to a closed buffer's bonuses, and train the critic on its games' lengths."""
        count = buffer.count
        inputs = buffer.observations[:count].float()
        successors = buffer.successors[:count]
        passed = (successors >= 0) & (buffer.rounds[successors] != buffer.rounds[:count])
        with torch.no_grad():
            left = self.critic(inputs).cpu().numpy()
        delays = buffer.along_seats(passed / np.float32(UNIT), left, LAMBDA)
        buffer.bonuses[:count] -= self.cost * UNIT * delays
        targets = torch.as_tensor(left + delays, device=inputs.device)
        with torch.enable_grad():
            for sample in torch.as_tensor(random.choice(buffer.chosen, (MINIBATCHES, MINIBATCH_SIZE))):
                self.optimizer.zero_grad()
                nn.functional.mse_loss(self.critic(inputs[sample]), targets[sample]).backward()
                self.optimizer.step()
