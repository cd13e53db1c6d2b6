"""A small belief model for FaceStamp's first lens: which cards a strong player tends to hold.

Players keep the cards that they can use, and those that they dare not offer to their *follower*, the player after them.
They are unlikely to hold a card that would have earned a stamp on an earlier turn, since they would have played it.
Each such trait of a card multiplies the odds that the player holds it, and the table of those factors is called
`habits`.

The figures are log-odds, fitted to the hands in a trained network's self-play: one for a table of two, and one for a
table of four. Released networks were trained on features that depend on them, so they must not change.
"""

import math

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import lowest_bit
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.state import MEMORY, Kit

# Indices into `habits`. A card is USEFUL if the player wants one of its marks, FEEDS if its follower does, and may be
# BOTH. CROWD is no factor: that entry holds the size of the table, from 0 for two players to 1 for four.
USEFUL, FEEDS, BOTH, TWO_MARKS, NEEDED_TWICE, WINK, PUSTULE, JOKER, USEFUL_JOKER, CROWD, NUM_HABITS = range(11)
SETTLED = 6  # Once each player has played this many cards, the hands reflect choices more than the deal.
# The factor for a card with a wanted mark, by how recently the player left that mark unmatched (see `how_lately`).
# The first row is for two players, and the second for more.
MISSED = np.exp(
    [
        [0, -0.25, -0.25, -0.31, -0.40, -0.48, -0.62, -0.80, -1.09],
        [0, -0.18, -0.20, -0.27, -0.37, -0.53, -0.70, -0.94, -1.31],
    ]
).astype(np.float32)


@rule
def between(crowd: float, at_two: float, at_four: float) -> float:
    """Interpolate between the log-odds at two players (`crowd` is 0) and at four (`crowd` is 1), and return odds."""
    return math.exp(at_two + crowd * (at_four - at_two))


@rule
def find_habits(players: int, cards_played: float, needed: int, follower_needs: int, habits: Array) -> None:
    """Write into `habits` each trait's factor on the odds, for a player who is `needed` stamps from winning."""
    crowd = players / 2 - 1
    age = min(max(cards_played, 0) / (players * SETTLED), 1)
    near = 1 / max(needed, 1)
    threat = 1 / max(follower_needs, 1)
    last = needed == 1
    habits[USEFUL] = between(crowd, 0.31 - 0.09 * near + 0.11 * age, 0.27 - 0.35 * near + 0.26 * age)
    habits[FEEDS] = between(crowd, -0.03 + 0.32 * threat + 0.30 * age, -0.07 + 0.10 * threat + 0.05 * age)
    habits[WINK] = between(crowd, 0.43 - 0.48 * last + 0.29 * age, 0.18 - 0.56 * last + 0.20 * age)
    habits[BOTH] = between(crowd, -0.15, -0.11)
    habits[TWO_MARKS] = between(crowd, 0.10, 0.05)
    habits[NEEDED_TWICE] = between(crowd, 0.12, 0.07)
    habits[PUSTULE] = between(crowd, 0.13, 0.03)
    habits[JOKER] = between(crowd, 0.23, 0.20)
    habits[USEFUL_JOKER] = between(crowd, 0.07, 0.10)
    habits[CROWD] = crowd


@rule
def how_lately(missed: Array, marks: int) -> int:
    """How recently a player faced one of these marks and did not match it: MEMORY on its last turn, 0 if long ago.

    `missed` is that player's row of the state's `unmatched`.
    """
    lately = 0
    while marks:
        lately = max(lately, missed[lowest_bit(marks)])
        marks = marks & (marks - 1)
    return lately


@rule
def odds_of_holding(kit: Kit, card: int, wanted: int, twice: int, follower: int, missed: Array, habits: Array) -> float:
    """The odds that a player holds a copy of this card, relative to a card with none of the traits.

    `wanted` are the marks that the player wants, `twice` those that it wants twice, and `follower` those that its
    follower wants. `missed` is the player's row of `unmatched`, and `habits` comes from `find_habits`.
    """
    marks = kit.marks[card]
    type = kit.type[card]
    if not marks:
        return habits[WINK if type == Type.WINK else PUSTULE]
    useful = marks & wanted
    feeds = marks & follower != 0
    odds = np.float32(1)
    if feeds:
        odds *= habits[FEEDS]
    if type == Type.JOKER:
        odds *= habits[USEFUL_JOKER if useful else JOKER]
    if useful:
        odds *= habits[USEFUL] * (habits[BOTH] if feeds else np.float32(1))
        odds *= habits[TWO_MARKS] if useful & (useful - 1) else np.float32(1)
        odds *= habits[NEEDED_TWICE] if marks & twice else np.float32(1)
        odds *= MISSED[np.int64(habits[CROWD] > 0), min(how_lately(missed, useful), MEMORY)]
    return odds  # type: ignore[return-value]
