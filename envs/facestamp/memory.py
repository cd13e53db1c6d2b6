"""What an attentive FaceStamp player remembers of the other hands. It is observed, and never affects the rules."""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import MAX_SEATS, NO_CARD
from ludogym.envs.facestamp.state import HAND, MAX_MARKS, MEMORY, Kit, State


@rule
def remember_unmatched(state: State, marks: int) -> None:
    """The player faced these marks and matched none of them, which hints that its hand lacks them."""
    recalled = state.unmatched[state.player]
    for mark in range(MAX_MARKS):
        recalled[mark] = MEMORY if (marks >> mark) & 1 else max(recalled[mark] - 1, 0)


@rule
def remember_reshuffle(state: State, kit: Kit) -> None:
    """With the draw pile empty, whatever a seat does not see must be in the other hands."""
    for seat in range(state.num_players):
        for kind in range(kit.num_kinds):
            state.held[seat, kind] = kit.copies[kind] - state.centre[kind]
        for place in range(HAND):
            if state.hand[seat, place] != NO_CARD:
                state.held[seat, state.hand[seat, place]] -= 1


@rule
def remember_play(state: State, card: int) -> None:
    """Forget one known copy of this card in the other hands, since it may be the one that was just played."""
    for seat in range(MAX_SEATS):
        if state.held[seat, card] and seat != state.player:
            state.held[seat, card] -= 1
