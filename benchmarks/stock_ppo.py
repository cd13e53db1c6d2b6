"""Train sb3-contrib's MaskablePPO with all its default settings, as a baseline for docs/baselines.md.

It plays six single environments: 2, 3 and 4 players, each against `greedy` and against `expert`.
"""

import argparse
from functools import partial
from pathlib import Path

import gymnasium as gym
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

import ludogym  # noqa: F401  # Registers the environments.

ENV_IDS = {"facestamp": "ludogym/FaceStamp-v0", "beffababbo": "ludogym/BeffaBabbo-v0"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=ENV_IDS)
    parser.add_argument("--steps", type=int, required=True, help="the learner's decisions, rounded up to a rollout")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, required=True, help="the folder in which to save model.zip")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    makers = [
        partial(gym.make, ENV_IDS[arguments.game], num_players=players, opponents=opponent)
        for players in (2, 3, 4)
        for opponent in ("greedy", "expert")
    ]
    model = MaskablePPO("MlpPolicy", DummyVecEnv(makers), seed=arguments.seed, device="cpu")
    model.learn(arguments.steps)
    model.save(arguments.out / "model.zip")


if __name__ == "__main__":
    main()
