"""Starting a game from a position that the caller describes by naming cards."""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np

from ludogym.envs._states.saving import check_position
from ludogym.envs.authoring.record import Array, copy_records, named
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.registry import resolve
from ludogym.envs.setup import Setup


def lay_out(setup: Setup, position: Any, seed: int | np.uint64) -> Array:
    """The state that the game's `arrange` makes of the position. No seat need be asked in it yet."""
    if setup.spec.arrange is None:
        raise LudogymError(f"{setup.game} cannot build positions: its GameSpec has no arrange", subject="position")
    if not isinstance(position, Mapping):
        raise LudogymError(f"position must be a dict, not {shown(position)}", subject="position")
    states = copy_records(setup.blank)
    try:
        resolve(setup.spec.arrange)(setup, named(states), position, random.Random(int(seed)))
    except LudogymError as error:
        raise LudogymError(f"the position: {error}", subject="position") from None
    setup.kernels.start_one(states, np.uint64(seed))
    return states


def run_to_decision(setup: Setup, laid_out: Array) -> Array:
    """A checked copy of a state from `lay_out`, in which the rules have gone on until they ask a seat or end."""
    states = copy_records(laid_out)
    setup.kernels.deal_rows(states, setup.kit, laid_out, np.zeros(1, np.int64), laid_out["seed"].copy())
    check_position(setup, states)
    return states
