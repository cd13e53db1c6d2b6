"""What a BeffaBabbo seat knows, and how to deal afresh what it does not."""

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NO_CARD, is_asked
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import add, after, is_dummy, return_to_deck, set_aside, take_at_random
from ludogym.envs.beffababbo.rules import current_column, gifts_left
from ludogym.envs.beffababbo.state import (
    CARD_WIDTH,
    CIRCLE,
    DECK,
    EXPERT,
    FEW,
    GIFT,
    LAST_FEW,
    MANY,
    OPEN,
    OWNER_AT,
    POLICE,
    ROWS,
    SAFE,
    SHOWN,
    VALUE_AT,
    WAITING_SEEN,
    Kit,
    Phase,
    State,
)


@rule
def few(count: int) -> np.float32:
    """A small count, scaled in single precision, which saves two conversions."""
    return np.float32(count) * np.float32(FEW)


@rule
def counted_from(me: int, holder: int) -> int:
    return DECK if holder == DECK else after(holder, -me)


@rule
def write_card(kit: Kit, me: int, card: int, out: Array, start: int) -> None:
    out[start + kit.type[card]] = 1
    out[start + VALUE_AT] = few(kit.value[card])
    out[start + OWNER_AT + after(kit.owner[card], -me)] = kit.type[card] == Type.THIEF


@rule
def observe(state: State, kit: Kit, seat: int, out: Array) -> None:
    layout, me = kit.layout, state.side[seat]
    if is_asked(state, seat):  # The others must not learn which window is open.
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
    for places in range(CIRCLE):
        character = after(me, places)
        out[layout.players + places] = not is_dummy(state, character)
        out[layout.won + places] = state.won[character] * MANY
        if places:
            out[layout.lead + places - 1] = min(max((state.won[me] - state.won[character]) / LAST_FEW, -2), 2)
    gifts, rounds = gifts_left(state), state.max_rounds - state.round_number
    out[layout.gifts_left] = gifts * MANY
    out[layout.gifts_left + 1] = min(gifts, LAST_FEW) / LAST_FEW
    out[layout.rounds_left] = rounds / state.max_rounds
    out[layout.rounds_left + 1] = min(rounds, LAST_FEW) / LAST_FEW


@rule
def observe_zones(state: State, kit: Kit, me: int, out: Array) -> None:
    layout, my_row = kit.layout, after(me, -state.first)
    for places in range(CIRCLE):
        character = after(me, places)
        for zone in (OPEN, SAFE):
            for defence in range(POLICE - EXPERT + 1):
                standing = state.defences[zone, character, defence]
                out[layout.defences + (zone * CIRCLE + places) * 2 + defence] = few(standing)
        above = below = 0
        for row in range(ROWS):
            filled = state.parcel[character, row] != NO_CARD
            out[layout.filled + places * ROWS + row] = filled
            above += filled & (row > my_row)
            below += filled & (row < my_row)
        out[layout.around_mine + places * 2] = few(above)
        out[layout.around_mine + places * 2 + 1] = few(below)
        if state.parcel[character, my_row] != NO_CARD:
            write_card(kit, me, state.parcel[character, my_row], out, layout.my_parcels + places * CARD_WIDTH)


@rule
def observe_waiting(state: State, kit: Kit, me: int, out: Array) -> None:
    layout = kit.layout
    for depth in range(state.num_waiting):
        place = state.num_waiting - 1 - depth
        zone, origin = after(state.waiting_zone[place], -me), state.waiting_origin[place]
        out[layout.waiting + zone] += FEW
        if depth < WAITING_SEEN:
            out[layout.waiting_zone + depth * CIRCLE + zone] = 1
            out[layout.waiting_origin + depth * (DECK + 1) + counted_from(me, origin)] = 1
            if origin == me:
                write_card(kit, me, state.waiting[place], out, layout.waiting_card + depth * CARD_WIDTH)


@rule
def observe_counts(state: State, kit: Kit, me: int, out: Array) -> None:
    layout = kit.layout
    for holder in range(DECK + 1):
        out[layout.sizes + counted_from(me, holder)] = state.num_cards[holder] * (MANY if holder == DECK else FEW)
        out[layout.bombed + counted_from(me, holder)] = few(state.aside_size[holder])
    # Locals are not read again after each write, and an unsigned index is not tested for counting from the end.
    hand_at, unseen_at, aside_at = layout.hand, layout.unseen, layout.aside
    seen_as, hand, aside = kit.seen_as[me], state.cards[me], state.aside[me]
    for kind in range(kit.num_kinds):
        index, unseen = np.uint8(seen_as[kind]), -hand[kind] - aside[kind]
        for holder in range(DECK + 1):
            unseen += state.cards[holder, kind] + state.aside[holder, kind]
        in_hand, known_aside = hand[kind], aside[kind] + state.aside[SHOWN, kind]
        out[hand_at + index] = few(in_hand)
        out[unseen_at + index] = few(unseen)
        out[aside_at + index] = few(known_aside)
    for places in range(1, CIRCLE):
        row = after(me + places, -state.first)
        for column in range(CIRCLE):
            card = state.parcel[column, row]
            out[unseen_at + np.uint8(seen_as[max(card, GIFT)])] += few(card != NO_CARD)
    for place in range(state.num_waiting):
        if state.waiting_origin[place] != me:
            out[layout.unseen + kit.seen_as[me, state.waiting[place]]] += FEW
    out[layout.unseen + GIFT] *= MANY / FEW


@rule
def reveal(state: State, kit: Kit, seat: int, out: Array) -> None:
    layout, me = kit.layout, state.side[seat]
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
