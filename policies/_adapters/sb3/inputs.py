"""Rebuilding the inputs that a Stable-Baselines3 model was given in training, after its environment's wrappers."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ludogym.envs.authoring.record import Array
from ludogym.envs.setup import Setup

MASK = "action_mask"
OBSERVATION = "observation"


def observation_box(space: Any) -> Any:
    """The part of a model's observation space that holds the game's observation, with or without `mask_in`."""
    return space.spaces.get(OBSERVATION, space) if isinstance(space, spaces.Dict) else space


def stack_depth(space: Any, setup: Setup) -> int:
    """How many of this game's observations a `VecFrameStack` joined to make this space: 1 if it is no such stack.

    A saved model does not list its wrappers. But that wrapper repeats each bound once for each frame, which shows.
    """
    box = observation_box(space)
    if not isinstance(box, spaces.Box) or len(box.shape) != 1 or box.shape[0] % setup.layout.size:
        return 1
    bounds = box.high.reshape(setup.layout.size, -1)
    return bounds.shape[1] if (bounds == bounds[:, :1]).all() else 1


def make_frames(normalize: Any, observations: Array, masks: Array) -> Array:
    """One frame a decision, as it enters a stack: the observation, and then the mask."""
    parts = {OBSERVATION: observations, MASK: masks}
    return np.hstack([*_normalized(normalize, parts).values()], dtype=np.float32)


def make_input(space: Any, normalize: Any, stacks: Array) -> Any:
    """What the model's `predict` takes. `stacks` is (decisions, depth, width of a frame), oldest frame first."""
    rows, depth, _ = stacks.shape
    size = observation_box(space).shape[0] // depth
    parts = {OBSERVATION: stacks[:, :, :size].reshape(rows, -1), MASK: stacks[:, :, size:].reshape(rows, -1)}
    if depth > 1:
        parts[MASK] = parts[MASK].astype(np.int8)  # A stack keeps the space's type, even for a mask that was rescaled.
        parts = _normalized(normalize, parts)
    return parts if isinstance(space, spaces.Dict) else parts[OBSERVATION]


def _normalized(normalize: Any, parts: dict[str, Array]) -> dict[str, Array]:
    """Apply a `VecNormalize` if it is for arrays of this width, which tells whether it lay inside or around a stack."""
    if normalize is None or observation_box(normalize.observation_space).shape != parts[OBSERVATION].shape[1:]:
        return parts
    if isinstance(normalize.observation_space, spaces.Dict):  # It was trained with mask_in="observation".
        return dict(normalize.normalize_obs(parts))
    return parts | {OBSERVATION: normalize.normalize_obs(parts[OBSERVATION])}


class CopyableNormalizer:
    """Stands for a `VecNormalize` while a bot is copied or pickled, and comes out as one that has no environments.

    A `VecNormalize` drops three attributes when it is copied. Its copy fails to be copied in turn, for lack of them.
    """

    def __init__(self, normalize: Any) -> None:
        self._normalize = normalize

    def __reduce__(self) -> tuple[Any, ...]:
        attributes = vars(self._normalize) | {"venv": None, "class_attributes": {}, "returns": None}
        return _restore_normalizer, (type(self._normalize), attributes)


def _restore_normalizer(wrapper_class: type, attributes: dict[str, Any]) -> Any:
    normalize: Any = object.__new__(wrapper_class)
    vars(normalize).update(attributes)
    return normalize
