"""Parts of a run as a user would write them."""

from collections import deque

import numpy as np
import torch
from torch import nn

from ludogym.training import Algorithm, Decisions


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


class Reinforce(Algorithm):
    """An on-policy idea: only the loss is its own."""

    def loss(self, batch):
        logits, values = self.evaluate(batch)
        logs = logits.log_softmax(1).gather(1, batch.actions[:, None])[:, 0]
        self.log("mean_advantage", batch.advantages.mean())
        return -(logs * batch.advantages).mean() + (values - batch.returns).square().mean()


class Replaying(Algorithm):
    """An off-policy idea, with every kind of state that a checkpoint must hold."""

    def build(self):
        self.target = self.new_network()
        self.temperature = torch.zeros((), requires_grad=True)
        self.second_optimizer = torch.optim.Adam([self.temperature], 0.1)
        self.replay = deque(maxlen=3)
        self.notes = {"updates": 0, "sizes": [], "table": np.zeros(2), "best": float("inf")}

    def act(self, batch):
        logits, values = self.evaluate(batch, self.target)
        return (logits / 2).softmax(1), values

    def update(self, rollout):
        self.replay.append(rollout)
        super().update(Decisions.cat(list(self.replay)))
        self.optimize((self.temperature - 1).square(), self.second_optimizer)
        self.target.load_state_dict(self.network.state_dict())
        self.notes["updates"] += 1
        self.notes["sizes"].append(len(rollout))
        self.notes["table"] += 1
