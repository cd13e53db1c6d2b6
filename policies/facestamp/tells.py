"""The belief model behind FaceStamp's search: the odds that an opponent holds each card, given its past moves.

It is a network with one hidden layer, which reads features of the seat and features of the card, and gives log-odds. It
reads only what the acting seat knows. `scripts/fit_tells.py` fits it to the hands in self-play. In the names here,
*tells* are what a player's moves give away, and *notes* are features.
"""

import math
from operator import itemgetter
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import lowest_bit
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.rules import IN_EVERY_COLOUR, seat_after
from ludogym.envs.facestamp.state import FULL_FACE, HAND, MEMORY, NUM_FEATURES, STAMPS_TO_WIN, Kit, Phase, State
from ludogym.policies._inference.layers import add_inputs
from ludogym.policies._inference.stack import stack_floats
from ludogym.policies.facestamp.habits import how_lately
from ludogym.policies.lens import note

SEAT_NOTES = 24  # The number of features of a seat.
CARD_NOTES = 31  # The number of features of a card.
WIDTH = 48  # The number of hidden units.
ONE_COLOUR = (1 << NUM_FEATURES) - 1  # The marks of the first colour.
FILE = Path(__file__).with_name("tells.safetensors")
SEAT_WEIGHTS, CARD_WEIGHTS, BIAS, OUTPUT = itemgetter("seat", "card", "bias", "output")(load_file(FILE))


@rule
def marks_missed(state: State, seat: int, times: int) -> int:
    """The marks of the face features that the seat must still stamp at least `times` times."""
    marks = 0
    for feature in range(NUM_FEATURES):
        marks |= (IN_EVERY_COLOUR << feature) * (FULL_FACE[feature] - state.face[seat, feature] >= times)
    return marks


@rule
def wants(state: State, seat: int) -> tuple[int, int, int]:
    """Three sets of marks: those that the seat wants, those that it wants twice, and those that the next seat wants."""
    return (
        marks_missed(state, seat, 1),
        marks_missed(state, seat, 2),
        marks_missed(state, seat_after(state, seat, 1), 1),
    )


@rule
def unseen_copies(state: State, kit: Kit, card: int) -> int:
    """How many copies of a card are neither on the centre pile nor in the acting seat's hand."""
    copies = kit.copies[card] - state.centre[card]
    for place in range(HAND):
        copies -= state.hand[state.player, place] == card
    return copies


@rule
def note_seat(state: State, kit: Kit, seat: int, out: Array) -> None:
    """Write the features that do not depend on the card: the game's age, the scores, and the seat's last move."""
    players = state.num_players
    top = state.top
    follower = seat_after(state, seat, 1)
    needed = STAMPS_TO_WIN - state.stamps[seat]
    follower_needs = STAMPS_TO_WIN - state.stamps[follower]
    turns = state.turns / players
    wanted, _, theirs = wants(state, seat)
    # The top card is evidence about a seat that has just played it, or has just passed on it.
    moves_ago = seat_after(state, state.player, players - seat)
    playing = state.phase == Phase.PLAY
    played = playing and moves_ago == state.passes + 1
    at = note(out, 0, (players > 2, players > 3, min(turns, 16) / 8, min(turns, 3) / 3, min(state.pile_size, 48) / 32))
    at = note(out, at, (needed <= 1, needed <= 2, needed <= 3, needed <= 4, needed <= 5))
    at = note(out, at, (follower_needs <= 1, follower_needs <= 2, follower_needs <= 3, follower_needs <= 4))
    at = note(out, at, (played, playing and moves_ago <= state.passes, moves_ago == players - 1, not playing))
    at = note(out, at, (played and kit.marks[top] & theirs != 0, played and kit.marks[top] & wanted != 0))
    at = note(out, at, (played and kit.type[top] == Type.WINK, played and kit.type[top] == Type.PUSTULE))
    at = note(out, at, (played and kit.type[top] == Type.JOKER, state.turns < moves_ago))


@rule
def note_lapse(missed: Array, marks: int, out: Array, at: int) -> int:
    """Write two features for how recently the seat left one of these marks unmatched, and return the next index."""
    lately = how_lately(missed, marks)
    return note(out, at, (lately / MEMORY, (lately / MEMORY) ** 4))


@rule
def note_card(state: State, kit: Kit, seat: int, wishes: tuple[int, int, int], card: int, out: Array) -> None:
    """Write the features of one kind of card, as a candidate for this seat's hand. `wishes` comes from `wants`."""
    wanted, twice, theirs = wishes
    missed = state.unmatched[seat]
    top = state.top
    marks = kit.marks[card]
    type = kit.type[card]
    colours = kit.colours[card] + 0
    same_colour = 0
    useful = marks & wanted
    feeds = marks & theirs
    same_feature = (kit.features[card] * IN_EVERY_COLOUR) & ((1 << kit.num_marks) - 1)
    while colours:
        same_colour |= ONE_COLOUR << NUM_FEATURES * lowest_bit(colours)
        colours = colours & (colours - 1)
    at = note(out, 0, (type == Type.JOKER, type == Type.WINK, type == Type.PUSTULE, marks & (marks - 1) != 0))
    at = note(out, at, (useful != 0, useful & (useful - 1) != 0, marks & twice != 0))
    at = note(out, at, (feeds != 0, feeds & (feeds - 1) != 0, useful & feeds != 0))
    at = note(out, at, (marks & kit.marks[top] != 0, useful & kit.marks[top] != 0))
    at = note(out, at, (kit.colours[card] & kit.colours[top] != 0, kit.features[card] & kit.features[top] != 0))
    at = note(out, at, (min(kit.copies[card], 3) / 3, min(state.centre[card], 3) / 3, state.centre[card] > 0))
    for lapsed in (useful, marks & ~wanted, same_colour, same_colour & ~wanted, same_feature):
        at = note_lapse(missed, lapsed, out, at)
    # Whether this is a wink that the seat could have played earlier, and whether the card would have won the game.
    fitting = same_colour * (type == Type.WINK)
    at = note_lapse(missed, fitting, out, at)
    note_lapse(missed, (useful | fitting) * (state.stamps[seat] == STAMPS_TO_WIN - 1), out, at)


@rule
def read_tells(state: State, kit: Kit, seat: int, odds: Array) -> None:
    """Write, for each kind that the acting seat cannot see, the odds that a copy is in this hand, not the pile."""
    inputs = stack_floats(WIDTH)
    shared = stack_floats(WIDTH)
    units = stack_floats(WIDTH)
    wishes = wants(state, seat)
    note_seat(state, kit, seat, inputs)
    add_inputs(SEAT_WEIGHTS, inputs[:SEAT_NOTES], False, BIAS, shared)
    for card in range(kit.num_kinds):
        if unseen_copies(state, kit, card):
            note_card(state, kit, seat, wishes, card, inputs)
            add_inputs(CARD_WEIGHTS, inputs[:CARD_NOTES], False, shared, units)
            total = np.float32(0)
            for unit in range(WIDTH):
                total += max(units[unit], np.float32(0)) * OUTPUT[unit]
            odds[card] = math.exp(total)
