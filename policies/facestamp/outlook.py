"""What search needs to know of FaceStamp: how to deal the hidden cards as sensible players would hold them."""

from ludogym.envs.compiler import rule
from ludogym.envs.facestamp.rules import IN_EVERY_COLOUR, seat_after
from ludogym.envs.facestamp.state import FULL_FACE, HAND, NUM_FEATURES, STAMPS_TO_WIN, Kit, State
from ludogym.envs.table import roll
from ludogym.policies.facestamp.habits import NUM_HABITS, find_habits, odds_of_holding
from ludogym.policies.stack import stack_floats

SECOND_THOUGHTS = 3
GRAIN = 1 << 12  # Of the draw that accepts a trade.


@rule
def marks_missed(state: State, seat: int, times: int) -> int:
    """The marks of the features that the seat must still stamp at least so many times."""
    marks = 0
    for feature in range(NUM_FEATURES):
        marks |= (IN_EVERY_COLOUR << feature) * (FULL_FACE[feature] - state.face[seat, feature] >= times)
    return marks


@rule
def reconsider(state: State, kit: Kit, seat: int) -> None:
    """Metropolis steps: trade each card of the hand with the pile, the more readily for a likelier one."""
    follower, habits, missed = seat_after(state, seat, 1), stack_floats(NUM_HABITS), state.unmatched[seat]
    needed, follower_needs = STAMPS_TO_WIN - state.stamps[seat], STAMPS_TO_WIN - state.stamps[follower]
    find_habits(state.num_players + 0, state.turns + 0.0, needed, follower_needs, habits)
    wanted, twice, feeds = marks_missed(state, seat, 1), marks_missed(state, seat, 2), marks_missed(state, follower, 1)
    for place in range(HAND):
        odds = odds_of_holding(kit, state.hand[seat, place], wanted, twice, feeds, missed, habits)
        for _ in range(SECOND_THOUGHTS):
            other = roll(state, state.pile_size)
            held, offered = state.hand[seat, place], state.pile[other]
            its_odds = odds_of_holding(kit, offered, wanted, twice, feeds, missed, habits)
            if roll(state, GRAIN) * odds < GRAIN * its_odds and not state.held[state.player, held]:
                state.hand[seat, place], state.pile[other], odds = offered, held, its_odds


@rule
def suspect(state: State, kit: Kit) -> None:
    for seat in range(state.num_players if state.pile_size else 0):
        if seat != state.player:
            reconsider(state, kit, seat)
