"""The kernels, or compiled functions, through which `Batch` and `Game` run the engine.

Nothing here checks an index: those two classes do so before they call. A kernel that takes `first` and `last` works on
that range of rows alone, so that threads can share a batch. `kits` is an array of one kit, since Python can pass a
record only inside an array.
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
    end_move,
    forfeit,
    list_legal,
    look,
    next_seed,
    nth_legal,
    resample,
    reseed,
    settle,
    step,
    write_results,
)
from ludogym.envs._engine.faults import count_step, fault_bindings
from ludogym.envs._engine.native import prefetch
from ludogym.envs._engine.orders import DEAL_NEXT as DEAL_NEXT, STAY as STAY, obey
from ludogym.envs._engine.rings import Log
from ludogym.envs.authoring.compiler import Function, compile_kernel, flattened
from ludogym.envs.authoring.contract import GameSpec, observe, proceed, reveal
from ludogym.envs.authoring.record import Array, copy_records
from ludogym.envs.authoring.table import NO_EVENT, NOBODY, Status, derive, fill, is_allowed, pick_below

ENDED, REFUSED = -1, -2  # What `step_one` returns in place of the next seat to act.
RISING, UNORDERED, OUTSIDE = range(3)  # What `survey_rows` finds.
ROWS_AHEAD = 2  # How far ahead a loop over games asks the processor to load a state.


def deal_rows(states: Array, kits: Array, blanks: Array, rows: Array, seeds: Array) -> None:
    """Start new games. With no seeds, each game's seed follows from that of the game before it in its row."""
    for index, row in enumerate(rows):
        deal(states, kits[0], blanks, row, seeds[index] if len(seeds) else next_seed(states[row]))


def play_rows(states: Array, kits: Array, rows: Array, actions: Array, strict: bool) -> int:
    """Play an action in each of these games, and return NOBODY.

    An illegal action forfeits its game. With `strict`, nothing changes instead, and that action's index is returned.
    """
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
    """Whether the rows are RISING, UNORDERED, or partly OUTSIDE the batch. The other kernels rely on this check."""
    found = RISING
    before = -1
    for row in rows:
        if not 0 <= row < size:
            return OUTSIDE
        if row <= before:
            found = UNORDERED
        before = row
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
    """Write what a bot's `act` takes, for one seat of each game. NOBODY stands for the acting seat."""
    for index, row in enumerate(rows):
        state = states[row]
        look(state, kits[0], np.int64(state.player) if seat == NOBODY else seat, observations[index], masks[index])  # type: ignore[arg-type]
        seeds[index] = bot_seed(state)


def reveal_rows(states: Array, kits: Array, rows: Array, out: Array) -> None:
    """Write each acting seat's observation, followed by the hidden cards."""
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
    """Write the results of the games that have `ended`. `own` gets the reward of the seat in `seats`."""
    for row in range(len(states)):
        if ended[row]:
            state = states[row]
            forfeited[row] = state.forfeited
            write_results(state, shares[row], rewards[row])
            if 0 <= seats[row] < state.num_players:
                own[row] = rewards[row, seats[row]]


def find_waiting(states: Array, rows: Array, seats: Array, found: Array) -> int:
    """List in `found` the rows whose game asks another seat than `seats[row]`, and return how many they are."""
    count = 0
    for row in rows:
        found[count] = row
        count += states[row].status == Status.ASKING and states[row].player != seats[row]
    return count


def draw_seats(states: Array, rows: Array, seats: Array) -> None:
    for row in rows:
        seats[row] = drawn_seat(states[row])


def resample_all(states: Array, kits: Array, seed: int) -> None:
    """A finished game has nothing left to hide but its seed, from which the next deal follows."""
    for row in range(len(states)):
        if states[row].status == Status.OVER:
            reseed(states[row], seed)
        else:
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
    """Carry out each game's order, and write what its viewer sees. With no `viewers`, that is the acting seat."""
    kit = kits[0]
    for row in range(first, last):
        state = states[row]
        prefetch(states[min(row + ROWS_AHEAD, last - 1)])
        obey(states, kit, blanks, row, orders[row], next_seed(state), None)
        players[row] = viewers[row] if len(viewers) else state.player
        over[row] = state.status == Status.OVER
        look(state, kit, players[row], observations[row], masks[row])


def advance_logged(
    first: int,
    last: int,
    states: Array,
    kits: Array,
    blanks: Array,
    rows: Array,
    orders: Array,
    seeds: Array,
    log: Log,
    paused: Array,
) -> None:
    """Carry out an order in each of these games, and log the events. Deals take their seeds as in `deal_rows`."""
    for index in range(first, last):
        row = rows[index]
        seed = seeds[index] if len(seeds) else next_seed(states[row])
        paused[index] = not obey(states, kits[0], blanks, row, orders[index], seed, log)


def step_one(states: Array, kits: Array, action: int, observation: Array, mask: Array) -> int:
    """Play an action in a single game, and unless `mask` is empty write what the next seat to act sees.

    Returns that seat, or ENDED. For an illegal action it changes nothing and returns REFUSED.
    """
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
    if action == STAY and state.status != Status.PROCEEDING:  # No rule moves, so no fault here is the game's.
        list_legal(state, kits[0])
        return
    if action != STAY:
        answer(state, kits[0], action)
    steps = 0
    while state.status == Status.PROCEEDING and state.event == NO_EVENT:
        steps = count_step(state, steps)
        proceed(state, kits[0])
    end_move(state, kits[0])


def _settle_one(states: Array, kits: Array) -> None:
    settle(states[0], kits[0])


def check_it_settles(setup: Any, states: Array) -> None:
    """Raise `GameError` if a copy of this one game never comes to a decision or an end.

    Code that keeps something of every event calls this, lest such a game fill the memory first.
    """
    setup.kernels.bound(_settle_one)(copy_records(states), setup.kit)


@flattened
def play_out(first: int, last: int, states: Array, kits: Array, seed: int, lengths: Array) -> None:
    """Finish each game with uniformly random legal moves, and count them."""
    for row in range(first, last):
        state = states[row]
        key = derive(seed, row) ^ state.seed
        moves = 0
        while state.status == Status.ASKING:
            step(state, kits[0], nth_legal(state, pick_below(derive(key, moves), count_legal(state))))
            moves = count_step(state, moves)
        lengths[row] = moves


def _lazy(function: Callable[..., Any]) -> Any:
    return cached_property(lambda self: self.compile(function))


class Kernels:
    """The kernels of one game. Each is compiled, or loaded from the cache, when it is first called."""

    state: np.dtype[Any]
    kit: np.dtype[Any]

    def __init__(self, spec: GameSpec, records: str) -> None:
        self._bindings = {**spec.bindings, **fault_bindings(spec.name)}
        self._records = records  # A description of the state's and the kit's layouts.
        self._others: dict[Any, Any] = {}

    def compile(self, function: Function, more_bindings: Any = ()) -> Function:
        """Make a kernel in which the stubs stand for this game's rules, and for those in `more_bindings`."""
        return compile_kernel(function, {**self._bindings, **dict(more_bindings)}, self._records)

    def bound(self, function: Function) -> Function:
        """Like `compile` with no more bindings, and quick enough to call at every step."""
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
    kernels.state = state
    kernels.kit = kit
    return kernels
