"""Stable-Baselines3's own vector API, over the native batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv

from ludogym.envs.adapters.vector import CardGameVectorEnv
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import LudogymError


class SB3VecEnv(VecEnv):
    """Wraps `gym.make_vec(id, num_envs, autoreset_mode="SameStep")`, with masks for MaskablePPO.

    Give it opponents for a stock algorithm. With `opponents=None` a row's steps belong to different seats, which
    only an algorithm that reads `players` and `info["rewards"]` can keep apart.
    """

    def __init__(self, envs: Any) -> None:
        if not isinstance(envs, CardGameVectorEnv) or envs.autoreset_mode != AutoresetMode.SAME_STEP:
            raise LudogymError('SB3VecEnv needs gym.make_vec(id, num_envs, autoreset_mode="SameStep"), unwrapped')
        self.native = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.players = np.zeros(self.num_envs, np.int64)  # The seat to act in each game.
        self._lengths = np.zeros(self.num_envs, np.int64)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Unlike SB3's `seed + i`, neighbouring seeds share no deals."""
        self._seeds = [None] * self.num_envs if seed is None else spread_seeds(seed, self.num_envs).tolist()
        return self._seeds

    def reset(self) -> Array:
        observations, info = self.native.reset(seed=self._seeds)
        self._reset_seeds()
        self._lengths[:] = 0
        self.players, self._masks = info["player"], info["action_mask"]
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, rewards, ended, _, info = self.native.step(self._actions)
        self.players, self._masks = info["player"], info["action_mask"]
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(ended).tolist():
            infos[row] = {key: info["final_info"][key][row] for key in ("rewards", "shares", "illegal_action")}
            infos[row]["terminal_observation"] = info["final_obs"][row]
            infos[row]["TimeLimit.truncated"] = False  # The cap is a rule of the game: there is nothing to bootstrap.
            infos[row]["episode"] = {"r": rewards[row], "l": self._lengths[row]}
        self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Array:
        return self._masks.astype(np.bool_)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> Any:
        """One result a game, for the batch's methods that give a row a game: `action_masks`, `state`."""
        owner = self if method_name == "action_masks" else self.native
        results = getattr(owner, method_name)(*arguments, **keywords)
        return results if indices is None else [results[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.native, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if indices is not None:
            raise LudogymError("the games of a batch share their attributes, so indices must be None")
        setattr(self.native, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self.native.render()

    def close(self) -> None:
        self.native.close()
