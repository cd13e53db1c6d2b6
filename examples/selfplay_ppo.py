"""Self-play PPO in plain torch, on the native batch: one network plays every seat. Copy it and make it yours.

python examples/selfplay_ppo.py
"""

import argparse
import time
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

import ludogym
from ludogym.training import seat_advantages

GAMES = 512  # How many games run at once.
MOVES = 48  # How many moves a rollout makes in each of them.
EPOCHS = 1
MINIBATCH = 1024
LEARNING_RATE = 3e-3
GAE_LAMBDA = 0.8
CLIP = 0.2
ENTROPY = 0.01


class Agent(nn.Module):
    """From observations to logits and values. That is all that `ludogym.from_torch` asks of a module."""

    def __init__(self, setup: ludogym.Setup, width: int = 128) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(setup.layout.size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.actor = nn.Linear(width, setup.num_actions)
        self.critic = nn.Linear(width, 1)
        nn.init.zeros_(self.actor.weight)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(observations)
        return self.actor(hidden), self.critic(hidden).squeeze(-1)


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.masked_fill(~masks, -1e9)


@torch.no_grad()
def collect(agent: Agent, envs: Any, seen: Any, info: dict[str, Any]) -> tuple[list[Tensor], Any, dict[str, Any]]:
    """Play on from `seen` and `info`. Returns the decisions that have an outcome, and where the games now stand."""
    decisions = []
    outcomes = []
    for _ in range(MOVES):
        observations, masks = torch.from_numpy(seen), torch.from_numpy(info["action_mask"]).bool()
        logits, values = agent(observations)
        chances = masked(logits, masks).softmax(1)
        actions = torch.multinomial(chances, 1)
        decisions.append((observations, masks, actions, chances.gather(1, actions).log()[:, 0]))
        players = info["player"]
        seen, _, ended, _, info = envs.step(actions[:, 0].numpy())
        # A game that ends is dealt again at once, and every seat's reward moves to "final_info".
        outcomes.append((values.numpy(), players, info.get("final_info", info)["rewards"], ended))
    advantages, returns, valid = seat_advantages(*map(np.stack, zip(*outcomes, strict=True)), GAE_LAMBDA)
    columns = [*map(torch.stack, zip(*decisions, strict=True)), torch.from_numpy(advantages), torch.from_numpy(returns)]
    return [column[valid] for column in columns], seen, info


def update(agent: Agent, optimizer: torch.optim.Optimizer, rollout: list[Tensor]) -> None:
    count = len(rollout[0])
    for _ in range(EPOCHS):
        for rows in torch.randperm(count).chunk(count // MINIBATCH):
            observations, masks, actions, old_logs, advantages, returns = (column[rows] for column in rollout)
            logits, values = agent(observations)
            logits = masked(logits, masks)
            logs = logits.log_softmax(1)
            ratios = (logs.gather(1, actions)[:, 0] - old_logs).exp()
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gain = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            entropy = -(logits.softmax(1) * logs).sum(1).mean()
            loss = -gain - ENTROPY * entropy + (values - returns).square().mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--updates", type=int, default=120)
    parser.add_argument("--games", type=int, default=4000, help="for the match at the end")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    torch.manual_seed(arguments.seed)
    agent = Agent(ludogym.make_setup("facestamp"))
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.02, arguments.updates)
    # With no opponents, each step is the move of whichever seat is asked, and the observation is that seat's.
    envs = gym.make_vec("ludogym/FaceStamp-v0", GAMES, opponents=None, autoreset_mode="SameStep", on_illegal="raise")
    seen, info = envs.reset(seed=arguments.seed * GAMES)
    began = time.perf_counter()
    for number in range(1, arguments.updates + 1):
        rollout, seen, info = collect(agent, envs, seen, info)
        update(agent, optimizer, rollout)
        schedule.step()
        if number % 20 == 0:
            print(f"{number * GAMES * MOVES:,} steps in {time.perf_counter() - began:.0f} s", flush=True)
    print(ludogym.match("facestamp", {"agent": agent, "greedy": "greedy"}, arguments.games))


if __name__ == "__main__":
    main()
