"""An environment's whole step in one compiled call: the caller's move, a built-in bot's replies, and the results.

A bot is compiled by itself and called through its address, so these kernels compile once for a game, whoever plays.
It is passed as that address, its network and whether it plays its best move. Address 0 stands for no bot.
"""

from functools import cache
from typing import Any

import numpy as np

from ludogym.envs._engine.engine import deal, drawn_seat, forfeit, look, next_seed, step, write_results
from ludogym.envs._engine.kernels import DEAL_NEXT, REFUSED, ROWS_AHEAD, STAY, Kernels
from ludogym.envs._engine.native import call, prefetch, signature_of
from ludogym.envs.authoring.compiler import flattened, rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NOBODY, Kit, Status, Table, is_allowed

DEAL_SEEDED, SKIP = -3, -4  # More orders, beside STAY and DEAL_NEXT.
SEAT, IS_OVER, HAS_WON = 3, 4, 8  # The parts of what `turn_one` returns.
NO_NETWORK = np.empty(0, np.float32), np.empty(0, np.int64)
NO_BOT = 0, NO_NETWORK, False


@rule
def seat_caller(state: Table, fixed_seat: int) -> int:
    return drawn_seat(state) if fixed_seat == NOBODY else fixed_seat


@rule
def reach_caller(bot: Any, state: Table, kit: Kit, seat: int, seen: Array, mask: Array) -> int:
    """Let the bot play the other seats, then look. Returns whose view that is: with no bot, the acting seat's."""
    address, network, best = bot
    if not address:
        seat = state.player + 0
    while state.status == Status.ASKING and state.player != seat:
        step(state, kit, call(address, (network, best, state, kit, seen, mask)))
    look(state, kit, seat, seen, mask)
    return seat


def turn_one(
    states: Array,
    kits: Array,
    blanks: Array,
    bot: Any,
    order: int,
    seat: int,
    seed: int,
    seen: Array,
    mask: Array,
    shares: Array,
    rewards: Array,
) -> int:
    """Play an action for `seat`, or deal with the caller in that seat. Returns REFUSED, or the viewer and its flags."""
    state, kit = states[0], kits[0]
    if order < 0:
        deal(states, kit, blanks, 0, seed if order == DEAL_SEEDED else next_seed(state))
        seat = seat_caller(state, seat)
    elif is_allowed(state, order):
        step(state, kit, order)
    else:
        return REFUSED
    seat = reach_caller(bot, state, kit, seat, seen, mask)
    if order < 0 or state.status != Status.OVER:
        return seat
    write_results(state, shares, rewards)
    return seat | IS_OVER | HAS_WON * (shares[state.side[seat]] > 0)


@cache
def direct_turn_one(kernels: Kernels) -> Any:
    """`turn_one` without numba's check of the arguments' types, which takes longer than the step itself."""
    states, kits, floats = np.zeros(1, kernels.state), np.zeros(1, kernels.kit), np.zeros(1)
    outputs = np.zeros(1, np.float32), np.zeros(1, np.int8), floats, floats
    kernel: Any = kernels.bound(turn_one)
    return kernel.compile(signature_of(states, kits, states, NO_BOT, 0, 0, np.uint64(0), *outputs))


@flattened
def turn_rows(
    first: int,
    last: int,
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
    """An action, STAY, DEAL_NEXT or SKIP for each game. `seats` holds those that act, and then those that view.

    Where an action ends a game, its results are written, and the flags: over, forfeited, and won by the actor.
    """
    kit = kits[0]
    for row in range(first, last):
        state, order, actor = states[row], orders[row], seats[row]
        if order == SKIP:
            continue
        prefetch(states[min(row + ROWS_AHEAD, last - 1)])
        seat = actor
        if is_allowed(state, order):
            step(state, kit, order)
        elif order == DEAL_NEXT:
            deal(states, kit, blanks, row, next_seed(state))
            seat = seat_caller(state, fixed_seat)
        elif order != STAY and state.status == Status.ASKING:
            forfeit(state)
        seats[row] = reach_caller(bot, state, kit, seat, observations[row], masks[row])
        if order >= 0 and state.status == Status.OVER:
            write_results(state, shares[row], rewards[row])
            own[row] = rewards[row, actor]
            flags[0, row], flags[1, row], flags[2, row] = True, state.forfeited, shares[row, state.side[actor]] > 0


def check_orders(orders: Array, ended: Array, num_actions: int) -> int:
    """Put DEAL_NEXT for the games that have ended. Returns the first other whose action is out of range, or NOBODY."""
    for row in ended:
        orders[row] = 0
    outside: Any = False
    for row in range(len(orders)):  # No early way out, so that it compiles to vector code.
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
    """The bot's move in each of these games, or the last action in one that is over. A slice works in its first row."""
    address, network, best = bot
    for index in range(first, last):
        state = states[rows[index]]
        actions[index] = kits[0].pass_action
        if state.status == Status.ASKING:
            actions[index] = call(address, (network, best, state, kits[0], seen[first], masks[first]))
