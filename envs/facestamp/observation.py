"""FaceStamp's observation, which is what a seat knows, and `redeal`, which samples the cards that it does not."""

import numpy as np

from ludogym.envs.authoring._lanes import LANES, block_start, read_eight, read_four, write_block, write_four
from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS, NO_CARD, fill, is_asked, roll
from ludogym.envs.facestamp.rules import put_in_pile, seat_after, take_from_pile
from ludogym.envs.facestamp.state import COPY, FULL_FACE, HAND, LAST_TURNS, MEMORY, NUM_FEATURES, PILE, Kit, State

_FULL_FACE = np.uint64(int.from_bytes(FULL_FACE, "little"))


@rule
def observe(state: State, kit: Kit, seat: int, out: Array) -> None:
    layout = kit.layout
    if is_asked(state, seat):
        out[layout.phase + state.phase] = 1
    for places in range(state.num_players):
        other = seat_after(state, seat, places)
        out[layout.seats + places] = 1
        out[layout.turn + places] = other == state.player
        write_four(out, layout.missing + places * NUM_FEATURES, _FULL_FACE - read_four(state.face[other], 0), 1.0)
        if places:
            start = layout.unmatched + (places - 1) * kit.num_marks
            for mark in range(0, kit.num_marks, NUM_FEATURES):
                write_four(out, start + mark, read_four(state.unmatched[other], mark), 1 / MEMORY)
    out[layout.passes] = state.passes / MAX_SEATS
    out[layout.draw_pile] = state.pile_size * PILE
    left = state.max_turns - state.turns
    out[layout.turns_left] = left / state.max_turns
    out[layout.turns_left + 1] = min(left, LAST_TURNS) / LAST_TURNS
    out[layout.top_card + state.top] = 1
    # For speed: offsets in locals are not reloaded after each write, and unsigned indices skip numba's test for < 0.
    kinds = kit.num_kinds
    hand_at = layout.hand
    unseen_at = layout.unseen
    held_at = layout.held
    held = state.held[seat]
    for at in range(0, kinds, LANES):
        kind = block_start(at, kinds)
        write_block(out, unseen_at + kind, read_eight(kit.copies, kind) - read_eight(state.centre, kind), COPY, kinds)
        write_block(out, held_at + kind, read_eight(held, kind), COPY, kinds)
    for place in range(HAND):
        card = state.hand[seat, place]
        if card != NO_CARD:
            out[hand_at + np.uint8(card)] += np.float32(COPY)
            out[unseen_at + np.uint8(card)] -= np.float32(COPY)


@rule
def write_scaled(out: Array, values: Array, scale: float) -> None:
    """Write `values * scale` into `out`. It takes any type and length, but is slower than the writers of `_lanes`."""
    for index in range(len(out)):
        out[index] = np.float32(values[index]) * np.float32(scale)


@rule
def reveal(state: State, kit: Kit, seat: int, out: Array) -> None:
    for places in range(1, state.num_players):
        for card in state.hand[seat_after(state, seat, places)]:
            if card != NO_CARD:
                out[kit.layout.other_hands + (places - 1) * kit.num_kinds + card] += COPY


@rule
def redeal(state: State, kit: Kit) -> None:
    """Cards known to be in the other hands stay among them; the rest come from all that is unseen."""
    me = state.player
    fill(state.pile, 0)
    state.pile_size = 0
    for kind in range(kit.num_kinds):
        unknown = kit.copies[kind] - state.centre[kind] - state.held[me, kind]
        for place in range(HAND):
            unknown -= state.hand[me, place] == kind
        put_in_pile(state, kind, unknown)
    given = 0
    for kind in range(kit.num_kinds):
        for _ in range(state.held[me, kind]):
            give_to_others(state, given, kind)
            given += 1
    for count in range(given, (state.num_players - 1) * HAND):
        give_to_others(state, count, take_from_pile(state))
    for places in range(1, state.num_players):
        fill(state.held[seat_after(state, me, places)], 0)  # What they knew was a clue to their true hands.


@rule
def give_to_others(state: State, given: int, card: int) -> None:
    """Put the card at a random place among the first `given + 1` of the other hands: an inside-out shuffle."""
    place = roll(state, given + 1)
    last_hand = state.hand[seat_after(state, state.player, 1 + given // HAND)]
    hand = state.hand[seat_after(state, state.player, 1 + place // HAND)]
    last_hand[given % HAND] = hand[place % HAND]
    hand[place % HAND] = card
