"""One typed configuration. It is also the command line's flags and the keys of a TOML file."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ludogym.envs.errors import MAX_SEED, LudogymError, one_of, shown, whole_number

DEFAULT_STEPS = 8_000_000
MAX_LIST = 32
MAX_ROLLOUT = 1 << 22


def setting(default: Any, kind: type, help: str, low: float = 0, high: float = 1, **more: Any) -> Any:
    """`many=True` makes it a list. `resumable=True` lets a resumed run change it."""
    return field(default=default, metadata={"kind": kind, "help": help, "low": low, "high": high, **more})


@dataclass(frozen=True)
class TrainConfig:
    steps: int | None = setting(
        None, int, f"decisions to learn from ({DEFAULT_STEPS:,} unless minutes is given)", 1, 10**12, resumable=True
    )
    minutes: float | None = setting(None, float, "stop after this long", 0.001, 10**6, resumable=True)
    seed: int = setting(0, int, "seeds the weights, the deals and every draw", 0, MAX_SEED)
    init: str | None = setting(None, str, "start from this policy file, or from 'learned'")
    opponents: tuple[str, ...] = setting((), str, "fixed bots in the pool, in place of greedy and expert", many=True)
    teacher: str = setting("expert", str, "the built-in bot that imitation copies, such as search:32")
    imitation_steps: int = setting(0, int, "the first steps copy the teacher's moves; PPO follows", 0, 10**12)
    self_play: float = setting(0.7, float, "share of games in which the learner takes every seat")
    snapshots: int = setting(6, int, "past versions of the learner kept in the pool", 0, 64)
    snapshot_steps: int = setting(2_000_000, int, "steps between snapshots", 1, 10**12)
    hidden: tuple[int, ...] = setting((256, 128, 128), int, "widths of the hidden layers", 1, 2048, many=True)
    share_weights: bool = setting(True, bool, "share weights between cards with the same traits")
    num_envs: int = setting(1024, int, "games played at once", 1, 1 << 16)
    rollout: int = setting(32_768, int, "steps collected for each update", 2, MAX_ROLLOUT)
    batch_size: int = setting(2048, int, "steps in each gradient step", 2, MAX_ROLLOUT)
    epochs: int = setting(1, int, "passes over each rollout", 1, 100)
    learning_rate: float = setting(2.5e-3, float, "Adam's rate at the start; it falls linearly")
    final_learning_rate: float = setting(5e-5, float, "the rate at the end")
    entropy: float = setting(0.02, float, "weight of the entropy bonus at the start; it falls linearly")
    final_entropy: float = setting(0.003, float, "that weight at the end")
    gae_lambda: float = setting(0.7, float, "GAE's lambda, over each seat's own decisions; gamma is 1")
    clip_range: float = setting(0.2, float, "PPO's clip range", 0.001)
    value_weight: float = setting(1.0, float, "weight of the value loss", 0, 100)
    averaging: int = setting(20, int, "the saved policy averages the weights of about this many updates", 1, 10**6)
    checkpoint_seconds: float = setting(20.0, float, "time between checkpoints", 0, 10**6, resumable=True)
    eval_games: int = setting(2400, int, "games in each evaluation", 12, 10**7, resumable=True)
    device: str = setting(
        "auto", str, "'auto' takes a GPU if there is one", choices=("auto", "cpu", "cuda"), resumable=True
    )
    precision: str = setting(
        "auto", str, "'auto' takes bfloat16 where it is fast", choices=("auto", "float32", "bfloat16"), resumable=True
    )
    threads: int | None = setting(None, int, "torch's threads (default: the cores, up to 8)", 1, 256, resumable=True)
    lens: int = setting(0, int, "1 reads notes on each move, and learns far sooner; 0 the observation", 0, 999)

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is not None or spec.default is not None:
                object.__setattr__(self, spec.name, _checked(spec.name, value, spec.metadata))
        if self.rollout % self.batch_size:
            raise LudogymError(f"rollout ({self.rollout:,}) must be a multiple of batch_size ({self.batch_size:,})")
        if not 1 <= len(self.hidden) <= 8:
            raise LudogymError(f"hidden must list 1 to 8 widths, not {shown(self.hidden)}")

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "TrainConfig":
        names = [spec.name for spec in fields(cls)]
        for name in values:
            if name not in names:
                hint = "".join(f" Did you mean '{close}'?" for close in get_close_matches(str(name)[:80], names, 1))
                raise LudogymError(f"unknown setting {shown(name)}.{hint} The settings are {', '.join(names)}")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    def progress(self, steps: int, seconds: float) -> float:
        """From 0 to 1: how near the run is to the first of its limits."""
        limit = self.steps or (math.inf if self.minutes else DEFAULT_STEPS)
        return min(max(steps / limit, seconds / 60 / self.minutes if self.minutes else 0.0), 1.0)


def _checked(name: str, value: Any, about: Mapping[str, Any]) -> Any:
    kind, low, high = about["kind"], about["low"], about["high"]
    if about.get("many"):
        if not isinstance(value, list | tuple) or len(value) > MAX_LIST:
            raise LudogymError(f"{name} must be a list of at most {MAX_LIST} items, not {shown(value)}")
        return tuple(_checked(f"each of {name}", item, {**about, "many": False}) for item in value)
    if kind is int:
        return whole_number(name, int(value) if type(value) is float and value.is_integer() else value, low, high)
    if kind is float:
        if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
            raise LudogymError(f"{name} must be a number from {low:,} to {high:,}, not {shown(value)}")
        return float(value)
    if kind is bool or "choices" in about:
        return one_of(name, value, about.get("choices", (True, False)))
    if not isinstance(value, str | Path):
        raise LudogymError(f"{name} must be text, not {shown(value)}")
    return str(value)
