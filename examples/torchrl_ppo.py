"""TorchRL's PPO on the native batch, with masks. Needs `pip install torchrl`.

python examples/torchrl_ppo.py --steps 500000
"""

import argparse
from typing import Any

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.data import Binary, Composite
from torchrl.envs import GymWrapper, default_info_dict_reader
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

GAMES, ROLLOUT, MINIBATCH = 256, 32, 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500_000)
    steps = parser.parse_args().steps
    torch.manual_seed(0)

    envs: Any = gym.make_vec("ludogym:ludogym/FaceStamp-v0", GAMES, opponents="random", autoreset_mode="SameStep")
    inputs, actions = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
    env = GymWrapper(envs, categorical_action_encoding=True)
    mask = Composite(action_mask=Binary(shape=(GAMES, actions), dtype=torch.int8), shape=(GAMES,))
    env.set_info_dict_reader(default_info_dict_reader(["action_mask"], spec=mask))
    env.set_seed(0)
    envs.on_illegal = "raise"  # Only now: TorchRL probes a new environment with moves that ignore the mask.

    actor = ProbabilisticActor(
        TensorDictSequential(
            TensorDictModule(MLP(inputs, actions, num_cells=[128, 128]), ["observation"], ["logits"]),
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

    position, results = env.reset(), []
    for _ in range(max(1, steps // (GAMES * ROLLOUT))):
        moves = []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                move, position = env.step_and_maybe_reset(actor(position))
                moves.append(move)
            rollout = advantage(torch.stack(moves, dim=1)).reshape(-1)
        results += rollout["next", "reward"][rollout["next", "done"]].tolist()
        for rows in torch.randperm(len(rollout)).split(MINIBATCH):
            parts = loss(rollout[rows])
            optimizer.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
            optimizer.step()
    print(f"Mean reward against random, over the last games: {torch.tensor(results[-1000:]).mean():+.2f}")


if __name__ == "__main__":
    main()
