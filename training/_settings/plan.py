"""`Plan`: what a run is to do. It loads no torch, so that bad input is refused quickly."""

import json
import re
import shlex
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.setup import Setup, game_spec, load_setup, make_setup
from ludogym.policies._forms import OPENAI_PREFIX, PROGRAM_PREFIX, is_onnx_file, labelled
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies.lens import Lens
from ludogym.policies.loading import SUFFIX, imports_code, load_policies
from ludogym.policies.scripted import find_lens, scripted_bots
from ludogym.training._settings.config import SCHEDULES, SETTINGS, TrainConfig

ORIGINS = ("recipe", "network", "reward", "algorithm")
# A game's option with the name of one of these flags of `ludogym train` is spelled `--option-NAME`.
_OUR_FLAGS = {*SETTINGS, "help", "out", "resume", "config", "json", "recipe", "ray", "workers"} - {
    "algorithm",
    "critic",
}


@dataclass(frozen=True)
class Plan:
    """A run's game, options and settings, with the tables, bots and lens that follow from them."""

    game: str
    options: dict[str, Any]  # Those that the user fixed, in plain JSON types. The rest vary from table to table.
    config: TrainConfig
    _: KW_ONLY
    recipe: str | None = None  # Where the settings came from.
    network: str | None = None  # The names of the user's functions. They are never imported.
    reward: str | None = None
    algorithm: str | None = None

    @classmethod
    def make(cls, game: str, options: dict[str, Any], config: TrainConfig) -> "Plan":
        setup = make_setup(game, **options)
        if config.lens:
            find_lens(setup.game, config.lens)
        plain = {
            name: setup.options[name] if name in ("deck", "characters") else value for name, value in options.items()
        }
        return cls(setup.game, plain, config)

    @cached_property
    def setup(self) -> Setup:
        """The table that evaluations use: the user's options, and the game's defaults for the rest."""
        return load_setup(self.game, self.options)

    @cached_property
    def tables(self) -> list[Setup]:
        """The game's training tables with the user's options laid over them, less those that then make no sense."""
        tables = []
        for table in game_spec(self.game).tables:
            try:
                tables.append(load_setup(self.game, {**table, **self.options}))
            except LudogymError:
                continue
        return tables or [self.setup]

    @property
    def lens(self) -> Lens | None:
        return find_lens(self.game, self.config.lens) if self.config.lens else None

    @property
    def scripted(self) -> tuple[str, ...]:
        return ("greedy", "expert") if scripted_bots(self.game) else ("random",)

    @property
    def opponents(self) -> tuple[str, ...]:
        return self.config.opponents or self.scripted

    @property
    def origins(self) -> dict[str, str]:
        """The names of the run's recipe and of the user's functions, where it has them."""
        return {name: value for name in ORIGINS if (value := getattr(self, name))}

    def check_given(self, **functions: Any) -> None:
        """Refuse to go on without a function of the user's that the run began with, or with one that it did not."""
        for name, function in functions.items():
            if (was := getattr(self, name)) and function is None:
                cure = f"resume it from Python, and give {name}= again"
                raise LudogymError(f"that run has a {name} of your own, {shown(was)}: {cure}", subject=name)
            if function is not None and not was:
                raise LudogymError(f"that run began without {name}=, which cannot change", subject=name)

    def load_teacher(self) -> Any:
        """The teacher, if its stored name is enough to load it."""
        if not self.config.imitation_steps:
            return None
        if is_users_code(name := self.config.teacher):
            raise LudogymError(
                f"that run's teacher is code of your own; to allow it, repeat its --teacher: {shown(name)}"
            )
        return load_policies([name], self.setup)[0]

    def load_initial(self) -> NetworkPolicy | None:
        if self.config.init is None:
            return None
        (policy,) = load_policies([self.config.init], self.setup)
        if not isinstance(policy, NetworkPolicy):
            raise LudogymError(f"init must be a {SUFFIX} file or 'learned', not {shown(self.config.init)}")
        return policy

    def describe(self, steps: int, workers: int = 1, **more: Any) -> dict[str, Any]:
        """An entry for a policy's training history. Files are named without their folders, which are private."""
        settings = self.config.to_dict()
        settings["init"] = settings["init"] and Path(settings["init"]).name
        settings["opponents"] = [_without_folders(name) for name in settings["opponents"]]
        settings["teacher"] = _without_folders(settings["teacher"])
        words = ["ludogym", "train", self.game]
        for name, value in self.options.items():
            words += _option_flag(name, value)
        defaults = TrainConfig(**{first: settings[first] for first in SCHEDULES})
        for name, spec in SETTINGS.items():
            default = getattr(defaults, name) if name in SCHEDULES.values() else spec.default
            if getattr(self.config, name) != default or name == "seed":
                words += _flag(name, settings[name])
        if workers > 1:
            words += ["--ray", "local", "--workers", str(workers)]
        entry = {"command": shlex.join(words), "seed": self.config.seed, "steps": steps, **self.origins}
        return {**entry, "options": self.options, "settings": settings, "workers": workers, **more}


def object_text(name: str) -> str:
    """What stands in the settings for a bot that was given as an object."""
    return f"<{name}>"


def bot_label(text: str) -> str:
    """What metrics and results call a bot of the settings."""
    return text[1:-1] if _is_object(text) else labelled(text).label or text


def is_users_code(text: str) -> bool:
    """Whether a resumed run must be given this bot again: a checkpoint alone never runs code or an ONNX graph."""
    return _is_object(text) or imports_code(text) or is_onnx_file(labelled(text).bot)


def _is_object(text: str) -> bool:
    return text.startswith("<") and text.endswith(">")


def _without_folders(text: str) -> str:
    label, bot = (None, text) if _is_object(text) else labelled(text)
    if bot.startswith(OPENAI_PREFIX):  # A slash in a model's name marks no folder.
        return text
    if bot.startswith(PROGRAM_PREFIX):
        words = [_without_folders(word) for word in shlex.split(bot.removeprefix(PROGRAM_PREFIX))]
        return f"{label + '=' if label else ''}{PROGRAM_PREFIX}{shlex.join(words)}"
    return re.sub(r"(\b[A-Za-z]:)?[^=:<]*[/\\]", "", text)


def _option_flag(name: str, value: Any) -> list[str]:
    """A game's option as the command line reads it. Its value is one word, in which a list or a dict is JSON."""
    if name == "deck":
        value = "DECK.csv"
    elif name == "characters" and isinstance(value, list):
        value = ",".join(value)
    elif isinstance(value, list | tuple | dict):
        value = json.dumps(value)
    words = _flag("players" if name == "num_players" else f"option_{name}" if name in _OUR_FLAGS else name, value)
    return ["=".join(words)] if words and words[-1].startswith("-") else words


def _flag(name: str, value: Any) -> list[str]:
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{'' if value else 'no-'}{name}"]
    if isinstance(value, list):
        return [f"--{name}", *map(str, value)]
    return [] if value is None else [f"--{name}", str(value)]
