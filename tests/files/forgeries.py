"""Saved games changed with care: no card is made or lost, so many get past the checks on single fields."""

import numpy as np

from ludogym.envs.authoring.table import NO_CARD, Status
from ludogym.envs.beffababbo import state as beffababbo
from ludogym.envs.facestamp import state as facestamp


def forge(game, rng):
    """The JSON of a position near this one."""
    game = game.clone()
    move_card, mend, counters = FORGERS[game.setup.game]
    state = game.state
    for _ in range(rng.choice([1, 1, 2, 3, 8, 30])):
        move_card(game.setup, state, rng)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        _nudge(game, rng.choice([*counters, "phase", "phase", "player", "status", "winners", "forfeited"]), rng)
    if rng.random() < 0.8:
        mend(game.setup, state, rng)
    return game.to_json()


def _nudge(game, name, rng):
    spec, values = game.setup.record.fields()[name], game.states[name].reshape(-1)
    at, low, high = rng.randrange(len(values)), int(spec.low), int(spec.high or 4)
    near = int(values[at]) + rng.choice([-1, 1])
    values[at] = min(max(rng.choice([low, high, near, near, rng.randint(low, min(high, 7))]), low), high)


def _some_kind(copies, rng):
    return rng.choice(np.flatnonzero(copies).tolist()) if copies.any() else None


def move_facestamp_card(setup, state, rng):
    seat, place, size = rng.randrange(setup.num_players), rng.randrange(facestamp.HAND), int(state.pile_size)
    match rng.randrange(5):
        case 0 if size and state.hand[seat, place] != NO_CARD:
            at = rng.randrange(size)
            state.hand[seat, place], state.pile[at] = state.pile[at], state.hand[seat, place]
        case 1 | 2 if size:
            state.centre[state.pile[size - 1]] += 1
            state.pile_size -= 1
        case 3 if state.centre.sum() > 1:
            state.pile[size] = kind = _some_kind(state.centre, rng)
            state.centre[kind] -= 1
            state.pile_size += 1
        case _:
            state.top = _some_kind(state.centre, rng)


def mend_facestamp(setup, state, rng):
    state.stamps[:] = state.face.sum(axis=1)
    if not state.centre[state.top]:
        state.top = _some_kind(state.centre, rng)
    for seat in range(setup.num_players):
        others = np.delete(state.hand, seat, axis=0)
        known = [card for card in others[others != NO_CARD] if rng.random() < 0.5]
        state.held[seat] = np.bincount(np.array(known, int), minlength=facestamp.MAX_KINDS)
    hand = state.hand[state.player]
    if state.phase == facestamp.Phase.PLAY and hand[state.gap] == NO_CARD and state.pile_size:
        state.pile_size -= 1
        hand[state.gap] = state.pile[state.pile_size]
    elif state.phase != facestamp.Phase.PLAY and NO_CARD not in hand:
        state.top, hand[state.gap] = hand[state.gap], NO_CARD
        state.centre[state.top] += 1


def move_beffababbo_card(setup, state, rng):
    if (kind := _take(state, rng)) is None:
        return
    character, slot = rng.randrange(beffababbo.CIRCLE), (rng.randrange(beffababbo.CIRCLE), rng.randint(0, state.row))
    match rng.randrange(8):
        case 0 if state.parcel[slot] == NO_CARD:
            state.parcel[slot] = kind
        case 1 if state.num_waiting:
            at = state.num_waiting
            state.waiting[at], state.waiting_zone[at], state.waiting_origin[at] = kind, state.target, character
            state.num_waiting += 1
        case 2 | 3 if kind == beffababbo.GIFT:
            state.won[character] += 1
        case 2 | 3 if kind <= beffababbo.POLICE:
            state.defences[rng.randrange(2), character, kind - beffababbo.EXPERT] += 1
        case 4:
            state.aside[rng.randrange(len(state.aside)), kind] += 1
        case _:
            state.cards[rng.choice([*setup.seat_sides, beffababbo.DECK]), kind] += 1
    state.num_cards[:], state.aside_size[:] = state.cards.sum(axis=1), state.aside.sum(axis=1)


def _take(state, rng):
    filled = np.argwhere(state.parcel != NO_CARD).tolist()
    match rng.randrange(6):
        case 0 | 1 | 2 if filled:
            slot = tuple(rng.choice(filled))
            kind, state.parcel[slot] = state.parcel[slot], NO_CARD
            return kind
        case 3 if state.num_waiting > 1:
            state.num_waiting -= 1
            return state.waiting[state.num_waiting]
    copies = rng.choice([*state.cards, *state.cards, *state.aside])
    if (kind := _some_kind(copies, rng)) is not None:
        copies[kind] -= 1
    return kind


def mend_beffababbo(setup, state, rng):
    """Ask the seat that the phase calls for."""
    if state.status == Status.OVER:
        return
    column = (state.first + state.turn) % beffababbo.CIRCLE
    if state.phase == beffababbo.Phase.DEFEND_OPEN:
        state.zone, state.target = beffababbo.OPEN, column
    if state.phase == beffababbo.Phase.PLACE:
        asked = (state.first + state.row) % beffababbo.CIRCLE
    else:
        asked = column if state.phase < beffababbo.Phase.DEFEND_SAFE else state.target
    state.player = max(state.seat[asked], 0)


FORGERS = {
    "facestamp": (
        move_facestamp_card,
        mend_facestamp,
        ("turns", "passes", "top", "dealt", "gap", "face", "face", "spots", "unmatched", "held", "decisions"),
    ),
    "beffababbo": (
        move_beffababbo_card,
        mend_beffababbo,
        (
            *("round_number", "first", "opening", "row", "turn", "zone", "target", "attacking", "remaining", "batch"),
            *("waiting_zone", "waiting_origin", "decisions"),
        ),
    ),
}
