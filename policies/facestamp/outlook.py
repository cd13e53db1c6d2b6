"""What search needs to know of FaceStamp: which cards sensible players tend to hold."""

from ludogym.envs.compiler import rule
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.rules import misses
from ludogym.envs.facestamp.state import HAND, NUM_FEATURES, Kit, State
from ludogym.envs.table import lowest_bit, roll

SECOND_THOUGHTS = 2
# How often strong players hold a card, where 100 is chance: counted in the network's self-play.
USELESS, WINK, USEFUL = 77, 132, 125
FOR_EACH_RECENT_TURN = 11  # They would have played it, had they held it when its mark was on top.


@rule
def habit(state: State, kit: Kit, seat: int, card: int) -> int:
    if kit.type[card] == Type.WINK:
        return WINK
    marks, missed = kit.marks[card], -1
    while marks:
        mark = lowest_bit(marks)
        if misses(state, seat, mark % NUM_FEATURES):
            missed = max(missed, state.unmatched[seat, mark])
        marks &= marks - 1
    return USELESS if missed < 0 else USEFUL - FOR_EACH_RECENT_TURN * missed


@rule
def suspect(state: State, kit: Kit) -> None:
    """Metropolis steps: trade each card of the other hands with the pile, the more readily for a likelier one."""
    for seat in range(state.num_players if state.pile_size else 0):
        for attempt in range(0 if seat == state.player else SECOND_THOUGHTS * HAND):
            place, other = attempt % HAND, roll(state, state.pile_size)
            held, offered = state.hand[seat, place], state.pile[other]
            likelier = roll(state, habit(state, kit, seat, held)) < habit(state, kit, seat, offered)
            if likelier and not state.held[state.player, held]:
                state.hand[seat, place], state.pile[other] = offered, held
