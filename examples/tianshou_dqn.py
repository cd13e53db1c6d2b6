"""Tianshou through PettingZoo: a masked DQN in seat 0 against a random seat 1. Needs `pip install tianshou`.

python examples/tianshou_dqn.py --games 2000
"""

import argparse
import logging

import pettingzoo
import torch
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import ludogym  # noqa: F401  # Registers the ids.

TABLES = 10
MAX_TURNS = 100


def make_env() -> PettingZooEnv:
    return PettingZooEnv(pettingzoo.make("aec", "ludogym/FaceStamp-v0", max_turns=MAX_TURNS, on_illegal="raise"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000)
    games = parser.parse_args().games
    torch.manual_seed(0)
    logging.getLogger("tianshou").setLevel(logging.ERROR)  # It warns of each table of rewards by seat.

    env = make_env()
    inputs, actions = env.observation_space["observation"].shape, env.action_space
    network = Net(state_shape=inputs, action_shape=int(actions.n), hidden_sizes=[128, 128])
    # Tianshou bootstraps from the next observation, whichever seat's it is. A horizon that covers the whole game
    # (a turn is at most two decisions) makes each target the seat's own final reward instead.
    learner = DQN(
        policy=DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.1),
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=1.0,
        n_step_return_horizon=2 * MAX_TURNS,
    )
    seats = [learner, MARLRandomDiscreteMaskedOffPolicyAlgorithm(actions)]
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=seats, env=env)

    buffer = VectorReplayBuffer(50_000, TABLES)
    collector = Collector(algorithm, DummyVectorEnv([make_env] * TABLES), buffer, exploration_noise=True)
    for _ in range(games // TABLES):
        with policy_within_training_step(algorithm.policy):
            collector.reset_env()
            collector.collect(n_episode=TABLES)
            for _ in range(4):
                algorithm.update(buffer, sample_size=512)

    results = Collector(algorithm, DummyVectorEnv([make_env] * TABLES)).collect(
        n_episode=200, reset_before_collect=True
    )
    print(f"Mean reward against random: {results.returns[:, 0].mean():+.2f}")


if __name__ == "__main__":
    main()
