"""Signs that a Stable-Baselines3 model was trained on other observations than a seat would give it."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.setup import Setup
from ludogym.policies._adapters.sb3.inputs import OBSERVATION

ATTRIBUTES = ("_last_obs", "_last_original_obs")  # The model's last observations, after and before a VecNormalize.


def is_ars(policy_class: type) -> bool:
    return any(ancestor.__name__ == "ARSPolicy" for ancestor in policy_class.__mro__)


class Evidence:
    """What a model's attributes say of its training. A saved model has the `ATTRIBUTES`, but not its environment."""

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self._last, original = (_observations(attributes.get(name)) for name in ATTRIBUTES)
        # ARS keeps only its first observations, where there may have been too few for any to fall below the mean. But
        # it is also the one algorithm in which the two attributes are of the same moment, and can be compared.
        self._differ = (
            self._last is not None
            and original is not None
            and is_ars(attributes["policy_class"])
            and not np.array_equal(self._last[:, -original.shape[1] :], original)
        )
        self.unknown_wrappers = _unknown_wrappers(attributes.get("env"))

    def was_rescaled(self, setup: Setup) -> bool:
        """Whether it saw standardised observations: those hold negative numbers where the game's never do."""
        if self._last is None or self._last.size % setup.layout.size:
            return False
        never_negative = setup.observation_space().low >= 0
        return self._differ or bool((self._last.reshape(-1, setup.layout.size)[:, never_negative] < 0).any())


def _observations(seen: Any) -> Array | None:
    seen = seen.get(OBSERVATION) if isinstance(seen, dict) else seen
    return seen if isinstance(seen, np.ndarray) and seen.ndim == 2 else None


def _unknown_wrappers(envs: Any) -> list[str]:
    """The names of the wrappers in a model's environment that change observations in a way that a seat cannot redo.

    Environments in other processes are not asked, since those processes may have ended.
    """
    from stable_baselines3.common import vec_env

    names = []
    while isinstance(envs, vec_env.VecEnvWrapper):
        is_known = isinstance(envs, vec_env.VecNormalize | vec_env.VecFrameStack | vec_env.VecExtractDictObs)
        if not is_known and envs.observation_space != envs.venv.observation_space:
            names.append(type(envs).__name__)
        envs = envs.venv
    env = envs.envs[0] if isinstance(envs, vec_env.DummyVecEnv) else None
    while isinstance(env, gymnasium.Wrapper):
        reshapes = env.observation_space.shape != env.env.observation_space.shape
        rewrites = isinstance(env, gymnasium.ObservationWrapper)
        if reshapes or (rewrites and not isinstance(env, gymnasium.wrappers.FlattenObservation)):
            names.append(type(env).__name__)
        env = env.env
    return names
