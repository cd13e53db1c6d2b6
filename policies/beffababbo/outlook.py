"""What search needs from BeffaBabbo: sampling the hidden cards from a belief, and a value for an unfinished game.

The engine's `resample` deals the hidden cards uniformly. `suspect` then runs the Metropolis algorithm from that deal,
with the odds in PLACEMENT_ODDS. A rollout ends with the round (`stage`), and `estimate` gives its value.
"""

import math

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import NO_CARD, roll
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import add, after, is_dummy, take_at_random
from ludogym.envs.beffababbo.rules import gifts_left
from ludogym.envs.beffababbo.state import CIRCLE, DECK, GIFT, ROWS, Kit, State

METROPOLIS_STEPS = 3
OWN_COLUMN, OTHER_COLUMN, KEPT = 0, 1, 2
OWN_THIEF = len(Type)

# How often a strong player puts each type of card in its own column, in another's, or keeps it, where 10 is chance.
# The figures were counted in a trained network's self-play.
PLACEMENT_ODDS = np.array(
    [  # gift, expert, police, bomb, courier, another's thief, their own thief
        [22, 9, 2, 7, 2, 8, 1],
        [4, 12, 14, 12, 14, 15, 2],
        [5, 10, 11, 14, 11, 7, 37],
    ]
)


@rule
def habit(kit: Kit, character: int, card: int, where: int) -> int:
    """The odds that a character puts this card in its own column, in another's, or keeps it. 10 is chance."""
    own_thief = kit.type[card] == Type.THIEF and kit.owner[card] == character
    return PLACEMENT_ODDS[where, OWN_THIEF if own_thief else kit.type[card]]


@rule
def reconsider(state: State, kit: Kit, character: int, card: int, where: int) -> int:
    """Run Metropolis steps that propose to swap the card with one from the deck. Returns the card that remains."""
    for _ in range(METROPOLIS_STEPS if state.num_cards[DECK] else 0):
        other = take_at_random(state, kit, DECK)
        if roll(state, habit(kit, character, card, where)) < habit(kit, character, other, where):
            card, other = other, card
        add(state, DECK, other, 1)
    return card


@rule
def suspect(state: State, kit: Kit) -> None:
    """Rearrange the hidden cards of a uniformly resampled game into a sample from the belief.

    Players do not place at random: they give themselves gifts, and keep their own thieves for attacks.
    """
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
    """The number of the round. A rollout stops when it changes."""
    return state.round_number + 0


@rule
def progress(state: State) -> float:
    """The share of the gifts that have been won, so that search prefers to end a game that it is sure to win.

    Only a table with dummies can stall. For a full table this returns -1, which turns that preference off.
    """
    return 1 - gifts_left(state) / state.gifts if state.num_players < CIRCLE else -1.0


@rule
def estimate(state: State, kit: Kit, seat: int) -> float:
    """The seat's probability of winning, at the start of a round. The constants were fitted to self-play.

    It is a softmax over the characters' gifts, with small bonuses for the cards in hand. Its temperature rises with the
    number of gifts that are left.
    """
    spread = 0.92 + 1.38 * math.sqrt(gifts_left(state))
    total = 0.0
    mine = 0.0
    for character in range(CIRCLE):
        gifts = state.won[character] + (-0.15 * gifts_left(state) if is_dummy(state, character) else 0.0)
        gifts += 0.25 * min(state.cards[character, GIFT], 2) + 0.07 * state.num_cards[character]
        for kind in range(kit.first_thief, kit.num_kinds):
            gifts += 0.43 * kit.value[kind] * state.cards[character, kind] * (kit.owner[kind] == character)
        odds = math.exp(gifts / spread)
        total += odds
        mine = odds if character == state.side[seat] else mine
    return mine / total
