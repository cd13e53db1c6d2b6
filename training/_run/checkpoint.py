"""A run's whole state in one safetensors file, so that it is written atomically and holds no pickle."""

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


@dataclass
class Checkpoint:
    plan: Plan
    steps: int = 0
    seconds: float = 0.0
    updates: int = 0
    pool: list[dict[str, Any]] = field(default_factory=list)  # Each member's name and score; the fixed ones first.
    training: list[Any] = field(default_factory=list)  # The policy's history; the last entry is this run.
    curve: list[dict[str, float]] = field(default_factory=list)  # The metrics at each checkpoint so far.
    tensors: dict[str, Array] = field(default_factory=dict)  # network.*, adam.*, average.* and snapshot.N.*
    network: MakeNetwork | None = field(default=None, kw_only=True)  # The user's, for `policy`. It is never stored.

    def weights(self, prefix: str = "average") -> dict[str, Array]:
        """The tensors of one network, without their prefix."""
        start = f"{prefix}."
        return {name.removeprefix(start): tensor for name, tensor in self.tensors.items() if name.startswith(start)}

    def policy(self, prefix: str = "average", name: str = "trained") -> Any:
        plan, network = self.plan, self.network
        if not plan.network:
            layers = tensor_layers(self.tensors, plan.setup, list(plan.config.hidden), prefix, plan.lens)
            return NetworkPolicy(name, plan.setup, layers, training=self.training, lens=plan.lens)
        if network is None:
            raise LudogymError(f"that run trains a network of your own, {shown(plan.network)}: give network= again")
        # A copy, since the function may hand out the very module that is in training.
        return module_policy(lambda setup: deepcopy(network(setup)), plan.setup, self.weights(prefix), name, False)

    def write_policy(self, path: Path) -> None:
        if self.plan.network:
            write_module_policy(path, self.plan.setup, self.weights(), self.training)
        else:
            write_policy(path, self.policy())

    def write(self, path: Path) -> None:
        plan = self.plan
        about = {"game": plan.game, "options": plan.options, "settings": plan.config.to_dict(), **plan.origins}
        about |= {name: value for name, value in vars(self).items() if name not in ("plan", "tensors", "network")}
        if plan.network:
            about["architecture"] = {"type": MODULE_ARCHITECTURE}
        write_tensors(path, self.tensors, {"format": FORMAT, "version": VERSION, **about})

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        try:
            return cls._read(path)
        except LudogymError as error:
            raise LudogymError(f"cannot read the checkpoint {shown_path(path)}: {error}") from None

    @classmethod
    def _read(cls, path: Path) -> "Checkpoint":
        tensors, saved = read_tensors(path, FORMAT, VERSION, MAX_BYTES)
        config = TrainConfig.from_dict(_typed(saved, "settings", dict))
        origins = {name: _typed(saved, name, str) for name in ORIGINS if name in saved}
        plan = Plan(_typed(saved, "game", str), _typed(saved, "options", dict), config, **origins)
        reach = 1e30 if plan.setup.spec.payoff else 1
        checkpoint = cls(
            plan=plan,
            steps=whole_number("steps", saved.get("steps"), 0, 10**15),
            seconds=_number(saved, "seconds", 0, 1e12),
            updates=whole_number("updates", saved.get("updates"), 0, 10**15),
            pool=[
                {"name": _typed(member, "name", str), "score": _number(member, "score", -reach, reach)}
                for member in _typed(saved, "pool", list)
            ],
            training=_typed(saved, "training", list),
            curve=[{name: _number(point, name) for name in ("steps", *point)} for point in _points(saved)],
            tensors=tensors,
        )
        if plan.network:  # Its buffers may be whole numbers, or an attention mask's infinities.
            if any(np.isnan(tensor).any() for tensor in tensors.values()):
                raise LudogymError("its tensors must not hold NaN")
            return checkpoint
        if checkpoint.steps or tensors:
            checkpoint.policy()
        if not all(tensor.dtype == np.float32 and np.isfinite(tensor).all() for tensor in tensors.values()):
            raise LudogymError("its tensors must be finite float32")
        return checkpoint


def _typed(saved: Any, name: str, kind: Any) -> Any:
    value = saved.get(name) if isinstance(saved, dict) else None
    if not isinstance(value, kind):
        raise LudogymError(f"its {shown(name)} is missing or of the wrong type: {shown(value)}")
    return value


def _number(saved: Any, name: str, low: float = -1e30, high: float = 1e30) -> float:
    value = _typed(saved, name, int | float)
    if not low <= value <= high or math.isnan(value):
        raise LudogymError(f"its {shown(name)} is out of range: {shown(value)}")
    return float(value)


def _points(saved: dict[str, Any]) -> list[dict[str, Any]]:
    return [_typed({"curve": point}, "curve", dict) for point in _typed(saved, "curve", list)]
