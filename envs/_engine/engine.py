"""The life of one game, written once for all games: deal, step, observe, resample and score.

These are compiled rules. They reach a game's own rules through the stubs of `authoring.contract`.
"""

from enum import IntEnum

import numpy as np

from ludogym.envs._engine.faults import all_sides, check_outcome, check_seat, count_step
from ludogym.envs._engine.native import clear
from ludogym.envs.authoring.compiler import flattened, rule, shared_rule
from ludogym.envs.authoring.contract import act, legal, observe, payoff, proceed, redeal
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import (
    MAX_SEATS,
    NO_EVENT,
    WORD,
    Kit,
    Status,
    Table,
    count_bits,
    derive,
    fill,
    finish,
    is_asked,
    lowest_bit,
    pick_below,
    share as share,
    tell,
)

NO_ACTION = -1


class Purpose(IntEnum):
    """The independent random streams that are derived from one game's seed."""

    CARDS = 0
    NEXT_GAME = 1
    LEARNER_SEAT = 2
    BOTS = 3


@rule
def reseed(state: Table, seed: int) -> None:
    """Make all the game's later draws follow from this seed."""
    state.seed = seed
    state.rng = derive(seed, Purpose.CARDS.value)


@rule
def list_legal(state: Table, kit: Kit) -> None:
    """Write the legal actions into `state.legal`. There are none unless a seat is asked."""
    fill(state.legal, 0)
    if state.status == Status.ASKING:
        legal(state, kit)


@rule
def end_move(state: Table, kit: Kit) -> None:
    """List the legal actions once the game's rules have moved, and check what those rules have left."""
    check_seat(state)
    list_legal(state, kit)
    check_outcome(state, kit)


@rule
def answer(state: Table, kit: Kit, action: int) -> None:
    """Carry out a legal action of the seat that is asked, and nothing that follows from it."""
    state.decisions[state.player] += 1
    state.status = Status.PROCEEDING
    act(state, kit, action)


@shared_rule
@flattened
def _move(state: Table, kit: Kit, action: int) -> None:
    if action != NO_ACTION:
        answer(state, kit, action)
    steps = 0
    while state.status == Status.PROCEEDING:
        steps = count_step(state, steps)
        proceed(state, kit)
    end_move(state, kit)


@rule
def settle(state: Table, kit: Kit) -> None:
    """Let the game move by itself until a seat must decide or the game is over."""
    _move(state, kit, NO_ACTION)


@rule
def step(state: Table, kit: Kit, action: int) -> None:
    """Play a legal action, then `settle`."""
    _move(state, kit, np.int64(action))  # type: ignore[arg-type]


@rule
def clear_table(states: Array, blanks: Array, row: int, seed: int) -> None:
    """Put a game that is not yet dealt into a row. `blanks` holds one such state for each setup of the batch."""
    states[row] = blanks[row % len(blanks)]
    reseed(states[row], seed)


@rule
def deal(states: Array, kit: Kit, blanks: Array, row: int, seed: int) -> None:
    """Start a new game in a row, and play it up to its first decision."""
    clear_table(states, blanks, row, seed)
    settle(states[row], kit)


@rule
def next_seed(state: Table) -> int:
    """The seed of the game after this one. It does not depend on how this one was played."""
    return derive(state.seed, Purpose.NEXT_GAME.value)


@rule
def forfeit(state: Table) -> None:
    """End the game for an illegal action: all the other sides share the win."""
    finish(state, all_sides(state) & ~(1 << state.side[state.player]))
    state.forfeited = 1
    fill(state.legal, 0)


@shared_rule
def resample(state: Table, kit: Kit, seed: int) -> None:
    """Turn the state into a determinization: one of the states that the acting seat cannot tell apart.

    It replaces all that the seat cannot know: the hidden cards, the seed, and how often the others were asked.
    """
    reseed(state, seed)
    fill(state.decisions, 0)
    tell(state, NO_EVENT, 0, 0, 0, 0)
    redeal(state, kit)


@rule
def bot_seed(state: Table) -> int:
    """A 32-bit seed for the acting seat's bot, different at each decision.

    The hash of the game's seed is XORed with that seed, so that a bot cannot invert it and foresee the cards.
    """
    key = derive(state.seed, Purpose.BOTS.value) ^ state.seed
    return np.int64(derive(key, np.int64(state.decisions[state.player]) * MAX_SEATS + state.player)) & 0xFFFFFFFF  # type: ignore[arg-type,return-value]


@rule
def drawn_seat(state: Table) -> int:
    """The learner's seat in this game, where the user has not fixed one."""
    return pick_below(derive(state.seed, Purpose.LEARNER_SEAT.value), state.num_players)


@rule
def reward(state: Table, seat: int) -> float:
    """The seat's payoff once the game is over, and 0 before."""
    if state.status != Status.OVER:
        return 0.0
    return float(payoff(state, seat))


@rule
def write_results(state: Table, shares: Array, rewards: Array) -> None:
    """Write each side's share of the win and each seat's reward."""
    for side in range(state.num_sides):
        shares[side] = share(state, side)
    for seat in range(state.num_players):
        rewards[seat] = reward(state, seat)


@shared_rule
@flattened
def look(state: Table, kit: Kit, seat: int, observation: Array, mask: Array) -> None:
    """Write a seat's observation and action mask.

    A mask is never empty: for a seat that is not asked it allows only the last action, as a placeholder.
    """
    clear(observation)
    observe(state, kit, seat, observation)
    clear(mask)
    if not is_asked(state, seat):
        mask[kit.pass_action] = 1
        return
    for word in range(len(state.legal)):
        bits = state.legal[word]
        while bits:
            mask[word * WORD + lowest_bit(bits)] = 1
            bits &= bits - 1


@rule
def count_legal(state: Table) -> int:
    return count_bits(state.legal[0]) + count_bits(state.legal[1])


@rule
def nth_legal(state: Table, index: int) -> int:
    """The legal action at this place in rising order, counted from 0."""
    in_first_word = count_bits(state.legal[0])
    word = 0 if index < in_first_word else 1
    bits = state.legal[word]
    for _ in range(index - word * in_first_word):
        bits &= bits - 1
    return word * WORD + lowest_bit(bits)
