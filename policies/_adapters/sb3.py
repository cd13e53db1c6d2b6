"""Seats for Stable-Baselines3's models. Importing this module does not import that library."""

import json
import sys
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ludogym.envs._io.text_files import check_file, shown_path
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.players import Policy
from ludogym.policies._adapters.torch_modules import TorchPolicy
from ludogym.policies.base import check_decisions

MAX_BYTES = 16 << 30
# A saved model names its policy's class and not its algorithm. Any algorithm with such a policy can read it.
_READERS = {
    "MaskableActorCriticPolicy": "sb3_contrib:MaskablePPO",
    "RecurrentActorCriticPolicy": "sb3_contrib:RecurrentPPO",
    "QRDQNPolicy": "sb3_contrib:QRDQN",
    "ARSPolicy": "sb3_contrib:ARS",
    "DQNPolicy": "stable_baselines3:DQN",
    "ActorCriticPolicy": "stable_baselines3:A2C",
}


def from_sb3(model: Any, deterministic: bool = False, normalize: Any = None) -> Policy:
    """Make a bot of a Stable-Baselines3 model with discrete actions.

    The bot applies the mask and draws from the game's seeds, so one seed gives one result. It plays the model's present
    weights. A recurrent model keeps a state for each seat of each game. A Q-network always plays its best legal action.

    Args:
        model: A `MaskablePPO`, `PPO`, `A2C`, `TRPO`, `RecurrentPPO`, `DQN`, `QRDQN` or `ARS`, or its policy.
        deterministic: Always play the likeliest action, in place of a sample.
        normalize: The `VecNormalize` that it was trained with. By default, the one that the model is attached to.

    Returns:
        A bot for `opponents`, `match` and wherever else a bot goes.
    """
    if not is_sb3(model):
        raise LudogymError(f"from_sb3 takes a Stable-Baselines3 model, not {shown(model)}")
    policy = getattr(model, "policy", model)
    if normalize is None and policy is not model:
        normalize = model.get_vec_normalize_env()
    if normalize is not None and not hasattr(normalize, "normalize_obs"):
        raise LudogymError(f"normalize must be the model's VecNormalize, not {shown(normalize)}")
    if not isinstance(policy.action_space, spaces.Discrete):
        raise LudogymError(f"a card game has discrete actions, and this model has {shown(policy.action_space)}")
    seat = _RecurrentSeat if hasattr(policy, "lstm_actor") else _Seat
    return seat(policy, deterministic, type(model).__name__, normalize)


def is_sb3(value: Any) -> bool:
    """Whether it is a model or a model's policy. Whoever holds one has imported its class."""
    classes = {"base_class": "BaseAlgorithm", "policies": "BasePolicy"}
    return any(
        isinstance(value, getattr(sys.modules.get(f"stable_baselines3.common.{module}"), name, ()))
        for module, name in classes.items()
    )


def read_sb3(path: Path, name: str, deterministic: bool) -> Any:
    """This unpickles the file, so call it only where the user has asked for that."""
    try:
        check_file(path, MAX_BYTES)
        with zipfile.ZipFile(path) as archive:
            saved = {"policy_class": json.loads(archive.read("data"))["policy_class"]}
        from stable_baselines3.common.save_util import json_to_data

        ancestors = [each.__name__ for each in json_to_data(json.dumps(saved))["policy_class"].__mro__]
        if not (readers := [_READERS[each] for each in ancestors if each in _READERS]):
            raise LudogymError(f"its policy, {ancestors[0]}, is not for discrete actions")
        package, _, algorithm = readers[0].partition(":")
        # Playing needs no buffer and no optimiser, and those of another algorithm would not load.
        unused: dict[str, Any] = {
            "buffer_size": 1,
            "n_steps": 1,
            "rollout_buffer_class": None,
            "rollout_buffer_kwargs": {},
        }
        reader = getattr(import_module(package), algorithm)
        bot: Any = from_sb3(reader.load(path, device="cpu", custom_objects=unused | {"seed": None}), deterministic)
    except (zipfile.BadZipFile, KeyError):
        raise LudogymError(f"cannot load {shown_path(path)}: it is not a model saved by Stable-Baselines3") from None
    except Exception as error:
        cause = str(error) if isinstance(error, LudogymError) else f"{type(error).__name__}: {error}"
        if isinstance(error, ImportError) and error.name in ("stable_baselines3", "sb3_contrib", "torch"):
            cause = "it needs the train extra: pip install 'ludogym[train]'"
        raise LudogymError(f"cannot load {shown_path(path)}: {printable(cause)}") from error
    bot.name = name
    return bot


class _Seat(TorchPolicy):
    def __init__(self, policy: Any, deterministic: bool, name: str, normalize: Any) -> None:
        by_value = hasattr(policy, "q_net") or hasattr(policy, "quantile_net")
        super().__init__(policy, deterministic or by_value, name)
        self.normalize = normalize

    def _try(self, observations: Array, masks: Array) -> None:
        space, actions = self.module.observation_space, self.module.action_space.n
        seen = space.spaces.get("observation", space) if isinstance(space, spaces.Dict) else space
        if (seen.shape, actions) != (observations.shape[1:], masks.shape[1]):
            raise LudogymError(f"it was trained on observations of shape {seen.shape} and {actions} actions")

    def _inputs(self, observations: Array, masks: Array) -> Any:
        seen: Any = observations
        if isinstance(self.module.observation_space, spaces.Dict):  # Trained with mask_in="observation".
            seen = {"observation": observations, "action_mask": masks.astype(np.int8)}
        return self.module.obs_to_tensor(self.normalize.normalize_obs(seen) if self.normalize else seen)[0]

    def _forward(self, observations: Array, masks: Array) -> Any:
        policy, inputs = self.module, self._inputs(observations, masks)
        if hasattr(policy, "q_net"):
            return policy.q_net(inputs)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(inputs).mean(1)
        if not hasattr(policy, "mlp_extractor"):
            return policy.action_net(policy.extract_features(inputs, policy.features_extractor))
        return policy.action_net(policy.mlp_extractor.forward_actor(self._features(inputs)))

    def _features(self, inputs: Any) -> Any:
        """The logits are read from the layers: SB3's distributions reject very confident policies."""
        from stable_baselines3.common.policies import BaseModel

        return BaseModel.extract_features(self.module, inputs, self.module.pi_features_extractor)


class _RecurrentSeat(_Seat):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._states: dict[int, Array] = {}  # By id: the LSTM's hidden and cell states, (2, layers, width).

    def act(self, observations: Array, masks: Array, seeds: Array, context: Any = None) -> Array:
        if context is None:
            raise LudogymError("a recurrent model needs a context: seat it in an environment or a match")
        observations, masks, seeds = check_decisions(self.name, observations, masks, seeds)
        lstm, ids = self.module.lstm_actor, context.ids.tolist()
        blank = np.zeros((2, lstm.num_layers, lstm.hidden_size), np.float32)
        before = np.array([self._states.get(id, blank) for id in ids])
        logits, after = self._in_blocks(self._step, observations, masks, before)
        self._states.update(zip(ids, map(np.copy, after), strict=True))
        return self._pick(logits, masks, seeds)

    def end(self, ids: Array, rewards: Array) -> None:
        for id in ids.tolist():
            self._states.pop(id, None)

    def _step(self, observations: Array, masks: Array, states: Array) -> list[Any]:
        import torch

        policy, features = self.module, self._features(self._inputs(observations, masks))
        hidden, cell = self._tensor(states).permute(1, 2, 0, 3).contiguous()
        output, after = policy.lstm_actor(features[None], (hidden, cell))
        return [
            policy.action_net(policy.mlp_extractor.forward_actor(output[0])),
            torch.stack(after).permute(2, 0, 1, 3),
        ]
