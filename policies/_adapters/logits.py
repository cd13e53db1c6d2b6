"""What the seats for users' models share: running a model on blocks of rows, and picking a move from its logits."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ludogym.envs.authoring.compiler import compile_kernel
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.setup import Setup
from ludogym.policies.base import check_decisions, check_picked, pick_best, pick_by_softmax

# Matrix libraries round a row differently in batches of different sizes, and a match sizes its batches by the clock.
# A model is therefore always given this many rows, so that one seed gives one result.
BLOCK = 32


def check_deterministic(value: Any) -> bool:
    """Return the `deterministic` argument as a bool. Text such as "false", or a misplaced argument, would be true."""
    if not isinstance(value, int | np.integer | np.bool_ | None):
        raise LudogymError(f"deterministic must be True or False, not {shown(value)}", subject="deterministic")
    return bool(value)


def describe_error(error: Exception) -> str:
    """An exception as the cause at the end of a message. Another library's is given with its type."""
    return printable(str(error) if isinstance(error, LudogymError) else f"{type(error).__name__}: {error}")


def pick_rows(logits: Array, masks: Array, seeds: Array, best: bool, actions: Array) -> None:
    for row in range(len(actions)):
        if best:
            actions[row] = pick_best(logits[row], masks[row], seeds[row])
        else:
            actions[row] = pick_by_softmax(logits[row], masks[row], seeds[row])


_kernel = cache(compile_kernel)


def pick_actions(name: str, logits: Array, masks: Array, seeds: Array, best: bool) -> Array:
    """One legal action a row: the one with the highest logit if `best`, or else a draw from the masked softmax."""
    if np.isnan(logits[masks]).any():
        raise LudogymError(f"'{printable(name)}' gave NaN as the logit of a legal action")
    actions = np.empty(len(masks), np.int64)
    _kernel(pick_rows)(np.ascontiguousarray(logits, np.float32), masks.view(np.int8), seeds, best, actions)
    return check_picked(actions)


def in_blocks(forward: Callable[..., list[Array]], rows_a_block: int, *inputs: Array) -> list[Array]:
    """Call `forward` on equal blocks of the inputs' rows, and join its outputs. The last row pads the last block."""
    count = len(inputs[0])
    blocks = []
    for start in range(0, count, rows_a_block):
        rows = np.minimum(np.arange(start, start + rows_a_block), count - 1)
        blocks.append(forward(*(array[rows] for array in inputs)))
    return [np.concatenate(output)[:count] for output in zip(*blocks, strict=True)]


def check_logits(logits: Any, masks: Array) -> Array:
    """Return a model's output, if it is an array with a logit for each action in each row."""
    if not isinstance(logits, np.ndarray) or logits.shape != masks.shape:
        found = logits.shape if isinstance(logits, np.ndarray) else shown(logits)
        raise LudogymError(f"for {len(masks)} observations it must give logits of shape {masks.shape}, not {found}")
    return logits


class LogitsPolicy:
    """A bot that plays from a model's logits. A subclass runs the model in `_logits`, and tests it in `_check_fit`."""

    seats_a_model = True  # A copy of an environment holds this bot in place of the model, which may not be copyable.

    def __init__(self, name: str, deterministic: bool) -> None:
        self.name = name
        self.deterministic = check_deterministic(deterministic)

    def check(self, setup: Setup) -> None:
        """Refuse a game whose observations or actions are not the model's."""
        try:
            self._check_fit(setup)
        except Exception as error:
            raise LudogymError(
                f"'{printable(self.name)}' does not fit {setup.game} with this deck, which has observations of "
                f"{setup.layout.size} numbers and {setup.num_actions} actions: {describe_error(error)}"
            ) from error

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        observations, masks, seeds = check_decisions(self.name, observations, masks, seeds)
        if not len(masks):
            return np.empty(0, np.int64)
        logits = self._logits(observations, masks, seeds)
        return pick_actions(self.name, logits, masks, seeds, bool(self.deterministic))

    def _check_fit(self, setup: Setup) -> None:
        raise NotImplementedError

    def _logits(self, observations: Array, masks: Array, seeds: Array) -> Array:
        raise NotImplementedError
