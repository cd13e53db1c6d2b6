"""A recurrent agent: a GRU reads the events that its seat has seen. It learns by self-play, then takes a seat.

The PPO is that of selfplay_ppo.py, beside this file.

python examples/recurrent_agent.py
"""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from selfplay_ppo import GAMES, collect, update
from torch import Tensor, nn

import ludogym

WINDOW = 12  # The agent reads this many of its latest events.
COLUMNS = 5  # The numbers in one event.


class RecurrentAgent(nn.Module):
    """Its input is an observation followed by a window of events."""

    def __init__(self, setup: ludogym.Setup, memory: int = 24, width: int = 128) -> None:
        super().__init__()
        self.size = setup.layout.size
        # An event's type, side and card. Each is shifted by one, since -1 stands for "hidden from this seat".
        counts = (len(setup.events), len(setup.sides), len(setup.kinds))
        self.embeddings = nn.ModuleList(nn.Embedding(count + 1, memory) for count in counts)
        self.gru = nn.GRU(memory, memory, batch_first=True)
        self.body = nn.Sequential(nn.Linear(self.size + memory, width), nn.ReLU())
        self.actor = nn.Linear(width, setup.num_actions)
        self.critic = nn.Linear(width, 1)
        nn.init.zeros_(self.actor.weight)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        events = inputs[:, self.size :].reshape(-1, WINDOW, COLUMNS).long() + 1
        _, memory = self.gru(sum(embed(events[..., column]) for column, embed in enumerate(self.embeddings)))
        hidden = self.body(torch.cat([inputs[:, : self.size], memory[0]], 1))
        return self.actor(hidden), self.critic(hidden).squeeze(-1)


def joined(observations: np.ndarray, events: np.ndarray) -> np.ndarray:
    return np.hstack([observations, events.reshape(len(events), -1)], dtype=np.float32)


class WithEvents(gym.vector.VectorWrapper):
    """In training, the environment gives each acting seat's window as `info["events"]`."""

    def reset(self, **keywords: Any) -> tuple[Any, ...]:
        observations, info = self.env.reset(**keywords)
        return joined(observations, info["events"]), info

    def step(self, actions: Any) -> tuple[Any, ...]:
        observations, *outcome, info = self.env.step(actions)
        return joined(observations, info["events"]), *outcome, info


class SeatedAgent:
    """In a seat, `context` gives only the new events. The bot keeps a window for each id: one seat in one game."""

    def __init__(self, agent: RecurrentAgent) -> None:
        self.policy = ludogym.from_torch(agent)
        self.windows = {}

    def act(self, observations: np.ndarray, masks: np.ndarray, seeds: np.ndarray, context: Any) -> np.ndarray:
        for key, first, events in zip(context.ids, context.first, context.events, strict=True):
            before = np.zeros((WINDOW, COLUMNS), np.int32) if first else self.windows[key]
            self.windows[key] = np.vstack([before, events[events[:, 0] > 0]])[-WINDOW:]
        windows = np.stack([self.windows[key] for key in context.ids])
        return self.policy.act(joined(observations, windows), masks, seeds)

    def end(self, ids: np.ndarray, rewards: np.ndarray) -> None:
        for key in ids:
            del self.windows[key]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--updates", type=int, default=20)
    parser.add_argument("--games", type=int, default=1000, help="for the match at the end")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    agent = RecurrentAgent(ludogym.make_setup("facestamp"))
    optimizer = torch.optim.Adam(agent.parameters(), 4e-3, betas=(0.9, 0.99))
    envs = WithEvents(
        gym.make_vec("ludogym/FaceStamp-v0", GAMES, opponents=None, autoreset_mode="SameStep", events=WINDOW)
    )
    seen, info = envs.reset(seed=0)
    for _ in range(arguments.updates):
        rollout, seen, info = collect(agent, envs, seen, info)
        update(agent, optimizer, rollout)
    print(ludogym.match("facestamp", {"recurrent": SeatedAgent(agent), "random": "random"}, arguments.games))


if __name__ == "__main__":
    main()
