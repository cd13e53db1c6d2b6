"""Parts of a run as a user would write them."""

import numpy as np
import torch
from torch import nn


class Awkward(nn.Module):
    """All that a plain perceptron lacks: a convolution, batch norm, dropout, odd buffers and idle parameters."""

    def __init__(self, setup, width=16):
        super().__init__()
        self.body = nn.Sequential(
            nn.Unflatten(1, (1, -1)),
            nn.Conv1d(1, 2, 4, stride=4),
            nn.BatchNorm1d(2),
            nn.Flatten(),
            nn.LazyLinear(width),
            nn.ReLU(),
            nn.Dropout(0.1),
        )
        self.head, self.unused = nn.Linear(width, setup.num_actions + 1), nn.Linear(1, 1)
        self.scale = nn.Parameter(torch.ones(()), requires_grad=False)
        self.register_buffer("order", torch.randperm(setup.layout.size))
        self.register_buffer("floor", torch.full((1,), -torch.inf))

    def forward(self, observations):
        out = self.scale * self.head(self.body(observations[:, self.order].maximum(self.floor)))
        return out[:, :-1], out[:, -1]


def network(setup):
    return Awkward(setup)


class Diary:
    """A bot with memory, which plays its first legal action and checks what it is told."""

    def __init__(self):
        self.open, self.ended, self.events = set(), {}, 0

    def act(self, observations, masks, seeds, context):
        for number, first in zip(context.ids.tolist(), context.first, strict=True):
            assert first == (number not in self.open) and number not in self.ended
            self.open.add(number)
        self.events += np.count_nonzero(context.events[..., 0])
        return masks.argmax(1)

    def end(self, ids, rewards):
        for number, reward in zip(ids.tolist(), rewards, strict=True):
            self.open.remove(number)
            self.ended[number] = reward
