"""Stable-Baselines3's own vector API, over the native batch."""

import secrets
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from ludogym.envs.adapters._each_game import EachGame
from ludogym.envs.adapters.vector import CardGameVectorEnv
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import LudogymError

Info = dict[str, Any]


class SB3VecEnv(VecEnv):
    """The native batch for Stable-Baselines3: it answers as `make_vec_env` does, masks and `Monitor` records included.

    Give it opponents for a stock algorithm. With `opponents=None` a row's steps belong to different seats, which
    only an algorithm that reads `players` and `info["rewards"]` can keep apart.

    Args:
        envs: `gym.make_vec(id, num_envs, autoreset_mode="SameStep")`, unwrapped.
        step_infos: If false, only a game that has just ended gets a filled info, and `reset_infos` stays empty.
            That is faster, and Stable-Baselines3's algorithms need no more.

    Attributes:
        native: That batch.
        players: The seat to act in each game.
    """

    def __init__(self, envs: Any, *, step_infos: bool = True) -> None:
        if not isinstance(envs, CardGameVectorEnv) or envs.autoreset_mode != AutoresetMode.SAME_STEP:
            raise LudogymError('SB3VecEnv needs gym.make_vec(id, num_envs, autoreset_mode="SameStep"), unwrapped')
        self.native = envs
        self._step_infos = step_infos
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata = EachGame(envs, [0]).get("metadata")[0]
        self.players = np.zeros(self.num_envs, np.int64)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._masks: Array | None = None  # Those of the last step, which cost less than asking the batch.

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. Unlike with SB3's `seed + i`, neighbouring seeds share no deals.

        Args:
            seed: A whole number, or None for fresh entropy.

        Returns:
            Each game's seed.
        """
        self._seeds = spread_seeds(secrets.randbits(64) if seed is None else seed, self.num_envs).tolist()
        return self._seeds

    def reset(self) -> Any:
        """Start every game, with what `seed` and `set_options` were last given, and return the observations."""
        options = {name: value for each in self._options for name, value in (each or {}).items()}
        if "game" in options:
            options["game"] = [(each or {}).get("game") for each in self._options]
        observations, info = self.native.reset(seed=self._seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        self._lengths[:] = 0
        self.players = info["player"]
        self._masks = info["action_mask"]
        if self._step_infos:
            self.reset_infos = _split(info, self.native.batch.all_rows)
        return self._kept(observations)

    def step_async(self, actions: Array) -> None:
        """Keep the actions, one a game, for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[Info]]:
        """Play the kept actions. A game that ends is dealt again at once.

        Returns:
            The observations, the rewards, which games ended, and an info for each game.
        """
        observations, rewards, terminated, truncated, info = self.native.step(self._actions)
        self.players = info["player"]
        self._masks = info["action_mask"]
        done = terminated | truncated
        infos = self._live_infos(info)
        self._lengths += 1
        if len(rows := np.flatnonzero(done)):
            if self._step_infos:
                for row, first in zip(rows.tolist(), _split(info, rows), strict=True):
                    self.reset_infos[row] = first
            for row, last in zip(rows.tolist(), _split(info["final_info"], rows), strict=True):
                last["terminal_observation"] = info["final_obs"][row]
                last["TimeLimit.truncated"] = not terminated[row]  # A game's own cap is a rule, and terminates it.
                last["episode"] = {"r": rewards.item(row), "l": self._lengths.item(row)}
                infos[row] = last
            self._lengths[rows] = 0
        return self._kept(observations), rewards.astype(np.float32), done, infos

    def action_masks(self) -> Array:
        """The legal actions as booleans, a row a game."""
        return self.native.action_masks() if self._masks is None else self._masks.astype(np.bool_)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> Any:
        """Call a method of the single environment, such as `action_masks`, and return a list with a result a game."""
        results = self._games(indices).call(method_name, *arguments, **keywords)
        if method_name == "reset":
            self._lengths[list(self._get_indices(indices))] = 0
            self.players = self.native.batch.players()
            self._masks = None
        return results

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """An attribute of the single environment, such as `opponents` or `game`, for each game."""
        return self._games(indices).get(attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set an attribute. New `opponents`, for all games or some, play from each game's next deal."""
        self._games(indices).set(attr_name, [value] * len(list(self._get_indices(indices))))

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """True for `Monitor` alone, whose `episode` record a game's last info holds."""
        return [issubclass(Monitor, wrapper_class) for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        """An RGB array for each game."""
        if self.native.render_mode != "rgb_array":
            warnings.warn(f"images need render_mode='rgb_array', not {self.native.render_mode!r}", stacklevel=2)
            return [None] * self.num_envs
        return list(self.native.render())

    def close(self) -> None:
        """Close the batch."""
        self.native.close()

    def _games(self, indices: Any) -> EachGame:
        return EachGame(self.native, None if indices is None else self._get_indices(indices))

    def _live_infos(self, info: Info) -> list[Info]:
        if not self._step_infos:
            return [{} for _ in range(self.num_envs)]
        return _split(info | {"TimeLimit.truncated": np.zeros(self.num_envs, np.bool_)}, self.native.batch.all_rows)

    def _kept(self, observations: Any) -> Any:
        """SB3 stores an observation only after the next step, so it needs a copy of an array that the batch reuses."""
        if self.native.copy:
            return observations
        if isinstance(observations, dict):
            return {key: value.copy() for key, value in observations.items()}
        return observations.copy()


def _split(info: Info, rows: Array) -> list[Info]:
    """Those games' infos, as single environments give them."""
    keys = [key for key in info if not key.startswith(("_", "final_"))]
    columns = (info[key][rows] if info[key].ndim > 1 else info[key][rows].tolist() for key in keys)
    return [dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True)]
