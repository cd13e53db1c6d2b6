"""BeffaBabbo's observation, which is what a seat knows, and `redeal`, which samples the cards that it does not."""

from typing import Any

import numpy as np

from ludogym.envs.authoring._lanes import (
    LANES,
    block_start,
    not_negative,
    read_eight,
    read_four,
    read_two,
    rotated,
    sum_of_first,
    write_block,
    write_four,
    write_two,
)
from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NO_CARD, is_asked
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import add, after, return_to_deck, set_aside, take_at_random
from ludogym.envs.beffababbo.rules import current_column, gifts_left
from ludogym.envs.beffababbo.state import (
    CARD_WIDTH,
    CIRCLE,
    DECK,
    FEW,
    GIFT,
    LAST_FEW,
    MANY,
    OPEN,
    OWNER_AT,
    ROWS,
    SAFE,
    SHOWN,
    VALUE_AT,
    WAITING_SEEN,
    Kit,
    Phase,
    State,
)

# Lookup tables. Converting a comparison to a float would compile to a branch, which the processor cannot predict.
_IS_CARD = (np.arange(256).astype(np.int8) != NO_CARD).astype(np.float32)  # By the card's byte.
_IS_THIEF = np.array([type == Type.THIEF for type in Type], np.float32)


@rule
def few(count: int) -> np.float32:
    """Scale a small count. Single precision saves two conversions."""
    return np.float32(count) * np.float32(FEW)


@rule
def counted_from(me: int, holder: int) -> int:
    """A holder's number as the viewer sees it: characters are counted from the viewer's own."""
    return DECK if holder == DECK else after(holder, -me)


@rule
def write_card(kit: Kit, me: int, card: int, out: Array, start: int) -> None:
    """Write a card's type, value and owner from `start` on. NO_CARD leaves zeros."""
    kind = np.uint8(max(card, GIFT))
    type = np.uint8(kit.type[kind])
    value = kit.value[kind]
    owner = kit.owner[kind]
    out[start + type] = _IS_CARD[np.uint8(card)]
    out[start + VALUE_AT] = few(value)
    out[start + OWNER_AT + after(owner, -me)] = _IS_THIEF[type]


@rule
def observe(state: State, kit: Kit, seat: int, out: Array) -> None:
    layout = kit.layout
    me = state.side[seat]
    if is_asked(state, seat):  # The others must not learn what this seat is asked.
        out[layout.phase + state.phase] = 1
        out[layout.courier] = state.remaining * FEW
        out[layout.courier + 1] = state.batch * FEW
    out[layout.thief_attack] = state.thief_attack
    out[layout.first + after(state.first, -me)] = 1
    out[layout.opening] = state.opening
    out[layout.row + state.row] = 1
    out[layout.column + after(current_column(state), -me)] = 1
    if state.phase == Phase.ATTACK_TARGET:
        write_card(kit, me, state.acting, out, layout.thief + 0)
    observe_score(state, kit, me, out)
    observe_zones(state, kit, me, out)
    observe_waiting(state, kit, me, out)
    observe_counts(state, kit, me, out)


@rule
def observe_score(state: State, kit: Kit, me: int, out: Array) -> None:
    layout = kit.layout
    mine = state.won[me]
    write_four(out, layout.players, not_negative(rotated(read_four(state.seat, 0), me)), 1.0)
    write_four(out, layout.won, rotated(read_four(state.won, 0), me), MANY)
    for places in range(1, CIRCLE):
        lead = min(max(mine - state.won[after(me, places)], -2 * LAST_FEW), 2 * LAST_FEW)
        out[layout.lead + places - 1] = np.float32(lead) / np.float32(LAST_FEW)
    gifts = gifts_left(state)
    rounds = state.max_rounds - state.round_number
    out[layout.gifts_left] = gifts * MANY
    out[layout.gifts_left + 1] = min(gifts, LAST_FEW) / LAST_FEW
    out[layout.rounds_left] = rounds / state.max_rounds
    out[layout.rounds_left + 1] = min(rounds, LAST_FEW) / LAST_FEW


@rule
def observe_zones(state: State, kit: Kit, me: int, out: Array) -> None:
    layout = kit.layout
    my_row = after(me, -state.first)
    for places in range(CIRCLE):
        character = after(me, places)
        for zone in (OPEN, SAFE):
            write_two(
                out, layout.defences + (zone * CIRCLE + places) * 2, read_two(state.defences[zone, character], 0), FEW
            )
        filled = not_negative(read_four(state.parcel[character], 0))
        write_four(out, layout.filled + places * ROWS, filled, 1.0)
        out[layout.around_mine + places * 2] = few(sum_of_first(filled, ROWS) - sum_of_first(filled, my_row + 1))
        out[layout.around_mine + places * 2 + 1] = few(sum_of_first(filled, my_row))
        write_card(kit, me, state.parcel[character, my_row], out, layout.my_parcels + places * CARD_WIDTH)


@rule
def observe_waiting(state: State, kit: Kit, me: int, out: Array) -> None:
    layout = kit.layout
    for depth in range(state.num_waiting):
        place = state.num_waiting - 1 - depth
        zone = after(state.waiting_zone[place], -me)
        origin = state.waiting_origin[place]
        out[layout.waiting + zone] += FEW
        if depth < WAITING_SEEN:
            out[layout.waiting_zone + depth * CIRCLE + zone] = 1
            out[layout.waiting_origin + depth * (DECK + 1) + counted_from(me, origin)] = 1
            if origin == me:
                write_card(kit, me, state.waiting[place], out, layout.waiting_card + depth * CARD_WIDTH)


@rule
def observe_counts(state: State, kit: Kit, me: int, out: Array) -> None:
    """Write the sizes of hands and piles, and the card counts: in hand, unseen and set aside."""
    layout = kit.layout
    for places in range(CIRCLE):
        out[layout.sizes + places] = few(state.num_cards[after(me, places)])
        out[layout.bombed + places] = few(state.aside_size[after(me, places)])
    out[layout.sizes + DECK] = state.num_cards[DECK] * MANY
    out[layout.bombed + DECK] = few(state.aside_size[DECK])
    # For speed: offsets in locals are not reloaded after each write, and unsigned indices skip numba's test for < 0.
    hand_at = layout.hand
    unseen_at = layout.unseen
    aside_at = layout.aside
    plain = kit.first_thief
    for at in range(0, plain, LANES):
        kind = block_start(at, plain)
        hand, unseen, aside = _counts(state, me, kind, read_eight)
        write_block(out, hand_at + kind, hand, FEW, plain)
        write_block(out, unseen_at + kind, unseen, FEW, plain)
        write_block(out, aside_at + kind, aside, FEW, plain)
    for kind in range(plain, kit.num_kinds, CIRCLE):  # The thieves of one value, counted from the viewer.
        hand, unseen, aside = _counts(state, me, kind, read_four)
        write_four(out, hand_at + kind, rotated(hand, me), FEW)
        write_four(out, unseen_at + kind, rotated(unseen, me), FEW)
        write_four(out, aside_at + kind, rotated(aside, me), FEW)
    seen_as = kit.seen_as[me]
    first = state.first
    for places in range(1, CIRCLE):
        row = after(me + places, -first)
        for column in range(CIRCLE):
            card = state.parcel[column, row]
            out[unseen_at + np.uint8(seen_as[max(card, GIFT)])] += _IS_CARD[np.uint8(card)] * np.float32(FEW)
    for place in range(state.num_waiting):
        if state.waiting_origin[place] != me:
            out[unseen_at + np.uint8(seen_as[np.uint8(state.waiting[place])])] += FEW
    out[unseen_at + GIFT] *= MANY / FEW


@rule
def _counts(state: State, me: int, kind: int, read: Any) -> tuple[Any, Any, Any]:
    """From this kind on, the copies in hand, unseen and known to be set aside, each as a word of `_lanes`."""
    hand = read(state.cards[me], kind)
    aside = read(state.aside[me], kind)
    unseen = np.uint64(0) - hand - aside
    for holder in range(DECK + 1):
        unseen += read(state.cards[holder], kind) + read(state.aside[holder], kind)
    return hand, unseen, aside + read(state.aside[SHOWN], kind)


@rule
def reveal(state: State, kit: Kit, seat: int, out: Array) -> None:
    layout = kit.layout
    me = state.side[seat]
    for kind in range(kit.num_kinds):
        out[layout.deck + kit.seen_as[me, kind]] = state.cards[DECK, kind] * MANY
        for places in range(1, CIRCLE):
            copies = state.cards[after(me, places), kind]
            out[layout.other_hands + (places - 1) * kit.num_kinds + kit.seen_as[me, kind]] = copies * FEW
    for places in range(CIRCLE):
        for row in range(ROWS):
            card = state.parcel[after(me, places), row]
            if card != NO_CARD:
                write_card(kit, me, card, out, layout.parcels + (places * ROWS + row) * CARD_WIDTH)
    for depth in range(min(state.num_waiting, WAITING_SEEN)):
        card = state.waiting[state.num_waiting - 1 - depth]
        write_card(kit, me, card, out, layout.waiting_cards + depth * CARD_WIDTH)


@rule
def redeal(state: State, kit: Kit) -> None:
    """All the unknown cards go into the deck, and each place that gave some draws as many back."""
    me = state.side[state.player]
    sizes = (state.num_cards[0], state.num_cards[1], state.num_cards[2], state.num_cards[3])
    aside = state.aside_size
    bombed = (aside[0], aside[1], aside[2], aside[3], aside[DECK])
    for holder in range(DECK + 1):
        if holder != me:
            return_to_deck(state, kit, holder)
            for kind in range(kit.num_kinds if holder != DECK else 0):
                add(state, DECK, kind, state.cards[holder, kind])
                add(state, holder, kind, -state.cards[holder, kind])
    exchange_parcels(state, kit, me, False)
    exchange_parcels(state, kit, me, True)
    for holder in range(DECK + 1):
        if holder != me:
            for _ in range(sizes[holder] if holder != DECK else 0):
                add(state, holder, take_at_random(state, kit, DECK), 1)
            for _ in range(bombed[holder]):
                set_aside(state, holder, take_at_random(state, kit, DECK), 1)


@rule
def exchange_parcels(state: State, kit: Kit, me: int, drawing: bool) -> None:
    """Return to the deck, or with `drawing` draw again, each face-down parcel that the viewer has not seen."""
    for row in range(ROWS):
        for column in range(CIRCLE):
            if after(state.first, row) != me and state.parcel[column, row] != NO_CARD:
                state.parcel[column, row] = exchange(state, kit, state.parcel[column, row], drawing)
    for place in range(state.num_waiting):
        if state.waiting_origin[place] != me:
            state.waiting[place] = exchange(state, kit, state.waiting[place], drawing)


@rule
def exchange(state: State, kit: Kit, card: int, drawing: bool) -> int:
    if drawing:
        return take_at_random(state, kit, DECK)
    add(state, DECK, card, 1)
    return card
