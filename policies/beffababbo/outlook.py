"""What search needs to know of BeffaBabbo: where players tend to put their cards, and what a score is worth."""

import math

from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import add, after, is_dummy, take_at_random
from ludogym.envs.beffababbo.rules import gifts_left
from ludogym.envs.beffababbo.state import CIRCLE, DECK, GIFT, ROWS, Kit, State
from ludogym.envs.compiler import rule
from ludogym.envs.table import NO_CARD, roll

SECOND_THOUGHTS = 4


@rule
def appeal(kit: Kit, placer: int, card: int, column: int) -> int:
    """How readily, out of 10, a player puts this card in that column."""
    type = kit.type[card]
    if column == placer:
        return 10 if type == Type.GIFT else 3 if type == Type.COURIER else 1
    if type == Type.THIEF:
        return 3 if kit.owner[card] == placer else 10
    return 10 if type == Type.BOMB else 6


@rule
def suspect(state: State, kit: Kit) -> None:
    """Players do not place at random: trade each unlikely parcel for a likelier card from the deck."""
    for row in range(ROWS):
        placer = after(state.first, row)
        if is_dummy(state, placer) or placer == state.side[state.player]:
            continue
        for column in range(CIRCLE):
            for _ in range(SECOND_THOUGHTS if column == placer else 1):
                card = state.parcel[column, row] + 0
                if card == NO_CARD or state.num_cards[DECK] == 0:
                    break
                other = take_at_random(state, kit, DECK)
                if roll(state, appeal(kit, placer, card, column)) < appeal(kit, placer, other, column):
                    state.parcel[column, row], other = other, card
                add(state, DECK, other, 1)


@rule
def stage(state: State) -> int:
    return state.round_number + 0


@rule
def estimate(state: State, kit: Kit, seat: int) -> float:
    """At the start of a round: a softmax of the gifts won, flatter the more are left."""
    spread, total, mine = 0.9 + 0.35 * math.sqrt(gifts_left(state)), 0.0, 0.0
    for character in range(CIRCLE):
        gifts = state.won[character] + (-0.15 * gifts_left(state) if is_dummy(state, character) else 0.0)
        gifts += 0.3 * min(state.cards[character, GIFT], 2)
        for kind in range(kit.first_thief, kit.num_kinds):
            gifts += 0.5 * state.cards[character, kind] * (kit.owner[kind] == character)
        odds = math.exp(gifts / spread)
        total += odds
        mine = odds if character == state.side[seat] else mine
    return mine / total
