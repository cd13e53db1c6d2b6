"""How BeffaBabbo's cards move between hands, the deck, the zones and the set-aside pile."""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import NO_CARD, NOBODY, roll
from ludogym.envs.beffababbo.state import CIRCLE, DECK, GIFT, OPEN, ROWS, SHOWN, Kit, State


@rule
def after(character: int, places: int) -> int:
    """The character this many places further round the circle."""
    return (character + places) & (CIRCLE - 1)  # This is modulo 4, without the cost of Python's `%`.


@rule
def is_dummy(state: State, character: int) -> bool:
    """Whether the character has no player."""
    return state.seat[character] == NOBODY


@rule
def knows_card(character: int, origin: int) -> bool:
    """Whether the character knows a face-down card that came from there."""
    return (origin == character) | (origin == SHOWN)


@rule
def add(state: State, holder: int, kind: int, copies: int) -> None:
    """Give copies of a kind to a character or the deck. A negative number takes them away."""
    state.cards[holder, kind] += copies
    state.num_cards[holder] += copies


@rule
def holds_any(state: State, character: int, first_kind: int, end_kind: int) -> bool:
    """Whether the character holds a card whose kind lies in this range."""
    copies = 0
    for kind in range(first_kind, end_kind):
        copies += state.cards[character, kind]
    return copies > 0


@rule
def take_at_random(state: State, kit: Kit, holder: int) -> int:
    """Remove a uniformly random card from a hand or the deck, and return its kind."""
    place = roll(state, state.num_cards[holder])
    kind = 0
    for other in range(kit.num_kinds):  # No early exit: the processor could not predict that branch.
        place -= state.cards[holder, other]
        kind += place >= 0
    add(state, holder, kind, -1)
    return kind


@rule
def set_aside(state: State, known_to: int, kind: int, copies: int) -> None:
    """Set cards aside. `known_to` is the holder that they came from unseen, or SHOWN if everybody saw them."""
    state.aside[known_to, kind] += copies
    state.aside_size[known_to] += copies


@rule
def return_to_deck(state: State, kit: Kit, known_to: int) -> None:
    if state.aside_size[known_to]:
        for kind in range(kit.num_kinds):
            state.cards[DECK, kind] += state.aside[known_to, kind]
            state.aside[known_to, kind] = 0
        state.num_cards[DECK] += state.aside_size[known_to]
        state.aside_size[known_to] = 0


@rule
def shuffle_aside_into_deck(state: State, kit: Kit) -> None:
    for known_to in range(SHOWN + 1):
        return_to_deck(state, kit, known_to)


@rule
def parcels_in_column(state: State, character: int) -> int:
    count = 0
    for row in range(ROWS):
        count += state.parcel[character, row] != NO_CARD
    return count


@rule
def pile_size(state: State, zone: int, character: int) -> int:
    """How many cards a bomb or a thief could take from this zone."""
    if zone == OPEN:
        return parcels_in_column(state, character)
    count = state.won[character] + 0
    for place in range(state.num_waiting):
        count += state.waiting_zone[place] == character
    return count


@rule
def add_waiting(state: State, kind: int, character: int, origin: int) -> None:
    """Lay a card face down in a character's Safe zone."""
    place = state.num_waiting
    state.waiting[place] = kind
    state.waiting_zone[place] = character
    state.waiting_origin[place] = origin
    state.num_waiting += 1


@rule
def remove_waiting(state: State, place: int) -> None:
    state.num_waiting -= 1
    last = state.num_waiting
    for later in range(place, last):
        state.waiting[later] = state.waiting[later + 1]
        state.waiting_zone[later] = state.waiting_zone[later + 1]
        state.waiting_origin[later] = state.waiting_origin[later + 1]
    state.waiting[last] = state.waiting_zone[last] = state.waiting_origin[last] = 0


@rule
def take_top(state: State, zone: int, character: int) -> tuple[int, int]:
    """Take the top of a zone's pile, which is not empty. Returns the card and where it came from.

    In an Open zone that is the parcel that would be turned next; in a Safe zone the face-down ones, then gifts won.
    """
    if zone == OPEN:
        row = ROWS - 1
        while state.parcel[character, row] == NO_CARD:
            row -= 1
        kind = state.parcel[character, row] + 0
        state.parcel[character, row] = NO_CARD
        return kind, after(state.first, row)
    for place in range(state.num_waiting - 1, -1, -1):
        if state.waiting_zone[place] == character:
            kind = state.waiting[place] + 0
            origin = state.waiting_origin[place] + 0
            remove_waiting(state, place)
            return kind, origin
    state.won[character] -= 1
    return GIFT, SHOWN
