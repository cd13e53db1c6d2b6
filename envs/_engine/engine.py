"""One game's life, in terms of the rules that it supplies: deal, step, resample, score."""

from enum import IntEnum

import numpy as np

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


class Purpose(IntEnum):
    """The separate streams that come from one game's seed."""

    CARDS = 0
    NEXT_GAME = 1
    LEARNER_SEAT = 2
    BOTS = 3


@rule
def reseed(state: Table, seed: int) -> None:
    state.seed = seed
    state.rng = derive(seed, Purpose.CARDS.value)


@rule
def list_legal(state: Table, kit: Kit) -> None:
    fill(state.legal, 0)
    if state.status == Status.ASKING:
        legal(state, kit)


@rule
def settle(state: Table, kit: Kit) -> None:
    """Let the game move by itself until somebody must decide."""
    _move(state, kit, -1)


@shared_rule
@flattened
def _move(state: Table, kit: Kit, action: int) -> None:
    if action >= 0:
        answer(state, kit, action)
    while state.status == Status.PROCEEDING:
        proceed(state, kit)
    list_legal(state, kit)


@rule
def answer(state: Table, kit: Kit, action: int) -> None:
    state.decisions[state.player] += 1
    state.status = Status.PROCEEDING
    act(state, kit, action)


@rule
def step(state: Table, kit: Kit, action: int) -> None:
    _move(state, kit, np.int64(action))


@rule
def clear_table(states: Array, blanks: Array, row: int, seed: int) -> None:
    states[row] = blanks[row % len(blanks)]
    reseed(states[row], seed)


@rule
def deal(states: Array, kit: Kit, blanks: Array, row: int, seed: int) -> None:
    clear_table(states, blanks, row, seed)
    settle(states[row], kit)


@rule
def next_seed(state: Table) -> int:
    """The seed of the game after this one. How this one was played does not change it."""
    return derive(state.seed, Purpose.NEXT_GAME.value)


@rule
def forfeit(state: Table) -> None:
    everyone = (1 << state.num_sides) - 1
    finish(state, everyone & ~(1 << state.side[state.player]))
    state.forfeited = 1
    fill(state.legal, 0)


@shared_rule
def resample(state: Table, kit: Kit, seed: int) -> None:
    """Forget all that the acting seat cannot know: the cards, the seed, and how often the others were asked."""
    reseed(state, seed)
    fill(state.decisions, 0)
    tell(state, NO_EVENT, 0, 0, 0, 0)
    redeal(state, kit)


@rule
def bot_seed(state: Table) -> int:
    """32 bits for the acting seat's bot. Folding the game's seed onto itself leaves no way to compute it back."""
    key = derive(state.seed, Purpose.BOTS.value) ^ state.seed
    return np.int64(derive(key, np.int64(state.decisions[state.player]) * MAX_SEATS + state.player)) & 0xFFFFFFFF  # type: ignore[arg-type,return-value]


@rule
def drawn_seat(state: Table) -> int:
    return pick_below(derive(state.seed, Purpose.LEARNER_SEAT.value), state.num_players)


@rule
def reward(state: Table, seat: int) -> float:
    if state.status != Status.OVER:
        return 0.0
    return float(payoff(state, seat))


@rule
def write_results(state: Table, shares: Array, rewards: Array) -> None:
    for side in range(state.num_sides):
        shares[side] = share(state, side)
    for seat in range(state.num_players):
        rewards[seat] = reward(state, seat)


@shared_rule
@flattened
def look(state: Table, kit: Kit, seat: int, observation: Array, mask: Array) -> None:
    """Write the seat's observation and mask. A seat that is not asked has the last action alone, as a placeholder."""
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
    in_first_word = count_bits(state.legal[0])
    word = 0 if index < in_first_word else 1
    bits = state.legal[word]
    for _ in range(index - word * in_first_word):
        bits &= bits - 1
    return word * WORD + lowest_bit(bits)
