"""A run's whole state in one safetensors file, so that it is written atomically and holds no pickle."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown, whole_number
from ludogym.policies.files import read_tensors, tensor_layers, write_tensors
from ludogym.policies.network import NetworkPolicy
from ludogym.training.config import TrainConfig
from ludogym.training.plan import Plan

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

    def policy(self, prefix: str = "average", name: str = "trained") -> NetworkPolicy:
        plan = self.plan
        layers = tensor_layers(self.tensors, plan.setup, list(plan.config.hidden), prefix, plan.lens)
        return NetworkPolicy(name, plan.setup, layers, training=self.training, lens=plan.lens)

    def write(self, path: Path) -> None:
        plan = {"game": self.plan.game, "options": self.plan.options, "settings": self.plan.config.to_dict()}
        rest = {name: value for name, value in vars(self).items() if name not in ("plan", "tensors")}
        write_tensors(path, self.tensors, {"format": FORMAT, "version": VERSION, **plan, **rest})

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        try:
            tensors, saved = read_tensors(path, FORMAT, VERSION, MAX_BYTES)
            config = TrainConfig.from_dict(_typed(saved, "settings", dict))
            checkpoint = cls(
                plan=Plan(_typed(saved, "game", str), _typed(saved, "options", dict), config),
                steps=whole_number("steps", saved.get("steps"), 0, 10**15),
                seconds=_number(saved, "seconds", 0, 1e12),
                updates=whole_number("updates", saved.get("updates"), 0, 10**15),
                pool=[
                    {"name": _typed(member, "name", str), "score": _number(member, "score", -1, 1)}
                    for member in _typed(saved, "pool", list)
                ],
                training=_typed(saved, "training", list),
                curve=[{name: _number(point, name) for name in ("steps", *point)} for point in _points(saved)],
                tensors=tensors,
            )
            if checkpoint.steps or tensors:
                checkpoint.policy()
            if not all(tensor.dtype == np.float32 and np.isfinite(tensor).all() for tensor in tensors.values()):
                raise LudogymError("its tensors must be finite float32")
        except LudogymError as error:
            raise LudogymError(f"cannot resume from {printable(str(path))}: {error}") from None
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
