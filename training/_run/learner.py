"""One process's training. It reads and writes no files: it starts from a checkpoint, and gives checkpoints back."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
import torch

from ludogym.envs.adapters.vector import CardGameVectorEnv
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.players import check_policy, prepare
from ludogym.training._learning.device import MAX_THREADS as MAX_THREADS, choose_threads, seeded, torch_threads
from ludogym.training._learning.opponent_pool import League, Member
from ludogym.training._learning.ppo import SelfPlayPPO
from ludogym.training._learning.vec_env import SB3VecEnv
from ludogym.training._networks.model import SAMPLED_MOVES, Network, Trainable, to_array
from ludogym.training._networks.move_network import MoveNetwork
from ludogym.training._networks.own import OwnNetwork
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.decks import check_decks, deck_number, deck_tables
from ludogym.training._settings.config import passes
from ludogym.training._settings.hooks import Hooks
from ludogym.training._settings.plan import bot_label

TRAINING_STREAM = 0x7EA1  # Keeps these deals apart from those of a match with the same seed.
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
        self.plan, self.config, self.rank, self.workers = start.plan, start.plan.config, rank, workers
        self.steps, self.seconds, self.updates = start.steps, start.seconds, start.updates
        self.hooks, self.ancestry = hooks or Hooks(), start.training[:-1] if start.steps else start.training
        self.timings = {"time/games": 0.0, "time/gradients": 0.0}
        self.plan.check_given(network=self.hooks.network, reward=self.hooks.reward)
        config, self.teacher = self.config, self.hooks.teacher
        if self.teacher is None and self.steps < config.imitation_steps:
            self.teacher = self.plan.load_teacher()
        self.threads = choose_threads(config.threads)
        self._torch_threads = max(self.threads // 2, 1) if config.overlap else self.threads

        # The step count is part of the seed, so a resumed run does not replay the games that it began with.
        deals, draws, self._noise = spread_seeds(config.seed, 3, TRAINING_STREAM, start.steps, rank).tolist()
        random = np.random.default_rng(draws)
        check_decks(self.plan, [*opponents, self.teacher])
        env, self._deck = self._make_games(0, deals, opponents), 0
        fixed = [Member(bot_label(text), bot) for text, bot in zip(self.plan.opponents, opponents, strict=True)]
        self.league = League(env.native.batch, fixed, config.self_play, config.snapshots, random)
        with torch_threads(self._torch_threads), seeded(config.seed):
            self.network = self._make_network()
            self.ppo = SelfPlayPPO(config, env, self.network, self.league, random, reward=self.hooks.reward)
        if start.steps:
            self._restore(start)
        elif start.tensors:
            self.network.take_weights(start.weights())
        self.average = start.weights() if start.tensors else self.network.weights()

    @property
    def progress(self) -> float:
        return self.config.progress(self.steps, self.seconds)

    def update(self) -> None:
        """Collect one rollout, and learn from it."""
        config, before = self.config, self.steps
        with torch_threads(self._torch_threads), seeded(self._noise ^ self.updates, self.ppo.device.type):
            self._change_deck()
            self._collect_and_learn(before + config.rollout * self.workers)
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise LudogymError("training diverged; the last checkpoint is kept. Try a lower learning_rate")
        self.steps += config.rollout * self.workers
        self.updates += 1
        rate = np.float32(max(1 / config.averaging, 3 / (self.updates + 2)))  # Young runs forget their start quickly.
        self.average = {name: _towards(self.average[name], new, rate) for name, new in self.network.weights().items()}
        self.pool_scores()
        if passes(before, self.steps, config.snapshot_steps):
            snapshot = self._snapshot(f"step {self.steps}", self.average)
            self.league.add_snapshot(replace(snapshot, policy=check_policy(snapshot.policy, self.league.batch.setup)))

    def close(self) -> None:
        """Tell the bots with memory that the games in play will not go on."""
        self.ppo.close()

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
        tensors = _prefixed("average", self.average)
        for prefix, module in self._modules().items():
            tensors |= _prefixed(prefix, {name: to_array(tensor) for name, tensor in module.state_dict().items()})
        for name, parameter in self.network.named_parameters():
            if state := self.ppo.policy.optimizer.state.get(parameter):  # A frozen or unused one has none.
                tensors |= {f"adam.{name}.{part}": to_array(state[part]) for part in ADAM_PARTS}
        for index, member in enumerate(self.league.members):
            tensors |= _prefixed(f"snapshot.{index}", member.weights)
        entry = self.plan.describe(
            self.steps,
            workers=self.workers,
            threads=self.threads,
            precision=str(self.network.compute_dtype).removeprefix("torch."),
            versions={name: version(name) for name in ("ludogym", "torch", "sb3-contrib", "numpy")},
        )
        pool = [{"name": member.name, "score": member.score} for member in self.league.members]
        return Checkpoint(self.plan, self.steps, self.seconds, self.updates, pool, [*self.ancestry, entry], [], tensors)

    def _make_games(self, deck: int, seed: int, bots: Sequence[Any]) -> SB3VecEnv:
        tables = deck_tables(self.plan, deck, self.rank)
        env = SB3VecEnv(CardGameVectorEnv(tables, self.config.num_envs, autoreset_mode="SameStep", num_threads=1))
        env.seed(seed)
        prepare(env.native.batch, [*bots, self.teacher])
        return env

    def _change_deck(self) -> None:
        if (deck := deck_number(self.plan, self.updates, self.workers)) != self._deck:
            seed = int(spread_seeds(self.config.seed, 1, TRAINING_STREAM, self.steps, self.rank)[0])
            env, self._deck = self._make_games(deck, seed, [member.policy for member in self.league.members]), deck
            self.teacher = None if self.teacher is None else check_policy(self.teacher, env.native.batch.setup)
            self.ppo.move_to(env)

    def _make_network(self) -> Trainable:
        plan, moves = self.plan, 1 if self.steps else SAMPLED_MOVES  # A checkpoint holds the inputs' mean and spread.
        if self.hooks.network:
            return OwnNetwork(self.hooks.network, plan.setup)
        if lens := plan.lens:
            return MoveNetwork(plan.tables, plan.config.hidden, lens, sampled_moves=moves)
        return Network(plan.tables, plan.config.hidden, plan.config.share_weights, sampled_moves=moves)

    def _collect_and_learn(self, next_steps: int) -> None:
        ppo, config, began = self.ppo, self.config, time.perf_counter()
        teacher, next_teacher = (
            self.teacher if steps < config.imitation_steps else None for steps in (self.steps, next_steps)
        )
        ppo.logger.name_to_value.clear()
        ppo.set_progress(self.progress)
        learning = 0.0

        def learn() -> None:
            nonlocal learning
            started = time.perf_counter()
            (ppo.train if teacher is None else ppo.imitate)()
            learning = time.perf_counter() - started

        if not config.overlap or not ppo.buffer.count:
            ppo.collect(teacher)
        if config.overlap:
            ppo.learn_and_collect(learn, next_teacher, self.threads > 1)
        else:
            learn()
        self.timings["time/games"] += time.perf_counter() - began - learning
        self.timings["time/gradients"] += learning

    def _snapshot(self, name: str, weights: dict[str, Array]) -> Member:
        holder = Checkpoint(self.plan, tensors=_prefixed("average", weights), network=self.hooks.network)
        return Member(name, holder.policy(name=name), weights=weights)

    def _modules(self) -> dict[str, Any]:
        return {"network": self.network, **({"haste": self.ppo.haste} if self.ppo.haste else {})}

    def _restore(self, start: Checkpoint) -> None:
        tensors, is_own = start.tensors, bool(self.hooks.network)

        def saved(name: str, shape: Any) -> Any:
            if name not in tensors or tensors[name].shape != tuple(shape):
                hint = ": network must make the module that the run began with" if is_own else ""
                raise LudogymError(f"the checkpoint needs a tensor {shown(name)} of shape {tuple(shape)}{hint}")
            return torch.tensor(tensors[name], device=self.ppo.device)

        for prefix, module in self._modules().items():
            module.load_state_dict(
                {key: saved(f"{prefix}.{key}", now.shape) for key, now in module.state_dict().items()}
            )
        for name, parameter in self.network.named_parameters():
            if not is_own or f"adam.{name}.step" in tensors:
                self.ppo.policy.optimizer.state[parameter] = {
                    part: saved(f"adam.{name}.{part}", () if part == "step" else parameter.shape) for part in ADAM_PARTS
                }
        self._snapshot("average", start.weights())  # To refuse weights that do not fit.
        for index, member in enumerate(start.pool):
            if index >= self.league.num_fixed:
                policy = replace(start, network=self.hooks.network).policy(f"snapshot.{index}", member["name"])
                self.league.members.append(Member(member["name"], policy, weights=start.weights(f"snapshot.{index}")))
            self.league.members[index].score = member["score"]


def _prefixed(prefix: str, weights: dict[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": weight for name, weight in weights.items()}


def _towards(average: Array, new: Array, rate: np.float32) -> Array:
    """Counters, flags and an attention mask's infinities have no average."""
    if new.dtype.kind != "f" or not np.isfinite(new).all():
        return new
    return np.asarray(average + rate * (new - average), new.dtype)
