"""Tianshou's DQN, with masks, against a random opponent. Needs `pip install tianshou`.

python examples/tianshou_dqn.py --games 1500
"""

import argparse

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import ludogym

TABLES = 64
ROLLOUT = 16
UPDATES = 8


def make_env() -> gym.Env:
    """Tianshou finds the mask under the keys `obs` and `mask`."""
    env = gym.make("ludogym/FaceStamp-v0", opponents="random", mask_in="observation", on_illegal="raise")
    space = gym.spaces.Dict(obs=env.observation_space["observation"], mask=env.observation_space["action_mask"])
    return gym.wrappers.TransformObservation(
        env, lambda seen: {"obs": seen["observation"], "mask": seen["action_mask"]}, space
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1500)
    games = parser.parse_args().games
    torch.manual_seed(0)
    np.random.seed(0)

    env = make_env()
    inputs = env.observation_space["obs"].shape
    actions = env.action_space
    # One move changes the outcome very little, so a dueling head lets all moves share what is learned of a position.
    network = Net(state_shape=inputs, action_shape=int(actions.n), hidden_sizes=[128], dueling_param=({}, {}))
    algorithm = DQN(
        policy=DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.3),
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=0.95,
        n_step_return_horizon=3,
        target_update_freq=25,
    )

    buffer = VectorReplayBuffer(200_000, TABLES)
    collector = Collector(algorithm, DummyVectorEnv([make_env] * TABLES), buffer, exploration_noise=True)
    collector.env.seed(0)
    collector.reset()
    while collector.collect_episode < games:
        with policy_within_training_step(algorithm.policy):
            collector.collect(n_step=TABLES * ROLLOUT)
            for _ in range(UPDATES):
                algorithm.update(buffer, sample_size=512)

    bot = ludogym.from_torch(network, deterministic=True)
    print(ludogym.match("facestamp", [bot, "random"], games=4000, seed=1))


if __name__ == "__main__":
    main()
