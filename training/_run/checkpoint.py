"""Checkpoints: a run's whole state in one safetensors file, which is written atomically and holds no pickle."""

import math
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ludogym.envs._io.text_files import shown_path
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, shown, whole_number
from ludogym.policies._adapters.torch_modules import module_policy
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies.files import (
    MODULE_ARCHITECTURE,
    plays_best_move,
    read_tensors,
    tensor_layers,
    write_module_policy,
    write_policy,
    write_tensors,
)
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.hooks import MakeNetwork
from ludogym.training._settings.plan import ORIGINS, Plan

FORMAT = "ludogym-checkpoint"
VERSION = 1
MAX_BYTES = 16 << 30
MAX_METRIC = 1e30
ALGORITHM_PREFIX = "algorithm."  # Begins the names of the tensors in an algorithm's own state.


@dataclass
class Checkpoint:
    """All that is needed to resume a run, or to make its policy.

    Attributes:
        plan: The game, its options and the settings.
        steps: The learner's decisions so far.
        seconds: The time that they took.
        updates: How many updates have been made.
        pool: Each member of the opponent pool, the fixed bots first: the `name`, `score` and `evidence` of `Member`.
        training: The policy's history, with an entry for each run that led to it. The last is this run.
        curve: The metrics at each checkpoint so far.
        tensors: The weights and the optimiser's state: `network.*`, `adam.*`, `average.*`, `snapshot.N.*` and others.
        network: The user's function that makes the network, which `policy` needs. It is never stored.
        algorithm_state: The outline of an algorithm's own attributes, whose tensors are `algorithm.*`.
    """

    plan: Plan
    steps: int = 0
    seconds: float = 0.0
    updates: int = 0
    pool: list[dict[str, Any]] = field(default_factory=list)
    training: list[Any] = field(default_factory=list)
    curve: list[dict[str, float]] = field(default_factory=list)
    tensors: dict[str, Array] = field(default_factory=dict)
    network: MakeNetwork | None = field(default=None, kw_only=True)
    algorithm_state: dict[str, Any] = field(default_factory=dict, kw_only=True)

    def weights(self, prefix: str = "average") -> dict[str, Array]:
        """The tensors of one network, without their prefix."""
        start = f"{prefix}."
        return {name.removeprefix(start): tensor for name, tensor in self.tensors.items() if name.startswith(start)}

    def policy(self, prefix: str = "average", name: str = "trained") -> Any:
        """A bot with the weights under this prefix: by default the averaged ones, which the policy file holds."""
        plan = self.plan
        network = self.network
        best = plays_best_move(self.training)
        if not plan.network:
            layers = tensor_layers(self.tensors, plan.setup, list(plan.config.hidden), prefix, plan.lens)
            return NetworkPolicy(name, plan.setup, layers, best, self.training, plan.lens)
        if network is None:
            raise LudogymError(f"that run trains a network of your own, {shown(plan.network)}: give network= again")
        # A copy, since the function may hand out the very module that is in training.
        return module_policy(lambda setup: deepcopy(network(setup)), plan.setup, self.weights(prefix), name, best)

    def write_policy(self, path: Path) -> None:
        if self.plan.network:
            write_module_policy(path, self.plan.setup, self.weights(), self.training)
        else:
            write_policy(path, self.policy())

    def write(self, path: Path) -> None:
        """Write the file, unless `read` would refuse it: the checkpoint that is there then stays."""
        plan = self.plan
        about = {"game": plan.game, "options": plan.options, "settings": plan.config.to_dict(), **plan.origins}
        about |= {name: getattr(self, name) for name in ("steps", "seconds", "updates", "pool", "training", "curve")}
        if plan.network:
            about["architecture"] = {"type": MODULE_ARCHITECTURE}
        if self.algorithm_state:
            about["algorithm_state"] = self.algorithm_state
        try:
            self._checked(plan, self.tensors, about)
        except LudogymError as error:
            raise LudogymError(f"cannot write the checkpoint {shown_path(path)}: {error}") from None
        write_tensors(path, self.tensors, {"format": FORMAT, "version": VERSION, **about}, max_bytes=MAX_BYTES)

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        try:
            tensors, saved = read_tensors(path, FORMAT, VERSION, MAX_BYTES, any_shape=True)
            config = TrainConfig.from_dict(_typed(saved, "settings", dict))
            origins = {name: _typed(saved, name, str) for name in ORIGINS if name in saved}
            plan = Plan(_typed(saved, "game", str), _typed(saved, "options", dict), config, **origins)
            return cls._checked(plan, tensors, saved)
        except LudogymError as error:
            raise LudogymError(f"cannot read the checkpoint {shown_path(path)}: {error}") from None

    @classmethod
    def _checked(cls, plan: Plan, tensors: dict[str, Array], saved: dict[str, Any]) -> "Checkpoint":
        reach = MAX_METRIC if plan.setup.spec.payoff else 1
        checkpoint = cls(
            plan=plan,
            steps=whole_number("steps", saved.get("steps"), 0, 10**15),
            seconds=_number(saved, "seconds", 0, 1e12),
            updates=whole_number("updates", saved.get("updates"), 0, 10**15),
            pool=[_member(member, reach) for member in _typed(saved, "pool", list)],
            training=_typed(saved, "training", list),
            curve=[{name: _number(point, name) for name in ("steps", *point)} for point in _points(saved)],
            tensors=tensors,
            algorithm_state=_typed({"algorithm_state": {}} | saved, "algorithm_state", dict),
        )
        # An algorithm's state may hold anything, such as NaN for the unused rows of a replay buffer.
        weights = [tensor for name, tensor in tensors.items() if not name.startswith(ALGORITHM_PREFIX)]
        if plan.network:  # Its buffers may be whole numbers, or an attention mask's infinities.
            if any(np.isnan(tensor).any() for tensor in weights):
                raise LudogymError("its tensors must not hold NaN")
            return checkpoint
        if checkpoint.steps or tensors:
            checkpoint.policy()
        if not all(tensor.dtype == np.float32 and np.isfinite(tensor).all() for tensor in weights):
            raise LudogymError("its tensors must be finite float32")
        return checkpoint


def _member(saved: Any, reach: float) -> dict[str, Any]:
    member = {"name": _typed(saved, "name", str), "score": _number(saved, "score", -reach, reach)}
    return member | ({"evidence": _number(saved, "evidence", 0, 2)} if "evidence" in saved else {})


def _typed(saved: Any, name: str, kind: Any) -> Any:
    value = saved.get(name) if isinstance(saved, dict) else None
    if not isinstance(value, kind):
        raise LudogymError(f"its {shown(name)} is missing or of the wrong type: {shown(value)}")
    return value


def _number(saved: Any, name: str, low: float = -MAX_METRIC, high: float = MAX_METRIC) -> float:
    value = _typed(saved, name, int | float)
    if not low <= value <= high or math.isnan(value):
        raise LudogymError(f"its {shown(name)} is out of range: {shown(value)}")
    return float(value)


def _points(saved: dict[str, Any]) -> list[dict[str, Any]]:
    return [_typed({"curve": point}, "curve", dict) for point in _typed(saved, "curve", list)]
