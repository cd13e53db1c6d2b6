"""Helpers that read a FaceStamp observation, for the compiled bots and feature extractors.

In this package `seen` is an observation, and `places` names a seat by how far after the observer it plays: 0 is the
observer, and 1 the next player. A *mark* is a face feature (eye, ear, nose, mouth) in a colour. A set of marks is an
integer with bit `4 * colour + feature` set for each, and a set of face features uses the lowest four bits. A seat
*wants* a mark if matching it would earn that seat a stamp.
"""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.facestamp.rules import IN_EVERY_COLOUR, matched_features
from ludogym.envs.facestamp.state import COPY, HAND, NUM_FEATURES, Kit


@rule
def missing(kit: Kit, seen: Array, places: int, feature: int) -> float:
    """How many stamps of one face feature a seat still needs."""
    return seen[kit.layout.missing + places * NUM_FEATURES + feature]


@rule
def stamps_needed(kit: Kit, seen: Array, places: int) -> float:
    """How many stamps a seat needs to complete its face."""
    needed = 0.0
    for feature in range(NUM_FEATURES):
        needed += missing(kit, seen, places, feature)
    return needed


@rule
def marks_wanted(kit: Kit, seen: Array, places: int, stamped: int) -> int:
    """The marks that a seat would still want after stamping the face features in `stamped`."""
    marks = 0
    for feature in range(NUM_FEATURES):
        if missing(kit, seen, places, feature) > (stamped >> feature) & 1:
            marks |= IN_EVERY_COLOUR << feature
    return marks


@rule
def top_card(kit: Kit, seen: Array) -> int:
    """The kind of the card on top of the centre pile."""
    top = 0
    for kind in range(kit.num_kinds):
        top = kind if seen[kit.layout.top_card + kind] else top
    return top


@rule
def features_stamped(kit: Kit, seen: Array, card: int, top: int) -> int:
    """The face features that the observer would stamp by playing `card` on `top`."""
    return matched_features(kit, card, top) & marks_wanted(kit, seen, 0, 0)


@rule
def list_hand(kit: Kit, seen: Array, hand: Array) -> int:
    """Write the kinds of the observer's cards into `hand`, one entry a copy, and return how many there are."""
    cards = 0
    for kind in range(kit.num_kinds):
        for copy in range(HAND if seen[kit.layout.hand + kind] else 0):
            if cards < HAND and seen[kit.layout.hand + kind] > copy * COPY:
                hand[cards] = kind
                cards += 1
    return cards
