"""`TrainConfig`: the settings of a run. The command line's flags and the keys of a TOML file are derived from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from difflib import get_close_matches
from inspect import cleandoc
from pathlib import Path
from typing import Any

from ludogym.envs.errors import MAX_SEED, LudogymError, one_of, shown, whole_number

DEFAULT_STEPS = 8_000_000
MAX_LIST = 32
MAX_ROLLOUT = 1 << 22
RECIPES = ("fast", "shipped")
SCHEDULES = {"learning_rate": "final_learning_rate", "entropy": "final_entropy"}  # Each schedule's start and end.


class _DefaultEnd(float):
    """The end of a schedule that the user did not give. It is lowered to the start, so that no schedule climbs."""


def setting(default: Any, kind: type, help: str, low: float = 0, high: float = 1, **more: Any) -> Any:
    """Declare a field of `TrainConfig`, with its type, its help text and its range.

    `many=True` makes it a list, and `choices` limits a text. `resumable=True` lets a resumed run change it.
    `added=True` marks one that came after the first release, and makes it keyword-only.
    """
    about = {"kind": kind, "help": help, "low": low, "high": high, **more}
    return field(default=default, metadata=about, kw_only=bool(more.get("added")))


@dataclass(frozen=True)
class TrainConfig:
    """The settings of a run: the keywords of `train`, the flags of `ludogym train` and the keys of its TOML file.

    Attributes:
    """

    steps: int | None = setting(
        None,
        int,
        f"stop after this many of the learner's decisions ({DEFAULT_STEPS:,} if no limit is given)",
        1,
        10**12,
        resumable=True,
    )
    minutes: float | None = setting(None, float, "stop after training for this long", 0.001, 10**6, resumable=True)
    seed: int = setting(0, int, "seeds the weights, the deals and every random choice", 0, MAX_SEED)
    init: str | None = setting(None, str, "start from the weights of this policy file, or of 'learned'")
    opponents: tuple[str, ...] = setting(
        (), str, "the bots to train and evaluate against, in place of greedy and expert", many=True
    )
    teacher: str = setting("expert", str, "the bot whose moves the imitation steps copy")
    imitation_steps: int = setting(
        0, int, "copy the teacher for this many steps before the algorithm begins", 0, 10**12
    )
    self_play: float = setting(0.7, float, "the share of games in which the learner takes every seat")
    snapshots: int = setting(6, int, "how many past versions of the learner stay on as opponents", 0, 64)
    snapshot_steps: int = setting(2_000_000, int, "steps between two such versions", 1, 10**12)
    hidden: tuple[int, ...] = setting((256, 128, 128), int, "the widths of the hidden layers", 1, 2048, many=True)
    share_weights: bool = setting(True, bool, "without a lens, share weights between cards that are alike")
    num_envs: int = setting(1024, int, "games played at once", 1, 1 << 16)
    rollout: int = setting(32_768, int, "steps collected for each update", 2, MAX_ROLLOUT)
    batch_size: int = setting(2048, int, "steps in each minibatch; it must divide the rollout", 2, MAX_ROLLOUT)
    epochs: int = setting(1, int, "passes over each rollout", 1, 100)
    learning_rate: float = setting(2.5e-3, float, "Adam's learning rate at the start")
    final_learning_rate: float = setting(
        _DefaultEnd(5e-5), float, "the learning rate falls linearly to this; the default is never above the first rate"
    )
    entropy: float = setting(0.02, float, "the weight of the entropy bonus at the start")
    final_entropy: float = setting(
        _DefaultEnd(0.003), float, "the entropy bonus falls linearly to this; the default is never above the first"
    )
    gae_lambda: float = setting(0.7, float, "GAE's lambda, along each seat's own decisions; gamma is 1")
    clip_range: float = setting(0.2, float, "PPO's clip range", 0.001)
    value_weight: float = setting(1.0, float, "the weight of the value loss", 0, 100)
    averaging: int = setting(20, int, "the saved policy averages the weights of about this many updates", 1, 10**6)
    checkpoint_seconds: float = setting(20.0, float, "seconds between checkpoints", 0, 10**6, resumable=True)
    eval_games: int = setting(
        2400, int, "games against each opponent in an evaluation; the last has 5 times more", 12, 10**7, resumable=True
    )
    device: str = setting(
        "auto",
        str,
        "where to train: cpu, cuda, or auto to take a GPU if one works",
        choices=("auto", "cpu", "cuda"),
        resumable=True,
    )
    precision: str = setting(
        "auto",
        str,
        "the number format: float32, bfloat16, or auto to take bfloat16 where it is fast",
        choices=("auto", "float32", "bfloat16"),
        resumable=True,
    )
    threads: int | None = setting(
        None, int, "CPU threads; unless given, as many as torch has now, up to 8", 1, 256, resumable=True
    )
    lens: int = setting(
        0,
        int,
        "what the network reads: 0 is the raw observation; from 1, a set of features computed for each legal move, "
        "which needs far fewer steps",
        0,
        999,
    )
    keep_every: int | None = setting(
        None, int, "keep a policy as OUT/policies/STEP.safetensors every N steps", 1, 10**12, resumable=True, added=True
    )
    eval_every: int | None = setting(
        None, int, "evaluate every N steps, in place of at every checkpoint", 1, 10**12, resumable=True, added=True
    )
    haste: float = setting(
        0.0,
        float,
        "a penalty on game length, in training only: what a seat pays for each round, or each decision in a game "
        "without rounds. The values stay chances of winning",
        added=True,
    )
    overlap: bool = setting(
        False,
        bool,
        "play the next rollout during each update, on half of the threads, with weights one update old",
        resumable=True,
        added=True,
    )
    deck_steps: int | None = setting(
        None,
        int,
        "with a lens, alternate 3N steps on your deck with N steps on a new random deck. The games in play are "
        "dropped at each change, so make N long enough for several",
        1,
        10**12,
        added=True,
    )
    algorithm: str = setting(
        "ppo",
        str,
        "the learning rule: ppo, or dmc for Deep Monte Carlo, whose policy plays its best move",
        choices=("ppo", "dmc"),
        added=True,
    )
    critic: str = setting(
        "observation",
        str,
        "what the critic that gives the advantages reads: observation, or state to let it see the hidden cards. The "
        "saved policy never sees them",
        choices=("observation", "state"),
        added=True,
    )

    def __post_init__(self) -> None:
        checked = checked_settings(vars(self))
        for first, final in SCHEDULES.items():
            if isinstance(getattr(self, final), _DefaultEnd):
                checked[final] = min(checked[final], checked[first])
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "TrainConfig":
        """Check settings by name.

        Args:
            values: Any of the settings. An unknown name is refused, with the nearest known one.

        Returns:
            Those settings, and the defaults for the rest.
        """
        return cls(**checked_settings(values))

    def to_dict(self) -> dict[str, Any]:
        """Every setting by name, in plain JSON types."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    def progress(self, steps: int, seconds: float) -> float:
        """How near a run is to the first of its limits.

        Args:
            steps: The steps made so far.
            seconds: The time spent so far.

        Returns:
            A share from 0 to 1.
        """
        limit = self.steps or (math.inf if self.minutes else DEFAULT_STEPS)
        return min(max(steps / limit, seconds / 60 / self.minutes if self.minutes else 0.0), 1.0)


SETTINGS = {spec.name: spec for spec in fields(TrainConfig)}
TrainConfig.__doc__ = cleandoc(TrainConfig.__doc__ or "") + "".join(
    f"\n    {name}: {spec.metadata['help'][0].upper()}{spec.metadata['help'][1:]}." for name, spec in SETTINGS.items()
)


def checked_settings(values: Mapping[str, Any], also_known: Sequence[str] = ()) -> dict[str, Any]:
    """Check and convert some settings. The defaults play no part, since a recipe or a checkpoint may replace them."""
    checked: dict[str, Any] = {}
    for name, value in values.items():
        if name not in SETTINGS:
            close = get_close_matches(str(name)[:80], [*SETTINGS, *also_known], 1)
            hint = f" Did you mean '{close[0]}'?" if close else ""
            message = f"unknown setting {shown(name)}.{hint} The settings are {', '.join(SETTINGS)}"
            raise LudogymError(message, subject=name)
        try:
            unset = value is None and SETTINGS[name].default is None
            checked[name] = None if unset else _checked(name, value, SETTINGS[name].metadata)
        except LudogymError as error:
            raise LudogymError(str(error), subject=name) from None
    rollout = checked.get("rollout", 0)
    batch_size = checked.get("batch_size", 1)
    if rollout % batch_size:
        raise LudogymError(
            f"rollout ({rollout:,}) must be a multiple of batch_size ({batch_size:,})", subject="rollout"
        )
    if "hidden" in checked and not 1 <= len(checked["hidden"]) <= 8:
        raise LudogymError(f"hidden must list 1 to 8 widths, not {shown(checked['hidden'])}", subject="hidden")
    return checked


def passes(before: int, after: int, every: int | None) -> bool:
    """Whether a count of steps has reached the next multiple of `every`."""
    return every is not None and after // every > before // every


def _checked(name: str, value: Any, about: Mapping[str, Any]) -> Any:
    kind = about["kind"]
    low = about["low"]
    high = about["high"]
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
