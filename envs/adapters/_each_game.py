"""A batch as a list of single environments, which is how `call`, `get_attr`, `set_attr` and `env_method` see it."""

import warnings
from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.game import Game

_SHARED = ("seat", "on_illegal", "render_mode", "copy", "autoreset_mode", "np_random")
_FIXED = ("mask_in", "events", "max_episode_steps", "num_threads", "render_all_hands")
_SPACES = ("observation_space", "action_space", "state_space")


def row_of(values: Any, row: int) -> Any:
    """One game's part of a batch's observations or info, in the single environment's types."""
    if isinstance(values, dict):
        return {key: row_of(value, row) for key, value in values.items() if key[0] != "_"}
    return values[row].item() if values.ndim == 1 else values[row].copy()


class _OneGame:
    """The single environment's members for one row. What the games share comes from the batch."""

    def __init__(self, envs: Any, row: int) -> None:
        self._envs = envs
        self._row = row

    def __getattr__(self, name: str) -> Any:
        if (name, self._row) in self._envs._own_attributes:
            return self._envs._own_attributes[name, self._row]
        return getattr(self._envs, f"single_{name}" if name in _SPACES else name)

    @property
    def setup(self) -> Any:
        return self._envs.batch.setups[self._row % len(self._envs.batch.setups)]

    @property
    def game(self) -> Game:
        return self._envs.get_game(self._row)

    @property
    def opponents(self) -> Any:
        return self._envs._seating.given(self._row) if self._envs._seating else None

    @property
    def metadata(self) -> dict[str, Any]:
        return type(self._envs).metadata

    @property
    def np_random_seed(self) -> int:
        return int(self._envs._last_seeds[self._row]) if self._envs._started else self._envs.np_random_seed

    def action_masks(self) -> Array:
        return self.game.action_mask()

    def state(self) -> Array:
        return self._envs.batch.reveal([self._row])[0]

    def render(self) -> Any:
        return self._envs._render_game(self._row)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        envs = self._envs
        picked = (envs.batch.all_rows == self._row) | (not envs._playing)
        seeds = [seed if row == self._row else None for row in range(envs.num_envs)]
        observations, info = envs.reset(seed=seeds, options={**(options or {}), "reset_mask": picked})
        return row_of(observations, self._row), row_of(info, self._row)

    def step(self, action: Any) -> None:
        raise LudogymError("the games of a batch step together: call its own step()")

    def has_wrapper_attr(self, name: str) -> bool:
        return hasattr(self, name)

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self, name)


class EachGame:
    """Some games of a `CardGameVectorEnv`, by default all."""

    def __init__(self, envs: Any, rows: Iterable[int] | None = None) -> None:
        self._envs = envs
        every = range(envs.num_envs)
        self._rows = every if rows is None else [every[row] for row in rows]

    def get(self, name: str) -> list[Any]:
        return [getattr(_OneGame(self._envs, row), name) for row in self._rows]

    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> list[Any]:
        """Each game's result of a method, or its value of any other attribute."""
        if name in ("action_masks", "state"):  # One pass serves all games.
            results = getattr(self._envs, name)(*arguments, **keywords)
            return [results[row] for row in self._rows]
        if name == "set_wrapper_attr":
            return self._set_wrapper_attr(*arguments, **keywords)
        if name == "render" and self._envs.render_mode == "human":  # The batch has one window.
            return [self._envs.render()] * len(self._rows)
        found = self.get(name)
        return [each(*arguments, **keywords) if callable(each) and name != "opponents" else each for each in found]

    def set(self, name: str, values: Sequence[Any]) -> None:
        """Give each game its value."""
        envs = self._envs
        groups = self._grouped(values)
        if name == "opponents":
            envs._swap(groups)
        elif name in _FIXED or (name in envs.setup.options and name not in _SHARED):
            warnings.warn(f"setting {shown(name)} has no effect: give it when you make the environment", stacklevel=3)
        elif len(groups) == 1 and len(np.unique(self._rows)) == envs.num_envs:
            setattr(envs, name, values[0])
            envs._own_attributes = {key: value for key, value in envs._own_attributes.items() if key[0] != name}
        elif name in _SHARED:
            raise LudogymError(f"the games of a batch share {name}, so set one value for all of them", subject=name)
        else:
            envs._own_attributes.update({(name, row): value for row, value in zip(self._rows, values, strict=True)})

    def _set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> list[bool]:
        if done := force or hasattr(self._envs, name):
            self.set(name, [value] * len(self._rows))
        return [done] * len(self._rows)

    def _grouped(self, values: Sequence[Any]) -> list[tuple[list[int], Any]]:
        """The rows that have each value, so that a bot named for many games is loaded once."""
        groups: dict[Any, tuple[list[int], Any]] = {}
        for row, value in zip(self._rows, values, strict=True):
            key = (type(value), value) if isinstance(value, str | Number) else id(value)
            groups.setdefault(key, ([], value))[0].append(row)
        return list(groups.values())
