"""Reading a FaceStamp observation. `places` counts seats from the reader's."""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.facestamp.rules import IN_EVERY_COLOUR, matched_features
from ludogym.envs.facestamp.state import COPY, HAND, NUM_FEATURES, Kit


@rule
def missing(kit: Kit, seen: Array, places: int, feature: int) -> float:
    return seen[kit.layout.missing + places * NUM_FEATURES + feature]


@rule
def stamps_needed(kit: Kit, seen: Array, places: int) -> float:
    needed = 0.0
    for feature in range(NUM_FEATURES):
        needed += missing(kit, seen, places, feature)
    return needed


@rule
def marks_wanted(kit: Kit, seen: Array, places: int, stamped: int) -> int:
    """The marks that would still stamp for a seat, once it has the features in `stamped`."""
    marks = 0
    for feature in range(NUM_FEATURES):
        if missing(kit, seen, places, feature) > (stamped >> feature) & 1:
            marks |= IN_EVERY_COLOUR << feature
    return marks


@rule
def top_card(kit: Kit, seen: Array) -> int:
    top = 0
    for kind in range(kit.num_kinds):
        top = kind if seen[kit.layout.top_card + kind] else top
    return top


@rule
def features_stamped(kit: Kit, seen: Array, card: int, top: int) -> int:
    return matched_features(kit, card, top) & marks_wanted(kit, seen, 0, 0)


@rule
def list_hand(kit: Kit, seen: Array, hand: Array) -> int:
    """Write the cards in hand, and return how many they are."""
    cards = 0
    for kind in range(kit.num_kinds):
        for copy in range(HAND if seen[kit.layout.hand + kind] else 0):
            if cards < HAND and seen[kit.layout.hand + kind] > copy * COPY:
                hand[cards], cards = kind, cards + 1
    return cards
