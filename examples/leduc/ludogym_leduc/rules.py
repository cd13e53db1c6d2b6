"""Leduc poker's state, and its rules, which numba compiles.

Two players each put in one chip and get one private card. They bet, one public card is turned, and they bet again. A
raise is two chips in the first round and four in the second. A pair with the public card wins; else the higher card.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from ludogym.envs import authoring
from ludogym.envs.authoring import NO_CARD, NOBODY, UNKNOWN, Array, allow, ask, field, finish, roll, rule, section, tell

CARDS = ("jack", "queen", "king")
RANKS = len(CARDS)
SEATS = 2
ROUNDS = 2
BOARD = SEATS  # A card lies before a seat, or on the board.
ANTE = 1
RAISES = (2, 4)  # The chips that a raise adds, in each round.
MOST_RAISES = 4
MOST_COPIES = 20
MOST_CHIPS = ANTE + MOST_RAISES * sum(RAISES)


class Action(IntEnum):
    FOLD = 0
    CALL = 1
    RAISE = 2


class Event(IntEnum):
    DEALT = 1  # who, card
    BET = 2  # who, and the action as detail
    TURNED = 3  # card
    SHOWDOWN = 4


class Sections(authoring.Record):
    """An observation. It holds the whole betting, so a policy that reads it has perfect recall."""

    hand = section("The private card.", RANKS)
    board = section("The public card, once it is turned.", RANKS)
    seat = section("Whether this seat bets first or second.", SEATS)
    raises = section("Each round's raises in order: made by this seat, or by the other.", ROUNDS, "raises", SEATS)
    chips = section("What this seat and the other have put in, in tens.", SEATS, high=MOST_CHIPS / 10)
    other_hand = section("The other private card.", RANKS, secret=True)


class Kit(authoring.Kit):
    layout: Any = field(Sections.dtype())
    max_raises: int = field(np.int8)


class State(authoring.Table):
    pile: Array = field(np.int8, RANKS, high=MOST_COPIES)
    cards: Array = field(np.int8, BOARD + 1, low=NO_CARD, high=RANKS - 1)
    chips: Array = field(np.int8, SEATS, low=ANTE, high=MOST_CHIPS)
    raisers: Array = field(np.int8, ROUNDS, MOST_RAISES, low=NOBODY, high=SEATS - 1)
    raises: int = field(np.int8, high=MOST_RAISES)  # The raises made in this round.
    moves: int = field(np.int8, high=MOST_RAISES + SEATS)  # The moves made in this round.


@rule
def draw(state: State, place: int) -> None:
    """Move a random card from the pile, which is only a count of each rank, to a seat or to the board."""
    number = roll(state, state.pile[0] + state.pile[1] + state.pile[2])
    rank = 0
    while number >= state.pile[rank]:
        number -= state.pile[rank]
        rank += 1
    state.pile[rank] -= 1
    state.cards[place] = rank


@rule
def strength(state: State, seat: int) -> int:
    return state.cards[seat] + RANKS * (state.cards[seat] == state.cards[BOARD])


@rule
def proceed(state: State, kit: Kit) -> None:
    if state.cards[1] == NO_CARD:
        seat = 0 if state.cards[0] == NO_CARD else 1
        draw(state, seat)
        tell(state, Event.DEALT, seat, state.cards[seat], NOBODY, 0)
    elif state.moves < SEATS or state.chips[0] != state.chips[1]:
        ask(state, state.moves % SEATS)
    elif state.cards[BOARD] == NO_CARD:
        draw(state, BOARD)
        state.moves = state.raises = 0
        tell(state, Event.TURNED, NOBODY, state.cards[BOARD], NOBODY, 0)
    else:
        lead = strength(state, 0) - strength(state, 1)
        tell(state, Event.SHOWDOWN, NOBODY, NO_CARD, NOBODY, 0)
        finish(state, (lead >= 0) | (lead <= 0) << 1)  # One bit for each winner.


@rule
def legal(state: State, kit: Kit) -> None:
    allow(state, Action.FOLD.value, state.chips[0] != state.chips[1])
    allow(state, Action.CALL.value, True)
    allow(state, Action.RAISE.value, state.raises < kit.max_raises)


@rule
def act(state: State, kit: Kit, action: int) -> None:
    seat = state.player
    other = 1 - state.player
    round = 0 if state.cards[BOARD] == NO_CARD else 1
    tell(state, Event.BET, seat, NO_CARD, NOBODY, action)
    state.moves += 1
    if action == Action.FOLD:
        finish(state, 1 << other)
        return
    state.chips[seat] = state.chips[other]
    if action == Action.RAISE:
        state.chips[seat] += RAISES[round]
        state.raisers[round, state.raises] = seat
        state.raises += 1


@rule
def observe(state: State, kit: Kit, seat: int, out: Array) -> None:
    layout = kit.layout
    for rank in range(RANKS):
        out[layout.hand + rank] = state.cards[seat] == rank
        out[layout.board + rank] = state.cards[BOARD] == rank
    out[layout.seat + seat] = 1
    for round in range(ROUNDS):
        for number in range(kit.max_raises):
            raiser = state.raisers[round, number]
            if raiser != NOBODY:
                out[layout.raises + (round * kit.max_raises + number) * SEATS + (raiser != seat)] = 1
    out[layout.chips] = state.chips[seat] / 10
    out[layout.chips + 1] = state.chips[1 - seat] / 10


@rule
def reveal(state: State, kit: Kit, seat: int, out: Array) -> None:
    out[kit.layout.other_hand + state.cards[1 - seat]] = 1


@rule
def redeal(state: State, kit: Kit) -> None:
    state.pile[state.cards[1 - state.player]] += 1
    draw(state, 1 - state.player)


@rule
def payoff(state: State, seat: int) -> float:
    return authoring.share(state, seat) * (state.chips[0] + state.chips[1]) - state.chips[seat]


@rule
def witness(state: State, kit: Kit, seat: int) -> tuple[int, int, int, int, int]:
    """The last event as this seat sees it. `who` is 0 for the seat itself and 1 for the other."""
    who = NOBODY if state.event_who == NOBODY else int(state.event_who != seat)
    card = state.event_card
    if state.event == Event.DEALT and who:
        card = UNKNOWN
    elif state.event == Event.SHOWDOWN:
        who = 1
        card = state.cards[1 - seat]
    return state.event, who, card, NOBODY, state.event_detail
