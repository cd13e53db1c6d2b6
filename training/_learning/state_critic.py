"""`--critic state`: a critic that sees the hidden cards.

This is the centralised critic of MAPPO (Yu et al., 2022) and the perfect-information critic of PerfectDou (Yang et al.,
2022). Its values give the policy's advantages. The policy's own value head is trained as without it, so that head still
estimates the chance of winning from what the seat knows, and no policy file holds this network.

The critic predicts a correction to the policy's own value. The correction starts at zero, so the critic is as good as
the value head from the first update, and has only to learn what the hidden cards change.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ludogym.training._learning.buffer import SeatBuffer
from ludogym.training._networks.model import LEAST_SPREAD
from ludogym.training._settings.config import TrainConfig

WIDTHS = (128, 64)
LEARNING_RATE = 5e-4
MINIBATCH_SIZE = 1024


class StateCritic(nn.Module):
    """A perceptron from the full state to the difference between the true value and the policy's own estimate.

    Attributes:
        explained_variance: The share of the variance of the last rollout's lambda-returns that it explained.
    """

    def __init__(self, config: TrainConfig, buffer: SeatBuffer) -> None:
        super().__init__()
        self.gae_lambda = config.gae_lambda
        self.compute_dtype = buffer.observations.dtype
        self.explained_variance = 0.0
        size = buffer.states.shape[1]
        # The first rollout sets these two. They are parameters so that Ray's workers average them with the weights.
        self.mean = nn.Parameter(torch.zeros(size), requires_grad=False)
        self.scale = nn.Parameter(torch.zeros(size), requires_grad=False)
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in pairwise([size, *WIDTHS, 1]))
        for parameter in self.layers[-1].parameters():
            nn.init.zeros_(parameter)
        self.optimizer = torch.optim.Adam(self.to(buffer.device).layers.parameters(), LEARNING_RATE, fused=True)

    def forward(self, states: Tensor) -> Tensor:
        """The corrections for states that are standardised already."""
        *hidden, last = self.layers
        with torch.autocast(states.device.type, self.compute_dtype, enabled=self.compute_dtype != torch.float32):
            for layer in hidden:
                states = layer(states).relu_()
        return last(states.float())[:, 0]

    def adjust(self, buffer: SeatBuffer, random: np.random.Generator) -> None:
        """Replace a closed buffer's advantages by this critic's, through its bonuses, and then learn from it."""
        count = buffer.count
        states = torch.as_tensor(buffer.states[:count], device=buffer.device)
        with torch.no_grad():
            if not self.scale.any():
                self.mean.copy_(states.mean(0))
                self.scale.copy_(1 / states.std(0).clamp(min=LEAST_SPREAD))
            states = torch.cat([((part - self.mean) * self.scale).to(self.compute_dtype) for part in _parts(states)])
            corrections = torch.cat([self(part) for part in _parts(states)]).cpu().numpy()
        values = buffer.estimates[:count] + corrections
        advantages = buffer.along_seats(buffer.rewards, values, self.gae_lambda)
        buffer.bonuses[:count] += advantages - buffer.advantages[:count]
        chosen = buffer.chosen
        self.explained_variance = float(1 - advantages[chosen].var() / ((values + advantages)[chosen].var() + 1e-12))

        targets = torch.as_tensor(corrections + advantages, device=buffer.device)
        with torch.enable_grad():
            for places in _parts(torch.as_tensor(random.permutation(chosen), device=buffer.device)):
                self.optimizer.zero_grad()
                nn.functional.mse_loss(self(states.index_select(0, places)), targets[places]).backward()
                self.optimizer.step()


def _parts(rows: Tensor) -> tuple[Tensor, ...]:
    return rows.split(MINIBATCH_SIZE)
