"""The route that an environment takes when no move needs Python: one compiled call a step."""

from typing import Any

import numpy as np

from ludogym.envs._engine.threads import run_sliced
from ludogym.envs._engine.turns import NO_BOT, turn_rows
from ludogym.envs.adapters.seating import Seating
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NOBODY
from ludogym.envs.batch import GAMES_A_THREAD, Batch


def is_fused(batch: Batch, seating: Seating | None) -> bool:
    return batch._log is None and (seating is None or seating.is_compiled)


def fixed_seat(seating: Seating | None) -> int:
    return NOBODY if seating is None or seating.fixed_seat is None else seating.fixed_seat


def take_turns(
    batch: Batch, seating: Seating | None, orders: Array, actors: Array, out: tuple[Array, Array] | None
) -> tuple[Any, ...]:
    """Returns observations, masks, viewers, the actors' rewards, shares, all rewards, and the flags of `turn_rows`.

    The caller holds the batch's lock, and has checked the orders.
    """
    setup, size, bot = batch.setup, batch.size, seating.bot if seating else None
    seen, seats = batch._outputs(out), actors.copy()
    results = np.zeros(size), np.zeros((size, len(setup.sides))), np.zeros((size, setup.num_players))
    flags = np.zeros((3, size), np.bool_)
    games = batch.states, setup.kit, batch._blanks, bot.argument() if bot else NO_BOT, fixed_seat(seating)
    kernel, grain = setup.kernels.bound(turn_rows), bot.games_a_thread if bot else GAMES_A_THREAD
    run_sliced(kernel, size, grain, batch.num_threads, *games, orders, seats, *seen, *results, flags)
    if seating:
        seating.keep_seats(seats)
    return *seen, seats, *results, flags
