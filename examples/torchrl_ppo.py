"""TorchRL's PPO on the native batch, with masks. Needs `pip install torchrl`.

python examples/torchrl_ppo.py --steps 300000
"""

import argparse
from typing import Any

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import ludogym

GAMES = 256
ROLLOUT = 32
MINIBATCH = 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300_000)
    steps = parser.parse_args().steps
    torch.manual_seed(0)

    # TorchRL resets finished games itself. It cannot read a Dict observation from a same-step autoreset.
    envs: Any = gym.make_vec(
        "ludogym/FaceStamp-v0", GAMES, opponents="random", mask_in="observation", autoreset_mode="Disabled"
    )
    inputs = envs.layout.size
    actions = envs.setup.num_actions
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(0)
    envs.on_illegal = "raise"  # Only now: TorchRL probes a new environment with moves that ignore the mask.

    network = MLP(inputs, actions, num_cells=[128, 128])
    actor = ProbabilisticActor(
        TensorDictSequential(
            TensorDictModule(network, ["observation"], ["logits"]),
            TensorDictModule(lambda mask: mask.bool(), ["action_mask"], ["mask"]),
        ),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[128, 128]))
    advantage = GAE(gamma=1.0, lmbda=0.8, value_network=critic)
    loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(loss.parameters(), lr=2e-3)

    position = env.reset()
    for _ in range(steps // (GAMES * ROLLOUT)):
        moves = []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                move, position = env.step_and_maybe_reset(actor(position))
                moves.append(move)
            rollout = advantage(torch.stack(moves, dim=1)).reshape(-1)
        for rows in torch.randperm(len(rollout)).split(MINIBATCH):
            parts = loss(rollout[rows])
            optimizer.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
            optimizer.step()

    print(ludogym.match("facestamp", [network, "random"], games=4000, seed=1))


if __name__ == "__main__":
    main()
