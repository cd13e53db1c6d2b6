"""What search needs to know of BeffaBabbo: where players tend to put their cards, and what a score is worth."""

import math

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import NO_CARD, roll
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import add, after, is_dummy, take_at_random
from ludogym.envs.beffababbo.rules import gifts_left
from ludogym.envs.beffababbo.state import CIRCLE, DECK, GIFT, ROWS, Kit, State

SECOND_THOUGHTS = 3
OWN_COLUMN, OTHER_COLUMN, KEPT = 0, 1, 2
OWN_THIEF = len(Type)

# How often strong players put a card there, where 10 is chance: counted in the network's self-play.
HABITS = np.array(
    [  # gift, expert, police, bomb, courier, another's thief, their own thief
        [22, 9, 2, 7, 2, 8, 1],
        [4, 12, 14, 12, 14, 15, 2],
        [5, 10, 11, 14, 11, 7, 37],
    ]
)


@rule
def habit(kit: Kit, character: int, card: int, where: int) -> int:
    own_thief = kit.type[card] == Type.THIEF and kit.owner[card] == character
    return HABITS[where, OWN_THIEF if own_thief else kit.type[card]]


@rule
def reconsider(state: State, kit: Kit, character: int, card: int, where: int) -> int:
    """Metropolis steps: trade the card with one from the deck, the more readily the likelier that one is there."""
    for _ in range(SECOND_THOUGHTS if state.num_cards[DECK] else 0):
        other = take_at_random(state, kit, DECK)
        if roll(state, habit(kit, character, card, where)) < habit(kit, character, other, where):
            card, other = other, card
        add(state, DECK, other, 1)
    return card


@rule
def suspect(state: State, kit: Kit) -> None:
    """Players do not place at random: they give themselves gifts, and keep their own thieves for attacks."""
    for row in range(ROWS if state.opening else state.row):
        placer = after(state.first, row)
        if is_dummy(state, placer) or placer == state.side[state.player]:
            continue
        for column in range(CIRCLE):
            if state.parcel[column, row] != NO_CARD:
                where = OWN_COLUMN if column == placer else OTHER_COLUMN
                state.parcel[column, row] = reconsider(state, kit, placer, state.parcel[column, row] + 0, where + 0)
        if state.num_cards[placer]:
            add(state, placer, reconsider(state, kit, placer, take_at_random(state, kit, placer), KEPT + 0), 1)


@rule
def stage(state: State) -> int:
    return state.round_number + 0


@rule
def progress(state: State) -> float:
    """Only with dummies: a full table does not stall."""
    return 1 - gifts_left(state) / state.gifts if state.num_players < CIRCLE else -1.0


@rule
def estimate(state: State, kit: Kit, seat: int) -> float:
    """At the start of a round: a softmax of the gifts won, flatter the more are left. Fitted to self-play."""
    spread, total, mine = 0.92 + 1.38 * math.sqrt(gifts_left(state)), 0.0, 0.0
    for character in range(CIRCLE):
        gifts = state.won[character] + (-0.15 * gifts_left(state) if is_dummy(state, character) else 0.0)
        gifts += 0.25 * min(state.cards[character, GIFT], 2) + 0.07 * state.num_cards[character]
        for kind in range(kit.first_thief, kit.num_kinds):
            gifts += 0.43 * kit.value[kind] * state.cards[character, kind] * (kit.owner[kind] == character)
        odds = math.exp(gifts / spread)
        total += odds
        mine = odds if character == state.side[seat] else mine
    return mine / total
