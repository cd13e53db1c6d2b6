"""What search needs to know of FaceStamp: how to deal the hidden cards as sensible players would hold them.

Metropolis steps trade cards with the pile and between hands, the more readily where that makes the deal likelier.
"""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS, roll
from ludogym.envs.facestamp.rules import seat_after
from ludogym.envs.facestamp.state import HAND, MAX_KINDS, Kit, State
from ludogym.policies._inference.stack import stack_floats
from ludogym.policies.facestamp.tells import read_tells

SECOND_THOUGHTS = 8
GRAIN = 1 << 12  # Of the draw that accepts a trade.
ALL_ODDS = MAX_SEATS * MAX_KINDS


@rule
def accepts(state: State, odds_before: float, odds_after: float) -> bool:
    return roll(state, GRAIN) * odds_before < GRAIN * odds_after


@rule
def trade_with_pile(state: State, seat: int, place: int, odds: Array) -> None:
    """A card that is known to be in some hand stays out of the pile."""
    other, mine = roll(state, state.pile_size), odds[seat * MAX_KINDS :]
    held, offered = state.hand[seat, place], state.pile[other]
    if accepts(state, mine[held], mine[offered]) and not state.held[state.player, held]:
        state.hand[seat, place], state.pile[other] = offered, held


@rule
def trade_with_seat(state: State, seat: int, place: int, odds: Array) -> None:
    """Late in a game of four, most of the hidden cards are in hands."""
    partner, other = seat_after(state, state.player, 1 + roll(state, state.num_players - 1)), roll(state, HAND)
    mine, theirs = odds[seat * MAX_KINDS :], odds[partner * MAX_KINDS :]
    held, offered = state.hand[seat, place], state.hand[partner, other]
    if accepts(state, mine[held] * theirs[offered], mine[offered] * theirs[held]):
        state.hand[seat, place], state.hand[partner, other] = offered, held


@rule
def suspect(state: State, kit: Kit) -> None:
    odds, others = stack_floats(ALL_ODDS), state.num_players - 1
    for places in range(others):
        seat = seat_after(state, state.player, 1 + places)
        read_tells(state, kit, seat, odds[seat * MAX_KINDS :])
    for _ in range(SECOND_THOUGHTS):
        for card in range(others * HAND):
            seat = seat_after(state, state.player, 1 + card // HAND)
            if state.pile_size:
                trade_with_pile(state, seat, card % HAND, odds)
            if others > 1:
                trade_with_seat(state, seat, card % HAND, odds)
