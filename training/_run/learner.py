"""One process's share of a run: its collector, algorithm, opponent pool and averaged weights.

It reads and writes no files. It starts from a checkpoint, and gives checkpoints back.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
import torch

from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.players import check_policy, prepare
from ludogym.training._learning.algorithm import Algorithm, Provisions
from ludogym.training._learning.collector import Collector
from ludogym.training._learning.device import (
    MAX_THREADS as MAX_THREADS,
    choose_threads,
    place_network,
    seeded,
    torch_threads,
)
from ludogym.training._learning.dmc import DeepMonteCarlo
from ludogym.training._learning.imitation import imitate
from ludogym.training._learning.opponent_pool import League, Member, mean_reward
from ludogym.training._learning.ppo import PPO, SelfPlayPPO
from ludogym.training._networks.model import SAMPLED_MOVES, Network, Trainable, to_array
from ludogym.training._networks.move_network import MoveNetwork
from ludogym.training._networks.own import OwnNetwork
from ludogym.training._run.algorithm_state import parameters_in, restore_state, save_state
from ludogym.training._run.checkpoint import MAX_METRIC, Checkpoint
from ludogym.training._run.decks import check_decks, deck_number, deck_tables
from ludogym.training._settings.config import passes
from ludogym.training._settings.hooks import Hooks, blaming
from ludogym.training._settings.plan import bot_label

TRAINING_STREAM = 0x7EA1  # Keeps these deals apart from those of a match with the same seed.
ADAM_PARTS = ("step", "exp_avg", "exp_avg_sq")
ALGORITHMS = {"ppo": PPO, "dmc": DeepMonteCarlo}


class Learner:
    """Alternates collecting a rollout with learning from it.

    Args:
        start: A checkpoint to resume, or an empty one, or one with only an initial policy's `average` weights.
        opponents: The loaded bots of `plan.opponents`.
        rank: This worker's number, from 0.
        workers: How many workers the run has.
        hooks: The user's own code.

    Attributes:
        average: An exponential moving average of the network's weights, which is what the policy file holds.
    """

    def __init__(
        self,
        start: Checkpoint,
        opponents: Sequence[Any],
        rank: int = 0,
        workers: int = 1,
        *,
        hooks: Hooks | None = None,
    ) -> None:
        self.plan = start.plan
        self.config = config = start.plan.config
        self.rank = rank
        self.workers = workers
        self.steps = start.steps
        self.seconds = start.seconds
        self.updates = start.updates
        self.hooks = hooks = hooks or Hooks()
        self.ancestry = start.training[:-1] if start.steps else start.training  # The runs before this one.
        self.timings = {"time/games": 0.0, "time/gradients": 0.0}
        self.plan.check_given(network=hooks.network, reward=hooks.reward, algorithm=hooks.algorithm)
        self.teacher = hooks.teacher
        if self.teacher is None and self.steps < config.imitation_steps:
            self.teacher = self.plan.load_teacher()
        self.threads = choose_threads(config.threads)
        self._torch_threads = max(self.threads // 2, 1) if config.overlap else self.threads

        # The step count is part of the seed, so a resumed run does not replay the games that it began with.
        deals, draws, self._noise = spread_seeds(config.seed, 3, TRAINING_STREAM, start.steps, rank).tolist()
        random = np.random.default_rng(draws)
        check_decks(self.plan, [*opponents, self.teacher])
        self._deck = 0
        fixed = [Member(bot_label(text), bot) for text, bot in zip(self.plan.opponents, opponents, strict=True)]
        self.league = League(self._deal(deals, opponents), fixed, config.self_play, config.snapshots, random)
        kind = hooks.algorithm or ALGORITHMS[config.algorithm]
        with torch_threads(self._torch_threads), seeded(config.seed):
            self.network = self._make_network(1 if self.steps else SAMPLED_MOVES)  # A checkpoint has the statistics.
            if start.tensors and not start.steps:
                self.network.take_weights(start.weights())
            self.collector = Collector(
                config, self.network, self.league, random, reward=hooks.reward, keeps_observations=kind is not PPO
            )
            self.algorithm = self._make_algorithm(kind)
        if start.steps:
            self._restore(start)
        self.average = start.weights() if start.tensors else self.network.weights()

    @property
    def progress(self) -> float:
        return self.config.progress(self.steps, self.seconds)

    @property
    def ppo(self) -> SelfPlayPPO:
        """The collector and the default algorithm as one object, for programs that were written against it."""
        return SelfPlayPPO._around(self.collector, self.algorithm)

    def update(self) -> None:
        """Collect one rollout, and learn from it."""
        config = self.config
        before = self.steps
        after = before + config.rollout * self.workers
        with torch_threads(self._torch_threads), seeded(self._noise ^ self.updates, self.network.device.type):
            self._change_deck()
            self._collect_and_learn(after)
        if not all(parameter.isfinite().all() for parameter in parameters_in(vars(self.algorithm))):
            raise LudogymError("training diverged; the last checkpoint is kept. Try a lower learning_rate")
        self.share_weights()
        self.steps = after
        self.updates += 1
        rate = np.float32(max(1 / config.averaging, 3 / (self.updates + 2)))  # Young runs forget their start quickly.
        self.average = {name: _towards(self.average[name], new, rate) for name, new in self.network.weights().items()}
        self.pool_scores()
        if passes(before, after, config.snapshot_steps):
            snapshot = self._snapshot(f"step {after}", self.average)
            self.league.add_snapshot(replace(snapshot, policy=check_policy(snapshot.policy, self.league.batch.setup)))

    def close(self) -> None:
        """Tell the bots with memory that the games in play will not go on."""
        self.collector.close()

    # A single process has nobody to agree with. `ParallelLearner` overrides these three.

    def agree(self, seconds: float, stop: bool) -> tuple[float, bool]:
        """The first worker's time, and its wish to stop: the schedule and the end must be the same for all."""
        return seconds, stop

    def pool_scores(self) -> None:
        """Average the opponent pool's scores over the workers, so that they all keep the same snapshots."""

    def share_weights(self) -> None:
        """Average over the workers those networks whose gradients were not averaged during the update."""

    def metrics(self) -> dict[str, float]:
        """The last update's metrics by name, without any that is not a number that a checkpoint can hold."""
        league = self.league
        values = self.algorithm._metrics()
        if critic := self.collector.critics.get("critic"):
            values["train/critic_explained_variance"] = critic.explained_variance
        values |= {f"pool/{member.name}": mean_reward([member]) for member in league.members[: league.num_fixed]}
        if snapshots := league.members[league.num_fixed :]:
            values["pool/snapshots"] = mean_reward(snapshots)
        values["time/gradient_share"] = self.timings["time/gradients"] / sum(self.timings.values())
        values["time/steps_per_second"] = self.steps / max(self.seconds, 1e-9)
        return {name: float(value) for name, value in values.items() if abs(value) <= MAX_METRIC}

    def checkpoint(self) -> Checkpoint:
        """A copy of the run's whole state."""
        outlines: dict[str, Any] = {}
        if isinstance(self.algorithm, PPO):
            tensors = self._adam_tensors()
        else:
            with blaming("algorithm"):
                outlines, tensors = save_state(self.algorithm)
        tensors |= _prefixed("average", self.average)
        for prefix, module in self._modules().items():
            tensors |= _prefixed(prefix, {name: to_array(tensor) for name, tensor in module.state_dict().items()})
        for index, member in enumerate(self.league.members):
            tensors |= _prefixed(f"snapshot.{index}", member.weights)
        entry = self.plan.describe(
            self.steps,
            workers=self.workers,
            threads=self.threads,
            precision=str(self.network.compute_dtype).removeprefix("torch."),
            versions={name: version(name) for name in ("ludogym", "torch", "sb3-contrib", "numpy")},
            **self._manner(),
        )
        pool = [{"name": each.name, "score": each.score, "evidence": each.evidence} for each in self.league.members]
        history = [*self.ancestry, entry]
        return Checkpoint(
            self.plan, self.steps, self.seconds, self.updates, pool, history, [], tensors, algorithm_state=outlines
        )

    def _manner(self) -> dict[str, bool]:
        """The part of this run's entry in the policy's history that says how the policy is to choose its moves."""
        return {"deterministic": True} if self.algorithm.deterministic else {}

    def _deal(self, seed: int, bots: Sequence[Any]) -> Batch:
        """New training games, with the current deck."""
        batch = Batch(deck_tables(self.plan, self._deck, self.rank), self.config.num_envs, num_threads=1)
        prepare(batch, [*bots, self.teacher])
        batch.deal(spread_seeds(seed, batch.size))
        return batch

    def _change_deck(self) -> None:
        if (deck := deck_number(self.plan, self.updates, self.workers)) != self._deck:
            self._deck = deck
            seed = int(spread_seeds(self.config.seed, 1, TRAINING_STREAM, self.steps, self.rank)[0])
            batch = self._deal(seed, [member.policy for member in self.league.members])
            self.teacher = None if self.teacher is None else check_policy(self.teacher, batch.setup)
            self.collector.move_to(batch)
            self.algorithm.setup = batch.setup

    def _make_network(self, sampled_moves: int = SAMPLED_MOVES) -> Trainable:
        plan = self.plan
        config = self.config
        network: Trainable
        if self.hooks.network:
            network = OwnNetwork(self.hooks.network, plan.setup)
        elif lens := plan.lens:
            network = MoveNetwork(plan.tables, config.hidden, lens, sampled_moves=sampled_moves)
        else:
            network = Network(plan.tables, config.hidden, config.share_weights, sampled_moves=sampled_moves)
        return place_network(network, config)

    def _make_algorithm(self, kind: type[Algorithm]) -> Algorithm:
        random = self.collector.rollout.random  # When collecting overlaps learning, the two have separate generators.
        with blaming("algorithm"):
            algorithm = kind(Provisions(self.config, self.league.batch.setup, self.network, self._make_network, random))
            algorithm.build()
        if getattr(algorithm, "network", None) is not self.network:
            cure = "Give train() a network= of your own, or make further ones with new_network()"
            raise LudogymError(f"an algorithm must keep its self.network, which is saved. {cure}", subject="algorithm")
        return algorithm

    def _collect_and_learn(self, next_steps: int) -> None:
        collector = self.collector
        algorithm = self.algorithm
        config = self.config
        began = time.perf_counter()
        teacher, next_teacher = (
            self.teacher if steps < config.imitation_steps else None for steps in (self.steps, next_steps)
        )
        algorithm._logged.clear()
        algorithm._set_progress(self.progress)
        learning = 0.0

        def learn() -> None:
            nonlocal learning
            started = time.perf_counter()
            if teacher is None:
                algorithm._learn(collector.rollout)
            else:
                imitate(algorithm, collector.rollout)
            learning = time.perf_counter() - started

        if not config.overlap or not collector.buffer.count:
            collector.collect(algorithm._actor(), teacher)
        if config.overlap:
            in_thread = self.threads > 1 and not algorithm._has_own_act()
            collector.collect_during(learn, algorithm._actor(), next_teacher, in_thread)
        else:
            learn()
        self.timings["time/games"] += time.perf_counter() - began - learning
        self.timings["time/gradients"] += learning

    def _snapshot(self, name: str, weights: dict[str, Array], prefix: str = "average") -> Member:
        """A member of the opponent pool with these weights. Errors call its tensors by `prefix`."""
        tensors = _prefixed(prefix, weights)
        holder = Checkpoint(self.plan, training=[self._manner()], tensors=tensors, network=self.hooks.network)
        return Member(name, holder.policy(prefix, name), weights=weights)

    def _modules(self) -> dict[str, Any]:
        """The trainer's own networks, by the prefix of their tensors in a checkpoint."""
        return {"network": self.network, **self.collector.critics}

    def _adam_tensors(self) -> dict[str, Array]:
        tensors: dict[str, Array] = {}
        for name, parameter in self.network.named_parameters():
            if state := self.algorithm.optimizer.state.get(parameter):  # A frozen or unused parameter has none.
                tensors |= {f"adam.{name}.{part}": to_array(state[part]) for part in ADAM_PARTS}
        return tensors

    def _restore(self, start: Checkpoint) -> None:
        tensors = start.tensors
        is_own = bool(self.hooks.network)

        def saved(name: str, shape: Any) -> Any:
            if name not in tensors or tensors[name].shape != tuple(shape):
                hint = ": network must make the module that the run began with" if is_own else ""
                raise LudogymError(f"the checkpoint needs a tensor {shown(name)} of shape {tuple(shape)}{hint}")
            return torch.tensor(tensors[name], device=self.network.device)

        for prefix, module in self._modules().items():
            module.load_state_dict(
                {key: saved(f"{prefix}.{key}", now.shape) for key, now in module.state_dict().items()}
            )
        if isinstance(self.algorithm, PPO):
            for name, parameter in self.network.named_parameters():
                if not is_own or f"adam.{name}.step" in tensors:
                    shapes = {part: () if part == "step" else parameter.shape for part in ADAM_PARTS}
                    state = {part: saved(f"adam.{name}.{part}", shape) for part, shape in shapes.items()}
                    self.algorithm.optimizer.state[parameter] = state
        else:
            restore_state(self.algorithm, start.algorithm_state, tensors)
        self._snapshot("average", start.weights())  # To refuse weights that do not fit.
        for index, member in enumerate(start.pool):
            if index >= self.league.num_fixed:
                prefix = f"snapshot.{index}"
                self.league.members.append(self._snapshot(member["name"], start.weights(prefix), prefix))
            self.league.members[index].score = member["score"]
            self.league.members[index].evidence = member.get("evidence", 1.0)


def _prefixed(prefix: str, weights: dict[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": weight for name, weight in weights.items()}


def _towards(average: Array, new: Array, rate: np.float32) -> Array:
    """One step of the moving average. Counters, flags and an attention mask's infinities are copied, not averaged."""
    if new.dtype.kind != "f" or not np.isfinite(new).all():
        return new
    return np.asarray(average + rate * (new - average), new.dtype)
