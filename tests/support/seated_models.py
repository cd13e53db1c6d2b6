"""Small torch modules and Stable-Baselines3 models in their many forms, for the tests that seat and copy them."""

import gymnasium as gym
import sb3_contrib
import stable_baselines3
import torch
from stable_baselines3.common.env_util import make_vec_env
from torch import nn

import ludogym
from ludogym.envs.batch import Batch, spread_seeds

ID = "ludogym/FaceStamp-v0"
SETUP = ludogym.make_setup("facestamp")
SIZE, ACTIONS = SETUP.layout.size, SETUP.num_actions
ALGORITHMS = ["PPO", "A2C", "DQN", "MaskablePPO", "RecurrentPPO", "TRPO", "QRDQN", "ARS"]


def decisions(count=300):
    """The observations, masks and seeds of so many games' first decisions."""
    batch = Batch(SETUP, count)
    batch.deal(spread_seeds(0, count))
    return batch.look()


def network(setup):
    return nn.Sequential(nn.Linear(setup.layout.size, 16), nn.BatchNorm1d(16), nn.Dropout(), nn.Linear(16, ACTIONS))


class Noisy(nn.Module):
    """Draws random numbers even after `eval()`."""

    def forward(self, observations):
        return torch.randn(len(observations), ACTIONS)


def _exported(module, **bounds):
    """With no bounds, its batch size is fixed at the example's."""
    shapes = ({0: torch.export.Dim("rows", **bounds)},) if bounds else None
    return torch.export.export(module, (torch.zeros(4, SIZE),), dynamic_shapes=shapes).module()


# All but the frozen module are recorded in training mode.
RECORDINGS = {
    "scripted": torch.jit.script,
    "traced": lambda module: torch.jit.trace(module, torch.zeros(4, SIZE), check_trace=False),
    "frozen": lambda module: torch.jit.freeze(torch.jit.script(module.eval())),
    "exported": lambda module: _exported(module, min=1),
    "exported for 4 rows": _exported,
    "exported for up to 8 rows": lambda module: _exported(module, max=8),
}


def vec_env(count=1, **options):
    return make_vec_env(ID, count, seed=0, env_kwargs={"opponents": "random", "on_illegal": "replace", **options})


def algorithm_class(name):
    return getattr(stable_baselines3, name, None) or getattr(sb3_contrib, name)


def make_model(name, env=None, policy=None, algorithm=None, **settings):
    """A tiny model with strong preferences. With `learn(8)` it takes a few steps and makes an update."""
    env = env or gym.make(ID, opponents="random", on_illegal="replace", max_turns=4)
    settings |= {"policy_kwargs": {"net_arch": [8]}}
    if "DQN" in name:
        settings |= {"buffer_size": 16, "learning_starts": 4, "batch_size": 4}
    elif name == "ARS":
        settings |= {"zero_policy": False, "n_delta": 1}
    else:
        settings |= {"n_steps": 8} if name == "A2C" else {"n_steps": 8, "batch_size": 8}
    if "PPO" in name:
        settings["n_epochs"] = 1
    if name == "RecurrentPPO":
        settings["policy_kwargs"]["lstm_hidden_size"] = 8
    kind = "MultiInput" if isinstance(env.observation_space, gym.spaces.Dict) else "Mlp"
    policy = policy or (f"{kind}LstmPolicy" if name == "RecurrentPPO" else f"{kind}Policy")
    model = (algorithm or algorithm_class(name))(policy, env, seed=0, **settings)
    for weight in model.policy.parameters():
        nn.init.normal_(weight, std=0.6 if weight.ndim > 1 else 0.1)
    return model
