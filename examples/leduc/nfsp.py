"""Neural Fictitious Self-Play (Heinrich and Silver, 2016) as a `ludogym.training.Algorithm`, on Leduc poker.

    pip install ".[train,openspiel]" ./examples/leduc
    python examples/leduc/nfsp.py --out runs/nfsp

NFSP learns two networks. A Q-network learns a best response to the others' play, by DQN. The run's own network learns
to imitate all past best responses, and that average policy is what approaches an equilibrium and is saved. The class
works for any game; only the NashConv that the script prints is Leduc's.
"""

import argparse
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import ludogym
from ludogym.training import Algorithm, Decisions, Report

RESPONDS_EVERY = 10  # A seat plays its best response in one episode of this many, and the average policy in the rest.
EPSILON = 0.06  # How often the best response explores at first. This falls linearly to 0.
REPLAY_ROLLOUTS = 8  # The Q-network's replay buffer holds this many rollouts.
RESERVOIR = 1_000_000  # The average policy learns from a uniform sample of this many best-response moves.
GRADIENT_STEPS = 4  # For each network, in each update.
SETTINGS: dict[str, Any] = {
    "hidden": [64, 64],
    "self_play": 1.0,
    "snapshots": 0,
    "num_envs": 2048,
    "rollout": 4096,
    "batch_size": 512,
    "learning_rate": 0.004,
    "final_learning_rate": 0.004,  # The best response must keep up with the average policy to the end.
    "precision": "float32",
}


class NFSP(Algorithm):
    def build(self) -> None:
        """Checkpoints hold all of these, so a resumed run keeps its buffers."""
        self.q_network = self.new_network()  # Its logits are the action values.
        self.target_network = self.new_network()
        self.q_optimizer = self.new_optimizer(self.q_network)
        self.replay: deque[Decisions] = deque(maxlen=REPLAY_ROLLOUTS)
        self.reservoir = Decisions(
            observations=torch.zeros(RESERVOIR, self.setup.layout.size, device=self.device),
            masks=torch.zeros(RESERVOIR, self.setup.num_actions, dtype=torch.bool, device=self.device),
            actions=torch.zeros(RESERVOIR, dtype=torch.int64, device=self.device),
            returns=torch.zeros(RESERVOIR, device=self.device),
        )
        self.responses = 0  # How many best-response moves have been offered to the reservoir.

    def act(self, batch: Decisions) -> tuple[Tensor, Tensor]:
        logits, values = self.evaluate(batch)
        probabilities = logits.softmax(1)
        responding = is_best_response(batch)
        rows = batch[responding]
        best = functional.one_hot(self.evaluate(rows, self.q_network)[0].argmax(1), self.setup.num_actions)
        epsilon = EPSILON * (1 - self.progress)
        probabilities[responding] = (1 - epsilon) * best + epsilon * rows.masks / rows.masks.sum(1, keepdim=True)
        return probabilities, values

    def update(self, rollout: Decisions) -> None:
        self.replay.append(rollout)
        self.remember(rollout[is_best_response(rollout)])
        self.target_network.load_state_dict(self.q_network.state_dict())
        transitions = Decisions.cat(list(self.replay))
        for _ in range(GRADIENT_STEPS):
            self.optimize(self.q_loss(self.sample(transitions, len(transitions))), self.q_optimizer)
            if self.responses:
                self.optimize(self.loss(self.sample(self.reservoir, min(self.responses, RESERVOIR))))

    def q_loss(self, batch: Decisions) -> Tensor:
        """DQN's loss. A transition leads to the same seat's next decision, so the others' moves are part of it."""
        with torch.no_grad():
            following = self.evaluate(Decisions(batch.next_observations, batch.next_masks), self.target_network)[0]
            targets = batch.rewards + following.amax(1) * ~batch.ended
        action_values = self.evaluate(batch, self.q_network)[0].gather(1, batch.actions[:, None])[:, 0]
        loss = functional.mse_loss(action_values, targets)
        self.log("q_loss", loss)
        return loss

    def loss(self, batch: Decisions) -> Tensor:
        """The average policy predicts the best responses' moves. Its value, which NFSP does not use, serves search."""
        logits, values = self.evaluate(batch)
        value_loss = functional.mse_loss(values, batch.returns)
        return functional.cross_entropy(logits, batch.actions) + 0.1 * self.value_weight * value_loss

    def remember(self, batch: Decisions) -> None:
        """Reservoir sampling: every move so far has the same chance of being kept."""
        numbers = self.responses + np.arange(len(batch))
        slots = torch.as_tensor(np.where(numbers < RESERVOIR, numbers, self.random.integers(numbers + 1)))
        kept = slots < RESERVOIR
        for name in ("observations", "masks", "actions", "returns"):
            getattr(self.reservoir, name)[slots[kept]] = getattr(batch, name)[kept]
        self.responses += len(batch)

    def sample(self, decisions: Decisions, count: int) -> Decisions:
        """A minibatch from the first `count` rows."""
        return decisions[self.random.integers(count, size=self.config.batch_size)]


def is_best_response(batch: Decisions) -> Tensor:
    return batch.episodes % RESPONDS_EVERY == 0


def main() -> None:
    from exact import nash_conv

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=10_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="the run's folder")
    arguments = parser.parse_args()

    def show(report: Report) -> None:
        if report.checkpoint and (report.due or report.last):
            print(f"{report.steps:,} steps: NashConv {nash_conv(report.checkpoint.policy()):.3f}", flush=True)

    run = {"steps": arguments.steps, "seed": arguments.seed, "eval_every": max(arguments.steps // 10, 1)}
    print(ludogym.train("leduc", arguments.out, algorithm=NFSP, callback=show, **SETTINGS | run))


if __name__ == "__main__":
    main()
