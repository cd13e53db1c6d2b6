"""The fused step: one compiled call plays the caller's move and a built-in bot's replies, and observes.

An environment takes this route whenever no move needs Python.
"""

from typing import Any

import numpy as np

from ludogym.envs._engine.threads import run_sliced
from ludogym.envs._engine.turns import NO_BOT, SKIP, turn_rows
from ludogym.envs.adapters.seating import Seating
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NOBODY
from ludogym.envs.batch import GAMES_A_THREAD, Batch


def is_fused(batch: Batch, seating: Seating | None) -> bool:
    """Whether the next step can be fused. A history in words, and the bots with memory, are kept by Python."""
    if batch._log is not None and (batch._log.journal or batch._memories):
        return False
    return seating is None or seating.is_compiled


def fixed_seat(seating: Seating | None) -> int:
    return NOBODY if seating is None or seating.fixed_seat is None else seating.fixed_seat


def take_turns(
    batch: Batch, seating: Seating | None, orders: Array, actors: Array, out: tuple[Array, Array] | None
) -> tuple[Any, ...]:
    """Step every game of a batch. The caller holds the batch's lock, and has checked the orders, which are used up.

    Returns the observations, the masks, the seats that they belong to, the actors' rewards, the shares of the win, all
    seats' rewards, and the flags of `turn_rows`.
    """
    setup = batch.setup
    size = batch.size
    log = batch._log
    bot = seating.bot if seating else None
    seen = batch._outputs(out)
    seats = actors.copy()
    results = np.zeros(size), np.zeros((size, len(setup.sides))), np.zeros((size, setup.num_players))
    flags = np.zeros((3, size), np.bool_)
    games = batch.states, setup.kit, batch._blanks, bot.argument() if bot else NO_BOT, fixed_seat(seating)
    arguments = (*games, orders, seats, *seen, *results, flags)
    kernel = setup.kernels.bound(turn_rows)
    grain = bot.games_a_thread if bot else GAMES_A_THREAD
    while True:
        run_sliced(kernel, size, grain, batch.num_threads, log and log.argument(), *arguments)
        if log is None or not len(paused := np.flatnonzero(orders != SKIP)):
            break
        log.grow(batch.states, paused[0])
    if seating:
        seating.keep_seats(seats)
    return *seen, seats, *results, flags
