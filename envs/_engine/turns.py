"""An environment's whole step in one compiled call: the caller's move, a built-in bot's replies, and the results.

A bot is compiled by itself and called through its address, so these kernels compile once for a game, whoever plays.
The argument `bot` holds that address, the bot's network, and whether it plays its best move. Address 0 means no bot.
The argument `log` is the batch's event log, or None: see `orders`.
"""

from functools import cache
from typing import Any

import numpy as np

from ludogym.envs._engine.engine import drawn_seat, look, next_seed, write_results
from ludogym.envs._engine.faults import count_step
from ludogym.envs._engine.kernels import REFUSED, ROWS_AHEAD, Kernels
from ludogym.envs._engine.native import call, prefetch, signature_of
from ludogym.envs._engine.orders import DEAL_NEXT, STAY, move, obey
from ludogym.envs._engine.rings import COLUMNS
from ludogym.envs.authoring.compiler import flattened, rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NOBODY, Kit, Status, Table, is_allowed

# More orders, beside STAY and DEAL_NEXT.
DEAL_SEEDED = -3
SKIP = -4  # Leave the game and its outputs as they are.
RESUME = -5  # Like STAY, for a game that paused after an action: if it now ends, write its results.

# The bits of what `turn_one` returns.
SEAT = 3
IS_OVER = 4
HAS_WON = 8
PAUSED = 16

NO_NETWORK = np.empty(0, np.float32), np.empty(0, np.int64)
NO_BOT = 0, NO_NETWORK, False


@rule
def seat_caller(state: Table, fixed_seat: int) -> int:
    """The caller's seat in a game that was just dealt."""
    return drawn_seat(state) if fixed_seat == NOBODY else fixed_seat


@rule
def _reach_caller(bot: Any, state: Table, kit: Kit, seat: int, seen: Array, mask: Array, log: Any, row: int) -> int:
    """Let the bot play the other seats, then write the caller's observation and mask.

    Returns the seat that they belong to, which with no bot is the acting seat, or NOBODY if the game paused.
    """
    address, network, best = bot
    if not address:
        seat = state.player + 0
    steps = 0
    while state.status == Status.ASKING and state.player != seat:
        steps = count_step(state, steps)
        if not move(state, kit, call(address, (network, best, state, kit, seen, mask)), log, row):
            return NOBODY
    look(state, kit, seat, seen, mask)
    return seat


def turn_one(
    states: Array,
    kits: Array,
    blanks: Array,
    bot: Any,
    log: Any,
    order: int,
    seat: int,
    seed: int,
    seen: Array,
    mask: Array,
    shares: Array,
    rewards: Array,
) -> int:
    """A step or a reset of a single environment, with the caller in `seat`. For a deal, NOBODY draws that seat.

    Returns REFUSED for an illegal action. Otherwise it returns the seat that observes, with IS_OVER and HAS_WON where
    they hold; or the caller's seat with PAUSED, to be called again with RESUME after an action or STAY after a deal.
    """
    state = states[0]
    kit = kits[0]
    if order >= 0 and not is_allowed(state, order):
        return REFUSED
    acted = order >= 0 or order == RESUME
    if order == DEAL_SEEDED:
        order = DEAL_NEXT
    else:
        seed = next_seed(state)
    has_room = obey(states, kit, blanks, 0, STAY if order == RESUME else order, seed, log)
    if order == DEAL_NEXT:
        seat = seat_caller(state, seat)
    viewer = _reach_caller(bot, state, kit, seat, seen, mask, log, 0) if has_room else NOBODY
    if viewer == NOBODY:
        return seat | PAUSED
    if not acted or state.status != Status.OVER:
        return viewer
    write_results(state, shares, rewards)
    return viewer | IS_OVER | HAS_WON * (shares[state.side[viewer]] > 0)


@cache
def direct_turn_one(kernels: Kernels, logged: bool) -> Any:
    """`turn_one` without numba's check of the arguments' types, which takes longer than the step itself."""
    states = np.zeros(1, kernels.state)
    counts = np.zeros((1, 1), np.int64)
    log = (np.zeros((1, 1, 1, COLUMNS), np.int8), counts, counts, 0, 0) if logged else None
    inputs = states, np.zeros(1, kernels.kit), states, NO_BOT, log, 0, 0, np.uint64(0)
    outputs = np.zeros(1, np.float32), np.zeros(1, np.int8), np.zeros(1), np.zeros(1)
    kernel: Any = kernels.bound(turn_one)
    return kernel.compile(signature_of(*inputs, *outputs))


@flattened
def turn_rows(
    first: int,
    last: int,
    log: Any,
    states: Array,
    kits: Array,
    blanks: Array,
    bot: Any,
    fixed_seat: int,
    orders: Array,
    seats: Array,
    observations: Array,
    masks: Array,
    own: Array,
    shares: Array,
    rewards: Array,
    flags: Array,
) -> None:
    """A step of a vector environment. `seats` holds the seats that act, and afterwards those that observe.

    Where an action ends a game, it writes the results, the actor's own reward, and three flags: over, forfeited, and
    won by the actor. It replaces each order by SKIP, or in a game that paused by the order that goes on with it.
    """
    kit = kits[0]
    for row in range(first, last):
        state = states[row]
        order = orders[row]
        seat = seats[row]
        if order == SKIP:
            continue
        prefetch(states[min(row + ROWS_AHEAD, last - 1)])
        acted = order >= 0 or order == RESUME
        has_room = obey(states, kit, blanks, row, STAY if order == RESUME else order, next_seed(state), log)
        if order == DEAL_NEXT:
            seat = seat_caller(state, fixed_seat)
        viewer = _reach_caller(bot, state, kit, seat, observations[row], masks[row], log, row) if has_room else NOBODY
        if viewer == NOBODY:
            seats[row] = seat
            orders[row] = RESUME if acted else STAY
            continue
        seats[row] = viewer
        orders[row] = SKIP
        if acted and state.status == Status.OVER:
            write_results(state, shares[row], rewards[row])
            own[row] = rewards[row, seat]
            flags[0, row] = True
            flags[1, row] = state.forfeited
            flags[2, row] = shares[row, state.side[seat]] > 0


def check_orders(orders: Array, ended: Array, num_actions: int) -> int:
    """Find the first row whose action is out of range, or return NOBODY. The rows in `ended` get DEAL_NEXT instead."""
    for row in ended:
        orders[row] = 0
    outside: Any = False
    for row in range(len(orders)):  # This loop has no early exit, so that it compiles to vector instructions.
        outside |= np.uint64(orders[row]) >= np.uint64(num_actions)
    for row in range(len(orders) if outside else 0):
        if not 0 <= orders[row] < num_actions:
            return row
    for row in ended:
        orders[row] = DEAL_NEXT
    return NOBODY


def decide_rows(
    first: int, last: int, states: Array, kits: Array, bot: Any, rows: Array, seen: Array, masks: Array, actions: Array
) -> None:
    """Write the bot's move in each of these games, or the last action in a game that is over.

    The bot's working memory is row `first` of `seen` and `masks`, so that each thread has its own.
    """
    address, network, best = bot
    for index in range(first, last):
        state = states[rows[index]]
        actions[index] = kits[0].pass_action
        if state.status == Status.ASKING:
            actions[index] = call(address, (network, best, state, kits[0], seen[first], masks[first]))
