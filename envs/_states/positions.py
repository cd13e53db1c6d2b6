"""A game that starts from a position which the caller describes."""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np

from ludogym.envs._states.saving import check_position
from ludogym.envs.authoring.record import Array, copy_records, named
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.registry import resolve
from ludogym.envs.setup import Setup


def build(setup: Setup, position: Any, seed: int | np.uint64) -> Array:
    """One state: the game's `arrange` lays the table, and the rules go on from there until they ask a seat."""
    if setup.spec.arrange is None:
        raise LudogymError(f"{setup.game} cannot build positions: its GameSpec has no arrange", subject="position")
    if not isinstance(position, Mapping):
        raise LudogymError(f"position must be a dict, not {shown(position)}", subject="position")
    laid, states = copy_records(setup.blank), setup.record.zeros()
    try:
        resolve(setup.spec.arrange)(setup, named(laid), position, random.Random(int(seed)))
    except LudogymError as error:
        raise LudogymError(f"the position: {error}", subject="position") from None
    setup.kernels.deal_rows(states, setup.kit, laid, np.zeros(1, np.int64), np.array([seed], np.uint64))
    check_position(setup, states)
    return states
