"""One process's training. It reads and writes no files: it starts from a checkpoint, and gives checkpoints back."""

import math
import time
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import torch

from ludogym.envs._engine.threads import default_threads
from ludogym.envs.adapters.vector import CardGameVectorEnv
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import LudogymError
from ludogym.policies.files import layer_tensors
from ludogym.policies.network import NetworkPolicy
from ludogym.training._hooks import Hooks
from ludogym.training._networks.model import Network, Trainable, to_array
from ludogym.training._networks.move_network import MoveNetwork
from ludogym.training.checkpoint import Checkpoint
from ludogym.training.league import League, Member
from ludogym.training.ppo import SelfPlayPPO
from ludogym.training.vec_env import SB3VecEnv

TRAINING_STREAM = 0x7EA1  # Keeps these deals apart from those of a match with the same seed.
MAX_THREADS = 8
ADAM_PARTS = ("step", "exp_avg", "exp_avg_sq")
METRICS = (
    "approx_kl",
    "clip_fraction",
    "entropy_loss",
    "explained_variance",
    "imitation_loss",
    "learning_rate",
    "value_loss",
)


class Learner:
    """`start` is a checkpoint to resume, or an empty one, or one with only an initial policy's `average` weights."""

    def __init__(
        self,
        start: Checkpoint,
        opponents: Sequence[Any],
        rank: int = 0,
        workers: int = 1,
        *,
        hooks: Hooks | None = None,
    ) -> None:
        self.hooks = hooks or Hooks()
        self.plan, self.config, self.rank, self.workers = start.plan, start.plan.config, rank, workers
        self.steps, self.seconds, self.updates = start.steps, start.seconds, start.updates
        self.ancestry = start.training[:-1] if start.steps else start.training
        self.timings = {"time/games": 0.0, "time/gradients": 0.0}
        config, tables = self.config, self.plan.tables
        torch.set_num_threads(config.threads or min(default_threads(), MAX_THREADS))
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            self.network: Trainable = (
                MoveNetwork(tables, config.hidden, lens)
                if (lens := self.plan.lens)
                else Network(tables, config.hidden, config.share_weights)
            )

        # The step count is part of the seed, so a resumed run does not replay the games that it began with.
        deals, draws = spread_seeds(config.seed, 2, TRAINING_STREAM, start.steps, rank).tolist()
        random = np.random.default_rng(draws)
        env = SB3VecEnv(CardGameVectorEnv(tables, config.num_envs, autoreset_mode="SameStep", num_threads=1))
        env.seed(deals)
        fixed = [Member(*pair) for pair in zip(self.plan.opponents, opponents, strict=True)]
        self.league = League(env.native.batch, fixed, config.self_play, config.snapshots, random)
        for index, saved in enumerate(start.pool):
            if index >= len(fixed):
                self.league.members.append(Member(saved["name"], start.policy(f"snapshot.{index}")))
            self.league.members[index].score = saved["score"]
        self.teacher = self.plan.load_teacher()
        self.ppo = SelfPlayPPO(config, env, self.network, self.league, random)
        if start.steps:
            self._restore(start.tensors)
        elif start.tensors:
            self.network.start_from(start.policy().layers)
        self.average = start.policy().layers if start.tensors else self.network.export()

    @property
    def progress(self) -> float:
        return self.config.progress(self.steps, self.seconds)

    def update(self) -> None:
        """Collect one rollout, and learn from it."""
        config, began = self.config, time.perf_counter()
        self.ppo.logger.name_to_value.clear()
        self.ppo.set_progress(self.progress)
        imitating = self.steps < config.imitation_steps
        self.ppo.collect(self.teacher if imitating else None)
        collected = time.perf_counter()
        (self.ppo.imitate if imitating else self.ppo.train)()
        layers, before = self.network.export(), self.steps
        if not all(np.isfinite(weight).all() for weight, _ in layers):
            raise LudogymError("training diverged; the last checkpoint is kept. Try a lower learning_rate")
        self.steps += config.rollout * self.workers
        self.updates += 1
        rate = np.float32(max(1 / config.averaging, 3 / (self.updates + 2)))  # Young runs forget their start quickly.
        self.average = [
            (weight + rate * (new[0] - weight), bias + rate * (new[1] - bias))
            for (weight, bias), new in zip(self.average, layers, strict=True)
        ]
        self.pool_scores()
        if self.steps // config.snapshot_steps > before // config.snapshot_steps:
            name = f"step {self.steps}"
            snapshot = NetworkPolicy(name, self.plan.setup, self.average, lens=self.plan.lens)
            self.league.add_snapshot(Member(name, snapshot))
        self.timings["time/games"] += collected - began
        self.timings["time/gradients"] += time.perf_counter() - collected

    def agree(self, seconds: float, stop: bool) -> tuple[float, bool]:
        """The first worker's time, and its wish to stop: the schedule and the end must be the same for all."""
        return seconds, stop

    def pool_scores(self) -> None:
        """Average the league's scores over the workers, so that they all keep the same snapshots."""

    def metrics(self) -> dict[str, float]:
        logged, league = self.ppo.logger.name_to_value, self.league
        values = {f"train/{name}": logged[f"train/{name}"] for name in METRICS if f"train/{name}" in logged}
        values |= {f"pool/{member.name}": member.score for member in league.members[: league.num_fixed]}
        if snapshots := league.members[league.num_fixed :]:
            values["pool/snapshots"] = float(np.mean([member.score for member in snapshots]))
        values["time/gradient_share"] = self.timings["time/gradients"] / sum(self.timings.values())
        values["time/steps_per_second"] = self.steps / max(self.seconds, 1e-9)
        return {name: float(value) for name, value in values.items() if math.isfinite(value)}

    def checkpoint(self) -> Checkpoint:
        tensors = {f"network.{name}": to_array(tensor) for name, tensor in self.network.state_dict().items()}
        for name, parameter in self.network.named_parameters():
            state = self.ppo.policy.optimizer.state[parameter]
            tensors |= {f"adam.{name}.{part}": to_array(state[part]) for part in ADAM_PARTS}
        tensors |= layer_tensors(self.average, "average")
        for index in range(self.league.num_fixed, len(self.league.members)):
            tensors |= layer_tensors(self.league.members[index].policy.layers, f"snapshot.{index}")
        entry = self.plan.describe(
            self.steps,
            workers=self.workers,
            threads=torch.get_num_threads(),
            precision=str(self.network.compute_dtype).removeprefix("torch."),
            versions={name: version(name) for name in ("ludogym", "torch", "sb3-contrib", "numpy")},
        )
        pool = [{"name": member.name, "score": member.score} for member in self.league.members]
        return Checkpoint(self.plan, self.steps, self.seconds, self.updates, pool, [*self.ancestry, entry], [], tensors)

    def _restore(self, tensors: dict[str, Array]) -> None:
        def saved(name: str, shape: Any) -> Any:
            if name not in tensors or tensors[name].shape != tuple(shape):
                raise LudogymError(f"the checkpoint needs a tensor '{name}' of shape {tuple(shape)}")
            return torch.tensor(tensors[name], device=self.ppo.device)

        network = self.network
        network.load_state_dict(
            {name: saved(f"network.{name}", now.shape) for name, now in network.state_dict().items()}
        )
        for name, parameter in network.named_parameters():
            self.ppo.policy.optimizer.state[parameter] = {
                part: saved(f"adam.{name}.{part}", () if part == "step" else parameter.shape) for part in ADAM_PARTS
            }
