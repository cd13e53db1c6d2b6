"""Masked self-play PPO on RLlib's current API: one RLModule plays every seat, and then meets `random` in a match.

    pip install . torch "ray[rllib]==2.61.0"
    python examples/rllib_selfplay.py --out runs/rllib

RLlib pins its own version of Gymnasium, so it is best given a virtual environment of its own.
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module import RLModule, RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env
from torch import Tensor, nn

import ludogym
from ludogym.arena import connect
from ludogym.envs.adapters import CardGameAECEnv

SHARED = "shared"  # The name of the one module that all seats use and train.
HIDDEN = 128


def make_env(env_config: dict[str, Any]) -> PettingZooEnv:
    """A game of turns. Each step shows RLlib only the seat that must act, and the last one pays every seat."""
    return PettingZooEnv(CardGameAECEnv(env_config["setup"], on_illegal="raise"))


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """An actor and a critic for observations that are a dict of `observation` and `action_mask`."""

    def setup(self) -> None:
        (size,) = self.observation_space["observation"].shape
        self.actor = nn.Sequential(nn.Linear(size, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, self.action_space.n))
        self.critic = nn.Sequential(nn.Linear(size, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        """RLlib calls this to explore, to evaluate and to train, so the mask holds in all three.

        A masked logit is very low but finite: minus infinity would make the entropy and the KL divergence NaN.
        """
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"])
        return {Columns.ACTION_DIST_INPUTS: torch.where(seen["action_mask"].bool(), logits, -1e9)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


def make_config(setup: ludogym.Setup, workers: int = 0, seed: int = 0) -> PPOConfig:
    register_env("ludogym", make_env)
    return (
        PPOConfig()
        # RLlib's check of an environment ignores the mask, and so plays an illegal move.
        .environment("ludogym", env_config={"setup": setup}, disable_env_checking=True)
        .multi_agent(policies={SHARED}, policy_mapping_fn=lambda agent, episode, **_: SHARED)
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        # Whole games, so that every seat's decisions are trained together with their outcome.
        .env_runners(num_env_runners=workers, num_envs_per_env_runner=16, batch_mode="complete_episodes")
        .training(
            train_batch_size_per_learner=4000,
            minibatch_size=500,
            num_epochs=2,
            lr=2e-3,
            gamma=1.0,
            lambda_=0.9,
            entropy_coeff=0.01,
            use_kl_loss=False,
        )
        .debugging(seed=seed)
    )


def load_bot(checkpoint: Path) -> Any:
    """The actor in a checkpoint, as a bot. RLlib's checkpoints are pickles, so open only those that you trust."""
    module = RLModule.from_checkpoint(checkpoint.resolve() / "learner_group" / "learner" / "rl_module" / SHARED)
    return ludogym.from_torch(module.actor)  # This applies the mask itself.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--game", default="facestamp")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--steps", type=int, default=60_000, help="counting every seat's moves")
    parser.add_argument("--workers", type=int, default=0, help="processes that play; with 0, this one does")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--games", type=int, default=4000, help="for the match at the end")
    parser.add_argument("--out", type=Path, default=Path("runs/rllib"), help="the folder for the checkpoint")
    arguments = parser.parse_args()

    setup = ludogym.make_setup(arguments.game, num_players=arguments.players)
    # RLlib would start Ray by itself, open to the network. This starts it on loopback, with usage statistics off.
    with connect("local", max(arguments.workers, 1)):
        algorithm = make_config(setup, arguments.workers, arguments.seed).build_algo()
        steps = 0
        while steps < arguments.steps:
            steps = int(algorithm.train()["num_env_steps_sampled_lifetime"])
            print(f"{steps:,} steps", flush=True)
        algorithm.save_to_path(arguments.out.resolve())
        algorithm.stop()

    bots = [load_bot(arguments.out), *["random"] * (arguments.players - 1)]
    print(ludogym.match(arguments.game, bots, arguments.games))


if __name__ == "__main__":
    main()
