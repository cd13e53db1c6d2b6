"""What holds in every FaceStamp position. Compiled code relies on it, so a saved game is checked against it."""

import numpy as np

from ludogym.envs.authoring.contract import require
from ludogym.envs.authoring.record import Array, named
from ludogym.envs.authoring.table import NO_CARD, Status, leaders
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.state import FULL_FACE, HAND, MAX_KINDS, STAMPS_TO_WIN, Kit, Phase, State
from ludogym.envs.setup import Setup


def _by_kind(cards: Array) -> Array:
    return np.bincount(cards[cards != NO_CARD], minlength=MAX_KINDS)


def check(setup: Setup, state: State) -> None:
    kit: Kit = named(setup.kit)
    seats = setup.num_players
    live = state.status == Status.ASKING
    cards = _by_kind(state.hand) + _by_kind(state.pile[: state.pile_size]) + state.centre
    require(np.array_equal(cards, kit.copies), "the cards are not those of the deck")
    require(state.centre[state.top] > 0, "the top card is not in the centre pile")
    require((state.hand[seats:] == NO_CARD).all() and not state.face[seats:].any(), "an empty seat is in use")
    require((state.face <= FULL_FACE).all(), "a face has too many stamps")
    require(np.array_equal(state.face.sum(axis=1), state.stamps), "the stamps do not add up")
    require(state.phase <= Phase.PUSTULE and state.dealt == HAND * seats, "nobody is asked anything")
    require(state.passes < seats and state.turns <= state.max_turns, "too many turns or passes")
    require(state.spots.sum() <= state.turns, "there are more spots than turns")
    require(not state.held[seats:].any(), "an empty seat remembers cards")
    for seat in range(seats):
        others = np.delete(state.hand, seat, axis=0)
        require((state.held[seat] <= _by_kind(others)).all(), "a seat remembers cards that nobody holds")
        gaps = np.flatnonzero(state.hand[seat] == NO_CARD).tolist()
        if seat != state.player or (live and state.phase == Phase.PLAY):
            require(not gaps, "a hand is short")
        else:
            require(gaps == [state.gap] or (not live and not gaps), "the player's hand has the wrong size")
    if live:
        require(state.turns < state.max_turns and state.stamps.max() < STAMPS_TO_WIN, "the game should be over")
        needed = {Phase.WINK: Type.WINK, Phase.PUSTULE: Type.PUSTULE}.get(Phase(state.phase))
        require(needed is None or kit.type[state.top] == needed, "the top card does not match the phase")
    elif not state.forfeited:
        require(state.turns == state.max_turns or state.stamps.max() == STAMPS_TO_WIN, "the game should go on")
        alone = state.stamps[state.player] == STAMPS_TO_WIN
        require(
            state.winners == (1 << state.player if alone else leaders(state.stamps, seats)), "the winners are wrong"
        )
