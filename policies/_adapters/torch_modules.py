"""Seats for users' torch modules. torch is imported only once such a bot is made."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.players import Policy
from ludogym.envs.setup import Setup
from ludogym.policies._adapters.logits import BLOCK, LogitsPolicy, check_logits, in_blocks
from ludogym.policies._adapters.randomness import seeded_generators


def from_torch(module: Any, deterministic: bool = False) -> Policy:
    """Make a bot of a torch module.

    The bot applies the mask and draws from the game's seeds, so one seed gives one result. It plays the module's
    present weights, as after `eval()` and on the module's own device.

    Args:
        module: Maps float32 observations (n, size) to logits (n, actions), or to a tuple that starts with them. It may
            be scripted, traced, frozen or exported.
        deterministic: Always play the highest logit, in place of a sample from their softmax.

    Returns:
        A bot for `opponents`, `match` and wherever else a bot goes.
    """
    if not is_module(module):
        hint = "; call its module()" if type(module).__name__ == "ExportedProgram" else ""
        raise LudogymError(f"module must be a torch.nn.Module, not {shown(module)}{hint}", subject="module")
    return TorchPolicy(module, deterministic)


def is_module(value: Any) -> bool:
    """Whether the value is a torch module. This imports nothing: whoever holds a module has imported torch."""
    return isinstance(value, getattr(getattr(sys.modules.get("torch"), "nn", None), "Module", ()))


def check_own_act(bot: Any) -> None:
    """Refuse a torch module whose `act` method is not a bot's, as with the `act(state)` of many RL agents."""
    if not is_module(bot) or not inspect.ismethod(act := getattr(bot, "act", None)):
        return
    signature = inspect.signature(act)
    try:
        signature.bind_partial("observations", "masks", "seeds")
    except TypeError:
        raise LudogymError(
            f"{type(bot).__name__} has a method act{printable(str(signature))}, and a bot's is act(observations, "
            "masks, seeds). To play the logits of its forward(), seat it as ludogym.from_torch(module)"
        ) from None


class ModulePolicy(LogitsPolicy):
    """A bot that holds a torch module, runs it repeatably, and can be copied and pickled at any point of training."""

    def __init__(self, module: Any, deterministic: bool, name: str) -> None:
        from ludogym.policies._adapters.torch_support import rows_a_block

        super().__init__(name, deterministic)
        self.module = module
        self._rows_a_block = rows_a_block(module, BLOCK)
        self._is_noisy: bool | None = None  # Whether the module draws random numbers after eval(), once that is known.

    def __repr__(self) -> str:
        return f"<torch policy {self.name!r}>"

    def __getstate__(self) -> dict[str, Any]:
        from ludogym.policies._adapters.torch_support import picklable

        return self._copyable_state() | {"module": picklable(self.module)}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        from ludogym.policies._adapters.torch_support import copy_detached

        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(copy_detached(self._copyable_state(), memo))
        return twin

    def _copyable_state(self) -> dict[str, Any]:
        return vars(self).copy()

    def _run(self, forward: Callable[..., list[Array]], seeds: Array, *inputs: Array) -> list[Array]:
        """The outputs of `forward` for every row of the inputs, with the module in evaluation mode.

        A module that draws random numbers even so, such as a noisy network, is run on each row alone, with the global
        generators seeded from that row's seed.
        """
        from ludogym.policies._adapters.torch_support import evaluating, generator_states

        with evaluating(self.module):
            if self._is_noisy is None:
                with seeded_generators(0):
                    before = generator_states()
                    in_blocks(forward, self._rows_a_block, *(array[:1] for array in inputs))
                    self._is_noisy = generator_states() != before
            if not self._is_noisy:
                return in_blocks(forward, self._rows_a_block, *inputs)
            rows = []
            for row, seed in enumerate(seeds.tolist()):
                with seeded_generators(seed):
                    rows.append(in_blocks(forward, self._rows_a_block, *(array[[row]] for array in inputs)))
            return [np.concatenate(output) for output in zip(*rows, strict=True)]


class TorchPolicy(ModulePolicy):
    """A bot whose module maps observations to logits.

    For weights that `train(network=...)` saved, `trained` is the setup that they were trained on, and `training` has an
    entry for each run that led to them.
    """

    def __init__(self, module: Any, deterministic: bool, name: str | None = None, trained: Setup | None = None) -> None:
        super().__init__(module, deterministic, name or type(module).__name__)
        self.trained = trained
        self.training: list[Any] = []

    def _check_fit(self, setup: Setup) -> None:
        if self.trained and (self.trained.game, list(self.trained.kinds)) != (setup.game, list(setup.kinds)):
            raise LudogymError(f"it was trained on {self.trained.game}, with {len(self.trained.kinds)} kinds of card")
        observations = np.zeros((1, setup.layout.size), np.float32)
        self._logits(observations, np.ones((1, setup.num_actions), np.bool_), np.zeros(1, np.uint64))

    def _logits(self, observations: Array, masks: Array, seeds: Array) -> Array:
        return self._run(self._forward, seeds, observations, masks)[0]

    def _forward(self, observations: Array, masks: Array) -> list[Array]:
        from ludogym.policies._adapters.torch_support import as_input, as_output

        output = self.module(as_input(observations, self.module))
        logits = output[0] if isinstance(output, tuple | list) and output else output
        return [check_logits(as_output(logits), masks)]


def module_policy(
    network: Callable[[Setup], Any], setup: Setup, weights: dict[str, Array], name: str, deterministic: bool
) -> TorchPolicy:
    """Make a bot of a user's network, which `network(setup)` builds, with weights that were stored."""
    import torch

    try:
        with seeded_generators(0):  # The random initial weights are thrown away, and must not move the caller's draws.
            module = network(setup)
        module.load_state_dict({key: torch.tensor(weight) for key, weight in weights.items()})
    except Exception as error:
        raise LudogymError(
            f"network(setup) must make the module that was trained: {type(error).__name__}: {printable(str(error))}"
        ) from error
    return TorchPolicy(module.eval(), deterministic, name, setup)
