"""BeffaBabbo's state, kit and observation layout. Arrays are indexed by character; only `Table` knows of seats."""

from enum import IntEnum

import numpy as np

from ludogym.envs.authoring import table
from ludogym.envs.authoring.deck import MAX_CARDS
from ludogym.envs.authoring.layout import section
from ludogym.envs.authoring.record import Array, Record, field
from ludogym.envs.authoring.table import NO_CARD
from ludogym.envs.beffababbo.cards import CHARACTERS, MAX_VALUE, Type

CIRCLE = len(CHARACTERS)
ROWS = CIRCLE
CARDS_A_ROUND = 5
MAX_KINDS = 3 + (2 + CIRCLE) * MAX_VALUE
MAX_COPIES = 120
MAX_ROUNDS = 10_000
GIFT, EXPERT, POLICE = 0, 1, 2  # Every deck has these kinds, in these places.
DECK = CIRCLE  # Cards are held by a character, or by the deck.
SHOWN = DECK + 1  # A set-aside card is known to the holder that it came from, or was shown to all.
OPEN, SAFE = 0, 1

# A card in the observation: its type, its value, and the character that a thief steals for.
VALUE_AT = len(Type)
OWNER_AT = VALUE_AT + 1
CARD_WIDTH = OWNER_AT + CIRCLE
WAITING_SEEN = 5  # The default deck never has more parcels waiting.
FEW = 0.5  # What one adds to a small count in the observation,
MANY = 1 / 8  # and to a large one.
LAST_FEW = 4


class Phase(IntEnum):
    PLACE = 0
    ATTACK = 1
    ATTACK_TARGET = 2
    DEFEND_OPEN = 3
    DEFEND_SAFE = 4
    FETCH = 5
    REDIRECT = 6
    REDIRECT_TARGET = 7
    TURN = 8  # Nobody is asked in this phase or those after it.
    STRIKE = 9
    TAKE = 10
    GO_ON = 11
    SEND_COURIER = 12
    CLEAR = 13
    NEW_ROUND = 14
    DEAL = 15
    START = 16


class Event(IntEnum):
    """`who` and `where` are characters. Passing is no event: it must look like not having been asked."""

    ROUND = 1  # who goes first
    DEALT = 2  # who, card (theirs to know)
    PLACED = 3  # who, card (theirs to know, unless a dummy), where; detail: the row
    LEFT_EMPTY = 4  # who, where; detail: the row
    PLAYED = 5  # who, card: a thief or a courier from hand, whose target comes next
    ATTACKED = 6  # who, card, where
    DEFENDED = 7  # who, card; detail: the zone
    TURNED = 8  # who it came from (or DECK), card, where; detail: the row, or ROWS in a Safe zone
    BLOCKED = 9  # card, where; detail: the zone
    BOMBED = 10  # who it came from (DECK: nobody knows it; SHOWN: a gift won), card, where; detail: the zone
    STOLEN = 11  # who it came from (as above), card, where; detail: the zone. `state.acting` is the thief.
    RESHUFFLED = 12  # A courier sets out. where: its recipient; detail: whether any card was set aside
    FETCHED = 13  # who it came from (or DECK), card (theirs to know), where
    REDIRECTED = 14  # who, where
    CLEARED = 15


_CARD = "type (gift, expert, police, bomb, courier, thief), value halved, a thief's character"
_COUNT = MAX_CARDS * FEW
_PILE = MAX_CARDS * MANY
_VALUE = MAX_VALUE * FEW


class Sections(Record):
    phase: int = section(
        "What this seat is asked: place, attack, its target, defend Open, defend Safe, fetch, redirect, its target. "
        "Zeros if it is not asked.",
        int(Phase.TURN),
    )
    players: int = section("Whether each character has a player.", CIRCLE)
    thief_attack: int = section("Whether attacks are allowed.", 1)
    first: int = section("The round's first character, who places row 0.", CIRCLE)
    opening: int = section("Whether all rows are placed.", 1)
    row: int = section("The row being placed or opened.", ROWS)
    column: int = section("The column being placed in or opened.", CIRCLE)
    won: int = section("Each character's gifts, divided by 8.", CIRCLE, high=_PILE)
    lead: int = section("Gifts ahead of each opponent, divided by 4 and held within 2.", CIRCLE - 1, low=-2, high=2)
    gifts_left: int = section("Gifts not yet won: divided by 8, then divided by 4 and at most 1.", 2, high=_PILE)
    rounds_left: int = section("Rounds after this one: as a share of the cap, then divided by 4 and at most 1.", 2)
    sizes: int = section("Cards in each hand, halved, then in the deck, divided by 8.", CIRCLE + 1, high=_COUNT)
    bombed: int = section("Face-down cards set aside, halved, by origin: each character, the deck.", 5, high=_COUNT)
    defences: int = section("Standing in Open then Safe zones: experts, police, halved.", 2, CIRCLE, 2, high=_COUNT)
    filled: int = section("Whether each slot holds a parcel, by column and row.", CIRCLE, ROWS)
    around_mine: int = section("In each column, the parcels above and below this seat's, halved.", CIRCLE, 2, high=1.5)
    my_parcels: int = section(f"This seat's parcel in each column: {_CARD}.", CIRCLE, CARD_WIDTH, high=_VALUE)
    thief: int = section("The thief whose target is being chosen, as above.", CARD_WIDTH, high=_VALUE)
    courier: int = section("If asked about a batch: cards still to fetch, cards fetched, halved.", 2, high=_VALUE)
    waiting: int = section("Face-down parcels in each Safe zone, halved.", CIRCLE, high=_COUNT)
    waiting_zone: int = section("For the 5 newest of them, the next to turn first: its zone.", WAITING_SEEN, CIRCLE)
    waiting_origin: int = section("Where each came from: a character, the deck.", WAITING_SEEN, CIRCLE + 1)
    waiting_card: int = section("The card, if it came from this seat's hand.", WAITING_SEEN, CARD_WIDTH, high=_VALUE)
    hand: int = section("Copies in hand, halved.", "kinds", high=_COUNT)
    unseen: int = section(
        "Copies whose place this seat does not know, halved; gifts divided by 8.", "kinds", high=_COUNT
    )
    aside: int = section("Copies known to be set aside, halved.", "kinds", high=_COUNT)
    other_hands: int = section("Copies in each other hand, halved.", CIRCLE - 1, "kinds", secret=True, high=_COUNT)
    deck: int = section("Copies in the deck, divided by 8.", "kinds", secret=True, high=_PILE)
    parcels: int = section("Every parcel, by column and row.", CIRCLE, ROWS, CARD_WIDTH, secret=True, high=_VALUE)
    waiting_cards: int = section("The 5 newest waiting parcels.", WAITING_SEEN, CARD_WIDTH, secret=True, high=_VALUE)


class Kit(table.Kit):
    layout: Sections = field(Sections.dtype())
    first_courier: int = field(np.int64)
    first_thief: int = field(np.int64)  # From here on, four kinds a value: one for each character.
    type: Array = field(np.int8, MAX_KINDS)
    value: Array = field(np.int8, MAX_KINDS)
    owner: Array = field(np.int8, MAX_KINDS)
    seen_as: Array = field(np.int8, CIRCLE, MAX_KINDS)  # Each kind, with thieves' characters counted from a viewer's.


class State(table.Table):
    seat: Array = field(np.int8, CIRCLE, saved=False)  # Each character's seat; NOBODY for a dummy.
    first_player: int = field(np.int8, saved=False)
    thief_attack: int = field(np.int8, saved=False)
    gifts: int = field(np.int8, saved=False)
    max_rounds: int = field(np.int16, saved=False)
    round_number: int = field(np.int16, low=1, high=MAX_ROUNDS)
    phase: int = field(np.int8, high=Phase.START)
    first: int = field(np.int8, high=CIRCLE - 1)
    opening: int = field(np.int8, high=1)
    row: int = field(np.int8, high=ROWS - 1)
    turn: int = field(np.int8, high=CIRCLE * CARDS_A_ROUND)  # How far the deal, or the row, has got.
    acting: int = field(np.int8, low=NO_CARD, high=MAX_KINDS - 1)  # The bomb or thief at work.
    zone: int = field(np.int8, high=SAFE)  # Where it is at work,
    target: int = field(np.int8, high=CIRCLE - 1)  # and in whose; or who receives a courier's batch.
    attacking: int = field(np.int8, high=1)
    remaining: int = field(np.int8, high=MAX_VALUE)  # Parcels still to take or to fetch.
    batch: int = field(np.int8, high=MAX_VALUE)  # How many of the newest waiting parcels a redirect would move.
    num_waiting: int = field(np.int16, high=MAX_CARDS)
    won: Array = field(np.int8, CIRCLE)
    parcel: Array = field(np.int8, CIRCLE, ROWS, low=NO_CARD, high=MAX_KINDS - 1)  # By column and row.
    defences: Array = field(np.int8, 2, CIRCLE, 2)  # By zone, character, and expert or police.
    num_cards: Array = field(np.int16, DECK + 1, high=MAX_CARDS)
    aside_size: Array = field(np.int16, SHOWN + 1, high=MAX_CARDS)
    cards: Array = field(np.int8, DECK + 1, MAX_KINDS)  # Copies in each hand and the deck. A draw picks at random.
    aside: Array = field(np.int8, SHOWN + 1, MAX_KINDS)
    couriers_out: Array = field(np.int8, MAX_KINDS)  # Turned or played, and not set aside until the chain ends.
    waiting: Array = field(np.int8, MAX_CARDS, high=MAX_KINDS - 1)  # Face down in Safe zones, the newest last.
    waiting_zone: Array = field(np.int8, MAX_CARDS, high=CIRCLE - 1)
    waiting_origin: Array = field(np.int8, MAX_CARDS, high=DECK)
