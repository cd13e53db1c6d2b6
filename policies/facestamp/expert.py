"""FaceStamp's two scripted bots, `greedy` and `expert`. Each scores the legal moves, and the best is played.

`expert` is a heuristic that looks one move ahead. Its unit is the stamp: it adds up the stamps that a move makes now,
those that it prepares, and those that it risks giving away. See `reading.py` for the terms used here.
"""

from typing import NamedTuple

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS, count_bits
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.rules import fits
from ludogym.envs.facestamp.state import COPY, HAND, MAX_KINDS, NUM_FEATURES, Kit, Phase
from ludogym.policies._inference.stack import stack_floats, stack_ints
from ludogym.policies.facestamp.reading import (
    features_stamped,
    list_hand,
    marks_wanted,
    missing,
    stamps_needed,
    top_card,
)

WIN = 20.0


class Weights(NamedTuple):
    """What each of `expert`'s considerations is worth, in stamps. `scripts/tune_expert.py` tuned them by self-play."""

    deny: float = 0.29  # The cost of giving the next player a stamp.
    deny_last: float = 2.02  # The further cost if that stamp wins. It falls with the square of the stamps needed.
    crowd: float = 0.28  # How much smaller those two costs become with each further opponent.
    hoarding: float = 0.79  # How much likelier the next player is to hold a card that it wants.
    lacking: float = 0.44  # How much less likely it is to hold a wanted mark that it just failed to match.
    cover: float = 0.14  # The value of each wanted mark in our hand.
    spare: float = -0.03  # The value of each further copy of such a mark.
    lure: float = 0.43  # Multiplies the probability that the next player's reply shows such a mark.
    safe_card: float = 0.05  # The value of each card in hand that shows no mark that the next player wants.
    keep_pustule: float = -0.16
    keep_wink: float = 0.92
    wink_near_end: float = 0.73  # A wink kept is worth more as the last stamp nears: it makes that stamp for free.
    shared_stamp: float = 1.6  # The cost of a wink that gives every opponent a stamp.
    double_need: float = 0.31  # A bonus for winking a feature that we need twice, which is harder to complete.


WEIGHTS = Weights()


@rule
def greedy(kit: Kit, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Stamp as much as possible right now. A wink counts as a stamp, and is never declined."""
    top = top_card(kit, seen)
    for card in range(kit.num_kinds):
        if mask[card]:
            scores[card] = count_bits(features_stamped(kit, seen, card, top)) + (kit.type[card] == Type.WINK)
    scores[kit.pass_action] = -1


@rule
def wink_worth(weights: Weights, kit: Kit, seen: Array, feature: int) -> float:
    """The score of using a wink to stamp this face feature, which the other seats then get too.

    It is highest for the winning stamp, good for a feature that the others already have, and lowest if it would
    complete another seat's face.
    """
    if stamps_needed(kit, seen, 0) == 1:
        return WIN
    given = opponents = 0.0
    for places in range(1, MAX_SEATS):
        opponents += seen[kit.layout.seats + places]
        if missing(kit, seen, places, feature):
            if stamps_needed(kit, seen, places) == 1:
                return -WIN
            given += 1
    return 1 - weights.shared_stamp * given / opponents + weights.double_need * missing(kit, seen, 0, feature)


@rule
def guess_next_hand(weights: Weights, kit: Kit, seen: Array, chances: Array) -> None:
    """Write, for each kind, the probability that a given card in the next player's hand is of that kind."""
    layout = kit.layout
    wanted = marks_wanted(kit, seen, 1, 0)
    lacked = 0
    for mark in range(kit.num_marks):
        lacked |= (seen[layout.unmatched + mark] > 0.6) << mark
    known = unknown = other_cards = 0.0
    for places in range(1, MAX_SEATS):
        other_cards += HAND * seen[layout.seats + places]
    for kind in range(kit.num_kinds):
        held = seen[layout.held + kind]
        useful = kit.marks[kind] & wanted
        odds = (1 + weights.hoarding * (useful != 0)) * (1 - weights.lacking * (useful & lacked != 0))
        chances[kind] = (seen[layout.unseen + kind] - held) * odds
        known += held / COPY
        unknown += chances[kind]
    scale = (1 - known / other_cards) / max(unknown, 1e-6)
    for kind in range(kit.num_kinds):
        chances[kind] = chances[kind] * scale + seen[layout.held + kind] / (COPY * other_cards)


@rule
def hand_worth(weights: Weights, kit: Kit, seen: Array, hand: Array, card: int, stamped: int) -> tuple[float, int]:
    """The value of the hand that is left after playing `card`, and the wanted marks that this hand shows."""
    wanted = marks_wanted(kit, seen, 0, stamped)
    theirs = marks_wanted(kit, seen, 1, 0)
    worth = 0.0
    covered = 0
    played = False
    winks = 0
    for kept in hand:
        if kept == card and not played:
            played = True
            continue
        useful = kit.marks[kept] & wanted
        worth += weights.cover * count_bits(useful & ~covered) + weights.spare * count_bits(useful & covered)
        worth += weights.safe_card * (kit.marks[kept] & theirs == 0)
        worth += weights.keep_pustule * (kit.type[kept] == Type.PUSTULE)
        covered |= useful
        if kit.type[kept] == Type.WINK:
            winks += 1
            needed = max(stamps_needed(kit, seen, 0) - count_bits(stamped), 1)
            worth += (weights.keep_wink + weights.wink_near_end / needed) / winks
    return worth, covered


@rule
def card_worth(weights: Weights, kit: Kit, seen: Array, hand: Array, chances: Array, card: int, top: int) -> float:
    """The score of playing `card` on `top`. `chances` is the belief from `guess_next_hand`."""
    stamped = features_stamped(kit, seen, card, top)
    worth = float(count_bits(stamped))
    if worth == stamps_needed(kit, seen, 0):
        return WIN
    if kit.type[card] == Type.WINK:
        for feature in range(NUM_FEATURES):
            if missing(kit, seen, 0, feature):
                worth = max(worth, wink_worth(weights, kit, seen, feature))
    kept, covered = hand_worth(weights, kit, seen, hand, card, stamped)

    # Count the cards: how likely is the next player to stamp on this one, or to answer with a mark that we can use?
    theirs = marks_wanted(kit, seen, 1, 0)
    offered = kit.marks[card] & theirs
    stamping = replies = useful_replies = 0.0
    for kind in range(kit.num_kinds):
        stamping += chances[kind] * (kit.marks[kind] & offered != 0)
        reply = chances[kind] * fits(kit, kind, card) * (0.3 if kit.marks[kind] & theirs else 1.0)
        replies += reply
        useful_replies += reply * (kit.marks[kind] & covered != 0)
    danger = 1 - (1 - stamping) ** HAND
    others = seen[kit.layout.seats + 2] + seen[kit.layout.seats + 3]
    cost = (weights.deny + weights.deny_last / max(stamps_needed(kit, seen, 1), 1) ** 2) / (1 + weights.crowd * others)
    lure = weights.lure * useful_replies / max(replies, 1e-6) / (1 + 2 * others)
    return worth + kept - cost * danger + lure


@rule
def advise(weights: Weights, kit: Kit, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Score the legal moves with these weights. A pustule's target does not matter, so those moves all tie."""
    if seen[kit.layout.phase + Phase.WINK]:
        for feature in range(NUM_FEATURES):
            scores[kit.num_kinds + feature] = wink_worth(weights, kit, seen, feature)
    elif seen[kit.layout.phase + Phase.PLAY]:
        hand = stack_ints(HAND)
        chances = stack_floats(MAX_KINDS)
        cards = list_hand(kit, seen, hand)
        guess_next_hand(weights, kit, seen, chances)
        top = top_card(kit, seen)
        for card in hand[:cards]:
            if mask[card]:
                scores[card] = card_worth(weights, kit, seen, hand[:cards], chances, card, top)


@rule
def expert(kit: Kit, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Score the legal moves with the tuned weights."""
    advise(WEIGHTS, kit, seen, mask, seed, scores)
