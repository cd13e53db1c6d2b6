"""Bots that play a Stable-Baselines3 model.

A seat asks the model's own methods for its preferences, applies the mask, and draws the move from the game's seed.
Where a subclass has changed how the move itself is chosen, the seat calls the model's `predict` instead.
"""

import copy
import inspect
import sys
import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from ludogym.envs._engine.events import require_events
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.players import Policy
from ludogym.envs.setup import Setup
from ludogym.policies._adapters.logits import check_logits, pick_actions
from ludogym.policies._adapters.randomness import seeded_generators
from ludogym.policies._adapters.sb3 import inputs
from ludogym.policies._adapters.sb3.evidence import Evidence, is_ars
from ludogym.policies._adapters.torch_modules import ModulePolicy
from ludogym.policies.base import check_decisions

_LIBRARIES = ("stable_baselines3", "sb3_contrib")
_SCHEDULES = ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf")  # Often lambdas, which pickle refuses.
_NEEDED_TO_PREDICT = {"policy", "device", "q_net", "quantile_net"}


def from_sb3(model: Any, deterministic: bool = False, normalize: Any = None) -> Policy:
    """Make a bot of a Stable-Baselines3 model with discrete actions.

    The bot plays the moves of the model's `predict`, with the model's present weights. It applies the mask and draws
    from the game's seeds, so one seed gives one result. A recurrent model, or one trained under `VecFrameStack`, keeps
    a memory for each seat of each game. A Q-network or an `ARS` model always plays its best legal action.

    Args:
        model: A `MaskablePPO`, `PPO`, `A2C`, `TRPO`, `RecurrentPPO`, `DQN`, `QRDQN` or `ARS`, or its policy.
        deterministic: Always play the likeliest action, in place of a sample.
        normalize: The `VecNormalize` that it was trained with. By default, the one that the model is attached to.

    Returns:
        A bot for `opponents`, `match` and wherever else a bot goes.
    """
    if not is_sb3(model):
        raise LudogymError(f"model must be a Stable-Baselines3 model or policy, not {shown(model)}", subject="model")
    if normalize is not None and not hasattr(normalize, "normalize_obs"):
        raise LudogymError(f"normalize must be the model's VecNormalize, not {shown(normalize)}", subject="normalize")
    if not hasattr(model, "policy"):
        return seat_policy(model, deterministic, type(model).__name__, normalize)
    if normalize is None:
        normalize = model.get_vec_normalize_env()
    seat = seat_policy(model.policy, deterministic, type(model).__name__, normalize)
    seat.evidence = Evidence(vars(model))
    if _is_overridden(model, "predict"):
        seat.algorithm = model
    return seat


def is_sb3(value: Any) -> bool:
    """Whether the value is a model or a model's policy. Whoever holds one has imported its class, so this need not."""
    classes = {"base_class": "BaseAlgorithm", "policies": "BasePolicy"}
    return any(
        isinstance(value, getattr(sys.modules.get(f"stable_baselines3.common.{module}"), name, ()))
        for module, name in classes.items()
    )


def seat_policy(policy: Any, deterministic: bool, name: str, normalize: Any = None) -> "Seat":
    """Make a bot of a model's policy."""
    if not isinstance(policy.action_space, spaces.Discrete):
        message = f"a card game has discrete actions, and this model has {shown(policy.action_space)}"
        raise LudogymError(message, subject="model")
    seat_class = _SeatWithMemory if _is_recurrent(policy) else Seat
    return seat_class(policy, deterministic, name, normalize)


class Seat(ModulePolicy):
    """A bot whose `module` is a Stable-Baselines3 policy.

    Attributes:
        normalize: The `VecNormalize` that rescaled the observations in training, or None.
        algorithm: The model, if its class has a `predict` of its own; otherwise None, since the policy is enough.
        evidence: What is known of the observations that it was trained on.
        holds_code: Whether the policy's classes came out of a saved file, so that no process can import them.
    """

    _depth = 1  # How many of the seat's latest observations the model reads.

    def __init__(self, policy: Any, deterministic: bool, name: str, normalize: Any) -> None:
        super().__init__(policy, deterministic, name)
        self.normalize = normalize
        self.algorithm: Any = None
        self.evidence = Evidence({})
        self.holds_code = False

    def for_table(self, setup: Setup) -> "Seat":
        """This bot, or one with memory if the model reads a stack of this game's observations."""
        depth = inputs.stack_depth(self.module.observation_space, setup)
        if depth == self._depth:
            return self
        stacked = _SeatWithMemory(self.module, self.deterministic, self.name, self.normalize)
        vars(stacked).update(vars(self), _depth=depth)
        return stacked

    def check(self, setup: Setup) -> None:
        """Refuse a game that the model does not fit, and warn if training showed it other observations than these."""
        super().check(setup)
        if wrappers := self.evidence.unknown_wrappers:
            doubt = (
                f"was trained on observations that {' and '.join(wrappers)} changed. Seat it through a bot "
                "of your own, whose act() changes them in the same way and hands them to ludogym.from_sb3(model.policy)"
            )
        elif self.normalize is None and self.evidence.was_rescaled(setup):
            doubt = (
                "was trained on rescaled observations, as under VecNormalize, whose statistics a saved model does not "
                "hold. Seat it as ludogym.from_sb3(model, normalize=VecNormalize.load(FILE, envs)), or on the command "
                "line as a FILE.py:function that returns that"
            )
        else:
            return
        warnings.warn(f"'{printable(self.name)}' may not play its own moves: it {doubt}", stacklevel=2)

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        observations, masks, seeds = check_decisions(self.name, observations, masks, seeds)
        stacks = inputs.make_frames(self.normalize, observations, masks)[:, None]
        return self._decide(stacks, masks, seeds, np.empty((len(masks), 0), np.float32))[0]

    def __getstate__(self) -> dict[str, Any]:
        import cloudpickle

        state = super().__getstate__()
        return state | {"module": cloudpickle.dumps(self.module)} if self.holds_code else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        import cloudpickle

        vars(self).update(state)
        if isinstance(self.module, bytes):
            self.module = cloudpickle.loads(self.module)

    def _copyable_state(self) -> dict[str, Any]:
        state = super()._copyable_state()
        if self.normalize is not None:
            state["normalize"] = inputs.CopyableNormalizer(self.normalize)
        if self.algorithm is not None:  # As when it is saved, it goes without its environment, buffers and logger.
            dropped = {*self.algorithm._excluded_save_params(), *_SCHEDULES} - _NEEDED_TO_PREDICT
            state["algorithm"] = copy.copy(self.algorithm)
            vars(state["algorithm"]).update(dict.fromkeys(dropped))
        return state

    def _check_fit(self, setup: Setup) -> None:
        space = self.module.observation_space
        shape = inputs.observation_box(space).shape
        actions = self.module.action_space.n
        if isinstance(space, spaces.Dict) and set(space) != {inputs.OBSERVATION, inputs.MASK}:
            raise LudogymError(
                f"it reads a Dict of {', '.join(space)}, and a seat can give only observation and action_mask"
            )
        if (shape, actions) != ((setup.layout.size * self._depth,), setup.num_actions):
            if wrappers := self.evidence.unknown_wrappers:
                cause = f", made by {' and '.join(wrappers)}, which a seat cannot redo"
            else:
                cause = ", so a wrapper may have changed them" if actions == setup.num_actions else ""
            raise LudogymError(f"it was trained on observations of shape {shape} and {actions} actions{cause}")
        if self.normalize is not None:
            scaled = inputs.observation_box(self.normalize.observation_space).shape
            if scaled not in (shape, (setup.layout.size,)):
                raise LudogymError(f"the VecNormalize in normalize= is for observations of shape {scaled}")

    def _input(self, stacks: Array) -> Any:
        return inputs.make_input(self.module.observation_space, self.normalize, stacks)

    def _decide(self, stacks: Array, masks: Array, seeds: Array, states: Array) -> tuple[Array, Array]:
        """The moves, and the LSTM's next states. A row of `states` is (2, layers, width), or empty for no LSTM."""
        if not len(masks):
            return np.empty(0, np.int64), states
        if self.algorithm is None and not _chooses_its_own_way(self.module):
            return self._choose_by_scores(stacks, masks, seeds, states)
        actions, after = self._choose_by_predict(stacks, masks, seeds, states)
        masked = ~masks[np.arange(len(masks)), actions]
        if masked.any() and _has_scores(self.module):  # Without scores there is no next-best move: the fault stands.
            actions[masked] = self._choose_by_scores(stacks[masked], masks[masked], seeds[masked], states[masked])[0]
        return actions, after

    def _choose_by_scores(self, stacks: Array, masks: Array, seeds: Array, states: Array) -> tuple[Array, Array]:
        scores, after = self._run(self._scores, seeds, stacks, masks, states)
        if not self.deterministic and hasattr(self.module, "get_distribution"):
            return pick_actions(self.name, scores, masks, seeds, best=False), after
        best = pick_actions(self.name, scores, masks, seeds, best=True)
        tied = masks & (scores == scores[np.arange(len(best)), best][:, None])
        return tied.argmax(1), after  # The first of the best, as with torch's argmax.

    def _scores(self, stacks: Array, masks: Array, states: Array) -> list[Array]:
        """Each action's log-probability or value, from the methods that `predict` calls, and the LSTM's next states."""
        import torch

        from ludogym.policies._adapters.torch_support import as_input, as_output

        policy = self.module
        seen = policy.obs_to_tensor(self._input(stacks))[0]
        if _is_recurrent(policy):
            hidden, cell = as_input(states, policy).permute(1, 2, 0, 3).contiguous()
            no_starts = torch.zeros(len(masks), device=policy.device)  # A new game's states are zero already.
            distribution, after = policy.get_distribution(seen, (hidden, cell), no_starts)
            scores = distribution.distribution.logits
            states = as_output(torch.stack(after).permute(2, 0, 1, 3))
        elif hasattr(policy, "get_distribution"):
            scores = policy.get_distribution(seen).distribution.logits
        elif hasattr(policy, "q_net"):
            scores = policy.q_net(seen)
        elif hasattr(policy, "quantile_net"):
            scores = policy.quantile_net(seen).mean(1)
        else:  # ARS, whose `forward` gives only the argmax of these.
            scores = policy.action_net(policy.extract_features(seen, policy.features_extractor))
        return [check_logits(as_output(scores), masks), states]

    def _choose_by_predict(self, stacks: Array, masks: Array, seeds: Array, states: Array) -> tuple[Array, Array]:
        """Call `predict` on each row alone, since it draws from global generators, which take one seed at a time."""
        from ludogym.policies._adapters.torch_support import evaluating

        predict = (self.module if self.algorithm is None else self.algorithm).predict
        takes_masks = "action_masks" in inspect.signature(predict).parameters or _is_maskable(self.module)
        # Left to itself, a Q-network's `predict` would also explore.
        deterministic = self.deterministic or hasattr(self.module, "q_net") or hasattr(self.module, "quantile_net")
        actions = np.empty(len(masks), np.int64)
        after = states.copy()
        with evaluating(self.module):
            for row, seed in enumerate(seeds.tolist()):
                keywords: dict[str, Any] = {"action_masks": masks[[row]]} if takes_masks else {}
                if states.size:
                    keywords["state"] = tuple(states[row][:, :, None])
                with seeded_generators(seed):
                    action, state = predict(self._input(stacks[[row]]), deterministic=deterministic, **keywords)
                actions[row] = np.asarray(action).item()
                if states.size:
                    after[row] = np.array(state)[:, :, 0]
        return actions, after


class _SeatWithMemory(Seat):
    """A seat for a model that is recurrent, or reads a stack of frames, or both."""

    def __init__(self, policy: Any, deterministic: bool, name: str, normalize: Any) -> None:
        super().__init__(policy, deterministic, name, normalize)
        self._memories: dict[int, tuple[Array, Array]] = {}  # By context id: the stack, and the LSTM's states.

    def act(self, observations: Array, masks: Array, seeds: Array, context: Any = None) -> Array:
        if context is None:
            raise LudogymError(
                f"'{printable(self.name)}' has memory, so it needs a context: seat it in an environment or a match, or "
                "make the game with history=True"
            )
        observations, masks, seeds = check_decisions(self.name, observations, masks, seeds)
        frames = inputs.make_frames(self.normalize, observations, masks)
        lstm = getattr(self.module, "lstm_actor", None)
        stacks = np.zeros((len(masks), self._depth, frames.shape[1]), np.float32)
        states = np.zeros((len(masks), 2, lstm.num_layers, lstm.hidden_size) if lstm else (len(masks), 0), np.float32)
        ids = context.ids.tolist()
        for row, key in enumerate(ids):
            if key in self._memories:
                earlier, states[row] = self._memories[key]
                stacks[row, :-1] = earlier[1:]
        stacks[:, -1] = frames
        actions, states = self._decide(stacks, masks, seeds, states)
        self._memories.update({key: (stacks[row].copy(), states[row].copy()) for row, key in enumerate(ids)})
        return actions

    def check(self, setup: Setup) -> None:
        super().check(setup)
        require_events(setup)

    def end(self, ids: Array, rewards: Array) -> None:
        for key in ids.tolist():
            self._memories.pop(key, None)


def _is_recurrent(policy: Any) -> bool:
    return hasattr(policy, "lstm_actor")


def _is_maskable(policy: Any) -> bool:
    return hasattr(getattr(policy, "action_dist", None), "apply_masking")


def _has_scores(policy: Any) -> bool:
    return any(hasattr(policy, name) for name in ("get_distribution", "q_net", "quantile_net", "action_net"))


def _is_overridden(owner: Any, *methods: str) -> bool:
    """Whether any of these methods, where the object has it, was written outside Stable-Baselines3 and sb3-contrib."""
    found = [getattr(owner, name) for name in methods if hasattr(owner, name)]
    return any(getattr(method, "__module__", "").partition(".")[0] not in _LIBRARIES for method in found)


def _chooses_its_own_way(policy: Any) -> bool:
    """Whether a subclass has changed a step of `predict` that comes after the scores, or that is given the mask."""
    q_network = getattr(policy, "q_net", getattr(policy, "quantile_net", None))
    return (
        _is_overridden(policy, "predict", "_predict")
        or _is_overridden(q_network, "_predict")
        or _is_overridden(getattr(policy, "action_dist", None), "get_actions", "mode", "sample", "apply_masking")
        or (_is_maskable(policy) and _is_overridden(policy, "get_distribution"))
        or (is_ars(type(policy)) and _is_overridden(policy, "forward"))
    )
