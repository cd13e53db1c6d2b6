"""FaceStamp's state, kit and observation layout, and its phases and types of event."""

from enum import IntEnum

import numpy as np

from ludogym.envs.authoring import table
from ludogym.envs.authoring.deck import MAX_CARDS
from ludogym.envs.authoring.layout import section
from ludogym.envs.authoring.record import Array, Record, field
from ludogym.envs.authoring.table import MAX_SEATS, NO_CARD
from ludogym.envs.facestamp.cards import COLOURS, FEATURES

MAX_KINDS = 112
MAX_COPIES = 100
MAX_TURNS = 1_000_000
NUM_FEATURES = len(FEATURES)
MAX_MARKS = NUM_FEATURES * len(COLOURS)
HAND = 5
FULL_FACE = (2, 2, 1, 1)
STAMPS_TO_WIN = sum(FULL_FACE)
MEMORY = 8  # For how many of a seat's turns the others recall that it left a mark unmatched.
LAST_TURNS = 16
COPY = 0.5  # What one card adds to a count in the observation.
PILE = 1 / 64


class Phase(IntEnum):
    PLAY = 0
    WINK = 1
    PUSTULE = 2
    DRAW = 3
    TURN_UP = 4
    DEAL = 5
    START = 6


class Event(IntEnum):
    DEALT = 1  # who, card (theirs to know)
    TURNED_UP = 2  # card
    PLAYED = 3  # who, card; detail: one bit for each feature stamped
    PASSED = 4  # who
    WINKED = 5  # who; where: the feature; detail: one bit for each seat that stamped it
    DECLINED = 6  # who
    SPOTTED = 7  # who; where: the seat
    DREW = 8  # who, card (theirs to know)
    RESHUFFLED = 9
    STARTED = 10  # who goes first


class Sections(Record):
    phase: int = section("What this seat is asked: play, wink, pustule. Zeros if it is not asked.", 3)
    seats: int = section("Whether each seat is taken.", MAX_SEATS)
    turn: int = section("Whose turn it is.", MAX_SEATS)
    missing: int = section("Stamps that each seat still needs: eyes, ears, nose, mouth.", MAX_SEATS, 4, high=2)
    passes: int = section("Passes in a row, divided by 4.", 1)
    draw_pile: int = section("Cards in the draw pile, divided by 64.", 1, high=MAX_CARDS * PILE)
    turns_left: int = section("Turns until the cap: as a share of it, then divided by 16 and at most 1.", 2)
    unmatched: int = section(
        "For each other seat and mark (4 a colour): 1 if it faced that mark on its last turn and did not match it, "
        "fading to 0 over 8 of its turns.",
        MAX_SEATS - 1,
        "marks",
    )
    top_card: int = section("The top card.", "kinds")
    hand: int = section("Copies in hand, halved.", "kinds", high=HAND * COPY)
    unseen: int = section("Copies in the draw pile or other hands, halved.", "kinds", high=MAX_COPIES * COPY)
    held: int = section(
        "Copies that must be in other hands, having missed the last reshuffle, halved.", "kinds", high=3 * HAND * COPY
    )
    other_hands: int = section("Copies in each other hand, halved.", 3, "kinds", high=HAND * COPY, secret=True)


class Kit(table.Kit):
    layout: Sections = field(Sections.dtype())
    num_marks: int = field(np.int64)
    marks: Array = field(np.int64, MAX_KINDS)  # Bit 4 * colour + feature, with the deck's own colours numbered from 0.
    features: Array = field(np.uint8, MAX_KINDS)  # One bit each.
    colours: Array = field(np.uint8, MAX_KINDS)  # One bit each.
    type: Array = field(np.int8, MAX_KINDS)
    copies: Array = field(np.int8, MAX_KINDS)


class State(table.Table):
    first_player: int = field(np.int8, saved=False)
    max_turns: int = field(np.int32, saved=False)
    turns: int = field(np.int32, high=MAX_TURNS)
    pile_size: int = field(np.int16, high=MAX_CARDS)
    phase: int = field(np.int8, high=Phase.START)
    passes: int = field(np.int8, high=MAX_SEATS)
    top: int = field(np.int8, high=MAX_KINDS - 1)
    dealt: int = field(np.int8, high=MAX_SEATS * HAND)
    gap: int = field(np.int8, high=HAND - 1)  # The place in the hand that the card just played came from.
    hand: Array = field(np.int8, MAX_SEATS, HAND, low=NO_CARD, high=MAX_KINDS - 1)
    face: Array = field(np.int8, MAX_SEATS, NUM_FEATURES, high=max(FULL_FACE))
    stamps: Array = field(np.int8, MAX_SEATS, high=STAMPS_TO_WIN)
    spots: Array = field(np.int32, MAX_SEATS, high=MAX_TURNS)
    centre: Array = field(np.int8, MAX_KINDS)  # Copies of each kind, the top card included.
    unmatched: Array = field(np.int8, MAX_SEATS, MAX_MARKS, high=MEMORY)
    held: Array = field(np.int8, MAX_SEATS, MAX_KINDS)  # What each seat knows to be somewhere in the other hands.
    pile: Array = field(np.int8, MAX_CARDS, high=MAX_KINDS - 1)  # In no order: each draw picks at random.
