"""Which cards strong FaceStamp players tend to hold. The first lens reads these odds, so they cannot change.

They keep what they can use, and what they dare not give to their follower, the player after them. They would have
played a card that stamped. The figures are log-odds, fitted to the hands in the network's self-play: one for a table of
two, and one for a table of four.
"""

import math

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import lowest_bit
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.state import MEMORY, Kit

USEFUL, FEEDS, BOTH, TWO_MARKS, NEEDED_TWICE, WINK, PUSTULE, JOKER, USEFUL_JOKER, CROWD, NUM_HABITS = range(11)
SETTLED = 6  # After so many cards each, hands owe little to the deal.
# By how lately the player left a mark of the card unmatched, if it wants that mark.
MISSED = np.exp(
    [
        [0, -0.25, -0.25, -0.31, -0.40, -0.48, -0.62, -0.80, -1.09],
        [0, -0.18, -0.20, -0.27, -0.37, -0.53, -0.70, -0.94, -1.31],
    ]
).astype(np.float32)


@rule
def between(crowd: float, at_two: float, at_four: float) -> float:
    return math.exp(at_two + crowd * (at_four - at_two))


@rule
def find_habits(players: int, cards_played: float, needed: int, follower_needs: int, habits: Array) -> None:
    """The odds that each trait lends a card, in the hand of a player who needs so many stamps."""
    crowd, age = players / 2 - 1, min(max(cards_played, 0) / (players * SETTLED), 1)
    near, threat, last = 1 / max(needed, 1), 1 / max(follower_needs, 1), needed == 1
    habits[USEFUL] = between(crowd, 0.31 - 0.09 * near + 0.11 * age, 0.27 - 0.35 * near + 0.26 * age)
    habits[FEEDS] = between(crowd, -0.03 + 0.32 * threat + 0.30 * age, -0.07 + 0.10 * threat + 0.05 * age)
    habits[WINK] = between(crowd, 0.43 - 0.48 * last + 0.29 * age, 0.18 - 0.56 * last + 0.20 * age)
    habits[BOTH], habits[TWO_MARKS] = between(crowd, -0.15, -0.11), between(crowd, 0.10, 0.05)
    habits[NEEDED_TWICE], habits[PUSTULE] = between(crowd, 0.12, 0.07), between(crowd, 0.13, 0.03)
    habits[JOKER], habits[USEFUL_JOKER] = between(crowd, 0.23, 0.20), between(crowd, 0.07, 0.10)
    habits[CROWD] = crowd


@rule
def how_lately(missed: Array, marks: int) -> int:
    """How lately a player faced one of these marks and did not match it, from its row of `unmatched`."""
    lately = 0
    while marks:
        lately, marks = max(lately, missed[lowest_bit(marks)]), marks & (marks - 1)
    return lately


@rule
def odds_of_holding(kit: Kit, card: int, wanted: int, twice: int, follower: int, missed: Array, habits: Array) -> float:
    """From the marks that the player wants, wants twice, and its follower wants, and its row of `unmatched`."""
    marks, type = kit.marks[card], kit.type[card]
    if not marks:
        return habits[WINK if type == Type.WINK else PUSTULE]
    useful, feeds, odds = marks & wanted, marks & follower != 0, np.float32(1)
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
