"""Sampling FaceStamp's hidden hands from a belief, for search.

The engine's `resample` deals the hidden cards uniformly. `suspect` then runs the Metropolis algorithm from that deal:
it proposes to swap a card with one in the pile or in another hand, and accepts by the odds from `tells.py`. The result
is a deal in which the opponents hold what sensible players would.
"""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS, roll
from ludogym.envs.facestamp.rules import seat_after
from ludogym.envs.facestamp.state import HAND, MAX_KINDS, Kit, State
from ludogym.policies._inference.stack import stack_floats
from ludogym.policies.facestamp.tells import read_tells

SWEEPS = 8  # How many times swaps are proposed for each hidden card in a hand.
RESOLUTION = 1 << 12  # The number of outcomes of the random draw that accepts or rejects a swap.
ALL_ODDS = MAX_SEATS * MAX_KINDS


@rule
def accepts(state: State, odds_before: float, odds_after: float) -> bool:
    """The Metropolis test: accept a swap with probability `odds_after / odds_before`, or always if that exceeds 1."""
    return roll(state, RESOLUTION) * odds_before < RESOLUTION * odds_after


@rule
def trade_with_pile(state: State, seat: int, place: int, odds: Array) -> None:
    """Propose to swap one of the seat's cards with a random card of the pile. One known to be in a hand stays."""
    other = roll(state, state.pile_size)
    mine = odds[seat * MAX_KINDS :]
    held = state.hand[seat, place]
    offered = state.pile[other]
    if accepts(state, mine[held], mine[offered]) and not state.held[state.player, held]:
        state.hand[seat, place] = offered
        state.pile[other] = held


@rule
def trade_with_seat(state: State, seat: int, place: int, odds: Array) -> None:
    """Propose to swap one of the seat's cards with a random card of a hidden hand.

    Swaps with the pile are not enough: late in a game of four, most of the hidden cards are in hands.
    """
    partner = seat_after(state, state.player, 1 + roll(state, state.num_players - 1))
    other = roll(state, HAND)
    mine = odds[seat * MAX_KINDS :]
    theirs = odds[partner * MAX_KINDS :]
    held = state.hand[seat, place]
    offered = state.hand[partner, other]
    if accepts(state, mine[held] * theirs[offered], mine[offered] * theirs[held]):
        state.hand[seat, place] = offered
        state.hand[partner, other] = held


@rule
def suspect(state: State, kit: Kit) -> None:
    """Rearrange the hidden cards of a uniformly resampled game into a sample from the belief."""
    odds = stack_floats(ALL_ODDS)
    others = state.num_players - 1
    for places in range(others):
        seat = seat_after(state, state.player, 1 + places)
        read_tells(state, kit, seat, odds[seat * MAX_KINDS :])
    for _ in range(SWEEPS):
        for card in range(others * HAND):
            seat = seat_after(state, state.player, 1 + card // HAND)
            if state.pile_size:
                trade_with_pile(state, seat, card % HAND, odds)
            if others > 1:
                trade_with_seat(state, seat, card % HAND, odds)
