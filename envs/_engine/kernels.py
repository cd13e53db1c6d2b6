"""The compiled entry points. Nothing here checks an index: `Batch` and `Game` do that before they call.

Those that take `first` and `last` work on that range alone, so threads can share a batch.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from ludogym.envs._engine.engine import (
    answer,
    bot_seed,
    count_legal,
    deal,
    drawn_seat,
    forfeit,
    list_legal,
    look,
    next_seed,
    nth_legal,
    resample,
    reseed,
    step,
    write_results,
)
from ludogym.envs._engine.native import prefetch
from ludogym.envs.authoring.compiler import Function, compile_kernel, flattened
from ludogym.envs.authoring.contract import GameSpec, observe, proceed, reveal
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NO_EVENT, NOBODY, Status, derive, fill, is_allowed, pick_below

# What `step_one` returns in place of the next seat to act, and what `advance` takes in place of an action.
ENDED, REFUSED = -1, -2
STAY, DEAL_NEXT = -1, -2
RISING, UNORDERED, OUTSIDE = range(3)
ROWS_AHEAD = 2


def deal_rows(states: Array, kits: Array, blanks: Array, rows: Array, seeds: Array) -> None:
    """Start new games. With no seeds, each follows from the game before it."""
    for index, row in enumerate(rows):
        deal(states, kits[0], blanks, row, seeds[index] if len(seeds) else next_seed(states[row]))


def play_rows(states: Array, kits: Array, rows: Array, actions: Array, strict: bool) -> int:
    """Step some games. If strict, change nothing when an action is illegal, and return its index; else it forfeits."""
    for index in range(len(rows) if strict else 0):
        if not is_allowed(states[rows[index]], actions[index]):
            return index
    for index, row in enumerate(rows):
        if is_allowed(states[row], actions[index]):
            step(states[row], kits[0], actions[index])
        elif states[row].status == Status.ASKING:
            forfeit(states[row])
    return NOBODY


def find_illegal(states: Array, rows: Array, actions: Array) -> int:
    """The index of the first illegal action, or NOBODY."""
    for index, row in enumerate(rows):
        if not is_allowed(states[row], actions[index]):
            return index
    return NOBODY


def survey_rows(rows: Array, size: int) -> int:
    """RISING, UNORDERED or OUTSIDE. This is the check that the other kernels rely on."""
    found, before = RISING, -1
    for row in rows:
        if not 0 <= row < size:
            return OUTSIDE
        found, before = UNORDERED if row <= before else found, row
    return found


def load_rows(states: Array, sources: Array, picks: Array, rows: Array, seeds: Array) -> None:
    """Like `deal_rows`, but each game starts as a copy of `sources[pick]`."""
    for index, row in enumerate(rows):
        seed = seeds[index] if len(seeds) else next_seed(states[row])
        states[row] = sources[picks[index]]
        reseed(states[row], seed)


def look_rows(
    states: Array, kits: Array, rows: Array, seat: int, observations: Array, masks: Array, seeds: Array
) -> None:
    for index, row in enumerate(rows):
        state = states[row]
        look(state, kits[0], np.int64(state.player) if seat == NOBODY else seat, observations[index], masks[index])  # type: ignore[arg-type]
        seeds[index] = bot_seed(state)


def reveal_rows(states: Array, kits: Array, rows: Array, out: Array) -> None:
    for index, row in enumerate(rows):
        state = states[row]
        fill(out[index], 0)
        observe(state, kits[0], np.int64(state.player), out[index])  # type: ignore[arg-type]
        reveal(state, kits[0], state.player, out[index])


def score_rows(states: Array, rows: Array, shares: Array, rewards: Array) -> None:
    for index, row in enumerate(rows):
        write_results(states[row], shares[index], rewards[index])


def report_ends(
    states: Array, ended: Array, seats: Array, own: Array, shares: Array, rewards: Array, forfeited: Array
) -> None:
    for row in range(len(states)):
        if ended[row]:
            state = states[row]
            forfeited[row] = state.forfeited
            write_results(state, shares[row], rewards[row])
            if 0 <= seats[row] < state.num_players:
                own[row] = rewards[row, seats[row]]


def find_waiting(states: Array, rows: Array, seats: Array, found: Array) -> int:
    count = 0
    for row in rows:
        found[count] = row
        count += states[row].status == Status.ASKING and states[row].player != seats[row]
    return count


def draw_seats(states: Array, rows: Array, seats: Array) -> None:
    for row in rows:
        seats[row] = drawn_seat(states[row])


def resample_all(states: Array, kits: Array, seed: int) -> None:
    for row in range(len(states)):
        resample(states[row], kits[0], seed)


def advance(
    first: int,
    last: int,
    states: Array,
    kits: Array,
    blanks: Array,
    orders: Array,
    viewers: Array,
    observations: Array,
    masks: Array,
    players: Array,
    over: Array,
) -> None:
    """A vector step in one pass: an action, STAY or DEAL_NEXT for each game, then what its viewer sees."""
    kit = kits[0]
    for row in range(first, last):
        state, order = states[row], orders[row]
        prefetch(states[min(row + ROWS_AHEAD, last - 1)])
        if is_allowed(state, order):
            step(state, kit, order)
        elif order == DEAL_NEXT:
            deal(states, kit, blanks, row, next_seed(state))
        elif order != STAY and state.status == Status.ASKING:
            forfeit(state)
        players[row] = viewers[row] if len(viewers) else state.player
        over[row] = state.status == Status.OVER
        look(state, kit, players[row], observations[row], masks[row])


def step_one(states: Array, kits: Array, action: int, observation: Array, mask: Array) -> int:
    """A single step in one call. Returns the next seat to act, ENDED, or REFUSED with nothing changed."""
    state = states[0]
    if not is_allowed(state, action):
        return REFUSED
    step(state, kits[0], action)
    if len(mask):
        look(state, kits[0], np.int64(state.player), observation, mask)  # type: ignore[arg-type]
    return ENDED if state.status == Status.OVER else state.player


def start_one(states: Array, seed: int) -> None:
    reseed(states[0], seed)


def next_event(states: Array, kits: Array, action: int) -> None:
    """Play the action, unless it is STAY, and stop at the first event, decision or end."""
    state = states[0]
    state.event = NO_EVENT
    if action != STAY:
        answer(state, kits[0], action)
    while state.status == Status.PROCEEDING and state.event == NO_EVENT:
        proceed(state, kits[0])
    list_legal(state, kits[0])


@flattened
def play_out(first: int, last: int, states: Array, kits: Array, seed: int, lengths: Array) -> None:
    """Finish each game with uniformly random legal moves, and count them."""
    for row in range(first, last):
        state = states[row]
        key, moves = derive(seed, row) ^ state.seed, 0
        while state.status == Status.ASKING:
            step(state, kits[0], nth_legal(state, pick_below(derive(key, moves), count_legal(state))))
            moves += 1
        lengths[row] = moves


def _lazy(function: Callable[..., Any]) -> Any:
    return cached_property(lambda self: self.compile(function))


class Kernels:
    """The entry points above, bound to one game."""

    state: np.dtype[Any]
    kit: np.dtype[Any]

    def __init__(self, spec: GameSpec, records: str) -> None:
        self._spec, self._records = spec, records
        self._others: dict[Any, Any] = {}

    def compile(self, function: Function, more_bindings: Any = ()) -> Function:
        return compile_kernel(function, {**self._spec.bindings, **dict(more_bindings)}, self._records)

    def bound(self, function: Function) -> Function:
        """An entry point from another module, compiled once for this game."""
        if function not in self._others:
            self._others[function] = self.compile(function)
        return self._others[function]

    deal_rows = _lazy(deal_rows)
    play_rows = _lazy(play_rows)
    find_illegal = _lazy(find_illegal)
    survey_rows = _lazy(survey_rows)
    load_rows = _lazy(load_rows)
    look_rows = _lazy(look_rows)
    reveal_rows = _lazy(reveal_rows)
    score_rows = _lazy(score_rows)
    report_ends = _lazy(report_ends)
    find_waiting = _lazy(find_waiting)
    draw_seats = _lazy(draw_seats)
    resample_all = _lazy(resample_all)
    advance = _lazy(advance)
    step_one = _lazy(step_one)
    start_one = _lazy(start_one)
    next_event = _lazy(next_event)
    play_out = _lazy(play_out)


@cache
def kernels_for(spec: GameSpec, state: np.dtype[Any], kit: np.dtype[Any]) -> Kernels:
    kernels = Kernels(spec, f"{spec.name} {state.descr} {kit.descr}")
    kernels.state, kernels.kit = state, kit
    return kernels
