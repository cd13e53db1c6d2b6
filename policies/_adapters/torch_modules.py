"""Seats for users' torch modules. torch is imported only once such a bot is made."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from ludogym.envs.authoring.compiler import compile_kernel
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.players import Policy
from ludogym.envs.setup import Setup
from ludogym.policies.base import check_decisions, check_picked, pick_best, pick_by_softmax

# torch rounds a row differently in batches of different sizes, and a match cuts its batches by the clock. So a module
# always gets this many rows.
BLOCK = 32


def from_torch(module: Any, deterministic: bool = False) -> Policy:
    """Make a bot of a torch module.

    The bot applies the mask and draws from the game's seeds, so one seed gives one result. It plays the module's
    present weights, in evaluation mode and on the module's own device.

    Args:
        module: Maps float32 observations (n, size) to logits (n, actions), or to a tuple that starts with them.
        deterministic: Always play the highest logit, in place of a sample from their softmax.

    Returns:
        A bot for `opponents`, `match` and wherever else a bot goes.
    """
    if not is_module(module):
        raise LudogymError(f"from_torch takes a torch.nn.Module, not {shown(module)}")
    return TorchPolicy(module, deterministic)


def is_module(value: Any) -> bool:
    """Whoever holds a module has imported torch."""
    return isinstance(value, getattr(getattr(sys.modules.get("torch"), "nn", None), "Module", ()))


def pick_rows(logits: Array, masks: Array, seeds: Array, best: bool, actions: Array) -> None:
    for row in range(len(actions)):
        scores, mask, seed = logits[row], masks[row], seeds[row]
        actions[row] = pick_best(scores, mask, seed) if best else pick_by_softmax(scores, mask, seed)


_kernel = cache(compile_kernel)


class TorchPolicy:
    """`trained` is the table that the weights were made for, where that is known."""

    def __init__(self, module: Any, deterministic: bool, name: str | None = None, trained: Setup | None = None) -> None:
        self.module, self.deterministic, self.trained = module, deterministic, trained
        self.name = name or type(module).__name__
        self.training: list[Any] = []

    def check(self, setup: Setup) -> None:
        """Refuse a game that the module does not fit, by trying it on one observation."""
        size, actions = setup.layout.size, setup.num_actions
        try:
            if self.trained and (self.trained.game, list(self.trained.kinds)) != (setup.game, list(setup.kinds)):
                raise LudogymError(
                    f"it was trained on {self.trained.game}, with {len(self.trained.kinds)} kinds of card"
                )
            self._try(np.zeros((1, size), np.float32), np.ones((1, actions), np.bool_))
        except Exception as error:
            cause = str(error) if isinstance(error, LudogymError) else f"{type(error).__name__}: {error}"
            raise LudogymError(
                f"'{printable(self.name)}' does not fit {setup.game} with this deck, which has observations of {size} "
                f"numbers and {actions} actions: {printable(cause)}"
            ) from error

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        observations, masks, seeds = check_decisions(self.name, observations, masks, seeds)
        return self._pick(self._logits(observations, masks), masks, seeds)

    def __repr__(self) -> str:
        return f"<torch policy {self.name!r}>"

    def _try(self, observations: Array, masks: Array) -> None:
        self._logits(observations, masks)

    def _forward(self, observations: Array, masks: Array) -> Any:
        output = self.module(self._tensor(observations))
        return output[0] if isinstance(output, tuple | list) and output else output

    def _logits(self, observations: Array, masks: Array) -> Array:
        (logits,) = self._in_blocks(lambda *block: [self._forward(*block)], observations, masks)
        return logits

    def _in_blocks(self, forward: Callable[..., list[Any]], observations: Array, masks: Array, *more: Array) -> Any:
        """What `forward` gives for all rows: the logits, then any other tensors with a row a decision."""
        import torch

        count, parts = len(masks), []
        with torch.no_grad(), _evaluating(self.module):
            for start in range(0, count, BLOCK):
                rows = np.minimum(np.arange(start, start + BLOCK), count - 1)
                outputs = forward(*(array[rows] for array in (observations, masks, *more)))
                found = tuple(outputs[0].shape) if isinstance(outputs[0], torch.Tensor) else None
                if found != (BLOCK, masks.shape[1]):
                    raise LudogymError(
                        f"for {BLOCK} observations it must give logits of shape {(BLOCK, masks.shape[1])}, "
                        f"not {shown(outputs[0]) if found is None else found}"
                    )
                parts.append([output.float().cpu().numpy() for output in outputs])
        empty = [np.empty(array.shape, np.float32) for array in (masks, *more)]
        return [np.concatenate(part)[:count] for part in zip(*parts, strict=True)] if count else empty

    def _tensor(self, values: Array) -> Any:
        import torch

        like = next((each for each in self.module.parameters() if each.is_floating_point()), torch.empty(0))
        return torch.as_tensor(values).to(like)

    def _pick(self, logits: Array, masks: Array, seeds: Array) -> Array:
        if np.isnan(logits[masks]).any():
            raise LudogymError(f"'{printable(self.name)}' gave NaN as the logit of a legal action")
        actions = np.empty(len(masks), np.int64)
        _kernel(pick_rows)(np.ascontiguousarray(logits), masks.view(np.int8), seeds, bool(self.deterministic), actions)
        return check_picked(actions)


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """Dropout off and batch statistics fixed. The module may be in mid-training, so each part gets its mode back."""
    learning = [part for part in module.modules() if part.training]
    for part in learning:
        part.training = False
    try:
        yield
    finally:
        for part in learning:
            part.training = True


def module_policy(
    network: Callable[[Setup], Any], setup: Setup, weights: dict[str, Array], name: str, deterministic: bool
) -> TorchPolicy:
    """A user's network with stored weights."""
    import torch

    try:
        with torch.random.fork_rng(devices=[]):  # Its random start is thrown away, and must not move the caller's.
            module = network(setup)
        module.load_state_dict({key: torch.tensor(weight) for key, weight in weights.items()})
    except Exception as error:
        raise LudogymError(
            f"network(setup) must make the module that was trained: {type(error).__name__}: {printable(str(error))}"
        ) from error
    return TorchPolicy(module.eval(), deterministic, name, setup)
