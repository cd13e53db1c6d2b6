"""What the built-in policies share: checks on their input, and picking a move from scores."""

import copy
import math
from typing import Any, Self

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import derive, pick_below, uniform
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.setup import Setup


class BuiltInPolicy:
    """A policy for one game, at any table size. `act` reads the observations of the deck in `setup`."""

    def __init__(self, name: str, setup: Setup) -> None:
        self.name = name
        self.setup = setup

    def check(self, setup: Setup) -> None:
        """Refuse a game that this policy cannot play."""
        if setup.game != self.setup.game:
            raise LudogymError(f"'{printable(self.name)}' plays {self.setup.game}, not {setup.game}")

    def for_table(self, setup: Setup) -> Self:
        """This policy, or a copy of it that counts the cards of that table's deck."""
        self.check(setup)
        if setup.kinds == self.setup.kinds and setup.kit.tobytes() == self.setup.kit.tobytes():
            return self
        twin = copy.copy(self)
        twin.setup = setup
        return twin

    def __repr__(self) -> str:
        return f"<{self.setup.game} policy {self.name!r}>"

    def _checked(self, observations: Any, masks: Any, seeds: Any = None) -> tuple[Array, Array, Array]:
        """The arguments of `act`, with the masks as the int8 that compiled code takes."""
        observations, masks, seeds = check_decisions(self.name, observations, masks, seeds, self.setup)
        return observations, masks.view(np.int8), seeds


def check_decisions(
    name: str, observations: Any, masks: Any, seeds: Any = None, setup: Setup | None = None
) -> tuple[Array, Array, Array]:
    """Convert the arguments of a bot's `act` to float32 observations, boolean masks and uint64 seeds, a row a decision.

    Compiled code checks no shape, so this does. Without a `setup`, the rows may have any width.
    """
    observations = _plain(observations, np.float32)
    masks = _plain(masks, np.bool_)
    rows = observations.shape[:1]
    seeds = np.zeros(rows, np.uint64) if seeds is None else np.asarray(seeds).astype(np.uint64)
    size, actions = (setup.layout.size, setup.num_actions) if setup else ("size", "actions")
    is_batch = observations.ndim == masks.ndim == 2 and masks.shape[:1] == seeds.shape == rows
    if not is_batch or (setup and (observations.shape[1], masks.shape[1]) != (size, actions)):
        raise LudogymError(
            f"'{printable(name)}' takes a batch: observations (n, {size}), masks (n, {actions}) and seeds (n,), "
            f"not {observations.shape}, {masks.shape} and {seeds.shape}"
        )
    return observations, masks, seeds


def check_picked(actions: Array) -> Array:
    """Return the actions that `pick_best` or `pick_by_softmax` chose, unless some row had no legal action."""
    if len(actions) and actions.min() < 0:
        raise LudogymError(f"the mask of row {actions.argmin()} allows no action")
    return actions


def _plain(values: Any, dtype: type) -> Array:
    """A contiguous, writable array. numba would compile a kernel again for any other kind."""
    values = np.ascontiguousarray(values, dtype)
    return values if values.flags.writeable else values.copy()


@rule
def wins_tie(seed: int, action: int, ties: int) -> bool:
    """Reservoir sampling: whether the latest of `ties` equal actions replaces the one chosen so far."""
    return pick_below(derive(seed, action), ties) == 0


@rule
def pick_best(scores: Array, mask: Array, seed: int) -> int:
    """The legal action with the best score, ties drawn at random; -1 if there is none."""
    best = -1
    ties = 0
    for action in range(len(mask)):
        if not mask[action]:
            continue
        if best < 0 or scores[action] > scores[best]:
            best = action
            ties = 1
        elif scores[action] == scores[best]:
            ties += 1
            if wins_tie(seed, action, ties):
                best = action
    return best


@rule
def pick_by_softmax(logits: Array, mask: Array, seed: int) -> int:
    """A legal action sampled from the logits' softmax with the Gumbel-max trick; -1 if there is none."""
    best = -1
    highest = 0.0
    for action in range(len(mask)):
        if mask[action]:
            noisy = logits[action] - math.log(-math.log(uniform(seed, action)))
            if best < 0 or noisy > highest:
                best = action
                highest = noisy
    return best
