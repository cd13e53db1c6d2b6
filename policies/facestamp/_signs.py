"""The next player's tells, cheaply enough for a lens. The second lens reads these odds, so they cannot change.

A card's *traits* are bits. A *sign* is two sets of traits, and a card shows it if it has a trait of each: "a mark that
the player wants, and left unmatched on its last turn", say. Each sign adds to the log-odds that the player holds the
card, by an amount that depends on the state of the game. `scripts/fit_signs.py` fitted the amounts to self-play.
"""

import math
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.rules import IN_EVERY_COLOUR
from ludogym.envs.facestamp.state import COPY, MAX_KINDS, MAX_MARKS, MEMORY, NUM_FEATURES, Kit, Phase
from ludogym.policies._inference.layers import add_inputs
from ludogym.policies._inference.stack import _stack_words, stack_floats, stack_ints
from ludogym.policies.facestamp.lens import ACROSS, AT_A_TIME, ME, NEXT, Outlook, add_if
from ludogym.policies.lens import note

SIGNS, CONTEXT = 32, 20
# Traits: the card's marks, the colours of a wink, and these.
WINKS = 0xFF << MAX_MARKS
JOKER, PUSTULE, TWO_MARKS, ONE_PLAYED = (1 << MAX_MARKS + 8 + bit for bit in range(4))
ANY, ONE_COLOUR = -1, (1 << NUM_FEATURES) - 1
STEPS, REACH = 64, 6  # Log-odds are whole 64ths, and at most 6 either side of zero.
ODDS = (1024 * np.exp(np.arange(-REACH * STEPS, REACH * STEPS + 1) / STEPS)).round().astype(np.int32)
FILE = Path(__file__).with_name("signs.safetensors")
WEIGHTS, NO_BIAS = load_file(FILE)["weights"], np.zeros(SIGNS, np.float32)


@rule
def in_blocks(kit: Kit) -> int:
    """The kinds, rounded up so that a loop over them needs no odd end. The tables hold zeros there."""
    return (kit.num_kinds + AT_A_TIME - 1) & -AT_A_TIME


@rule
def count_unseen(kit: Kit, seen: Array, unseen: Array, held: Array, traits: Array) -> tuple[int, int, float]:
    """Write each kind's copies and traits. Returns the cards unseen, those known to be held, and those played.

    After a reshuffle the centre pile no longer shows the game's age, which then counts as old.
    """
    counts, copies, hand = seen[kit.layout.unseen :], seen[kit.layout.held :], seen[kit.layout.hand :]
    mine, each = _stack_words(MAX_KINDS), np.float32(1 / COPY)
    for kind in range(in_blocks(kit) - AT_A_TIME, in_blocks(kit)):
        unseen[kind] = held[kind] = mine[kind] = 0
    for kind in range(kit.num_kinds):
        unseen[kind], held[kind] = np.int32(counts[kind] * each), np.int32(copies[kind] * each)
        mine[kind] = np.int32(hand[kind] * each)
    all_unseen = known = played = np.int32(0)
    for kind in range(in_blocks(kit)):
        marks, type, gone = kit.marks[kind], kit.type[kind], np.int32(kit.copies[kind] - unseen[kind] - mine[kind])
        all_unseen, known, played = (
            np.int32(all_unseen + unseen[kind]),
            np.int32(known + held[kind]),
            np.int32(played + gone),
        )
        several = (JOKER if type == Type.JOKER else TWO_MARKS) * (marks & (marks - 1) != 0)
        wink = (np.int64(kit.colours[kind]) << MAX_MARKS) * (type == Type.WINK)
        traits[kind] = marks | wink | several | PUSTULE * (type == Type.PUSTULE) | ONE_PLAYED * (gone > 0)
    return int(all_unseen), int(known), math.inf if known else float(played)


@rule
def same_colour(marks: int) -> int:
    """The marks and the winks of these marks' colours."""
    colours = (marks | marks >> 1 | marks >> 2 | marks >> 3) & IN_EVERY_COLOUR
    traits = colours * ONE_COLOUR
    for colour in range(MAX_MARKS // NUM_FEATURES):
        traits |= (colours >> NUM_FEATURES * colour & 1) << MAX_MARKS + colour
    return traits


@rule
def list_signs(kit: Kit, seen: Array, outlook: Outlook, firsts: Array, seconds: Array) -> None:
    wanted, feeds = outlook.wanted[NEXT], outlook.wanted[ME if outlook.players == 2 else ACROSS]
    last = lately = earlier = long_ago = ever = 0  # The marks that it left unmatched within so many of its turns.
    for mark in range(kit.num_marks):
        age = MEMORY - seen[kit.layout.unmatched + mark] * MEMORY
        last, lately, earlier = last | (age < 1) << mark, lately | (age < 2) << mark, earlier | (age < 4) << mark
        long_ago, ever = long_ago | (age < 6) << mark, ever | (age < MEMORY) << mark
    top, fitted = kit.marks[outlook.top], same_colour(last)
    like_top, top_features = same_colour(top), kit.features[outlook.top] * IN_EVERY_COLOUR
    for sign in range(SIGNS):
        seconds[sign] = ANY
    note(seconds, 0, (feeds, TWO_MARKS, TWO_MARKS, JOKER, JOKER, feeds, feeds, wanted))
    at = note(firsts, 0, (wanted, wanted, feeds, wanted, feeds, wanted & earlier, like_top, fitted))
    at = note(firsts, at, (wanted, outlook.wanted_twice[NEXT], feeds, wanted & feeds, TWO_MARKS, JOKER, PUSTULE, WINKS))
    at = note(firsts, at, (wanted & last, wanted & lately, wanted & earlier, wanted & long_ago, wanted & ever))
    at = note(firsts, at, (~wanted & earlier, fitted & WINKS, same_colour(earlier) & WINKS, fitted & ~feeds))
    note(firsts, at, (top, top & wanted, like_top, like_top & WINKS, top_features, top_features & ~feeds, ONE_PLAYED))


@rule
def note_context(kit: Kit, seen: Array, outlook: Outlook, played: float, out: Array) -> None:
    """`played` counts the cards on the centre pile."""
    players, top = outlook.players, outlook.top
    follower, turns = ME if players == 2 else ACROSS, played / players
    needed, follower_needs = outlook.needed[NEXT], outlook.needed[follower]
    passed = seen[kit.layout.passes] > 0
    its_card = players == 2 and not passed and seen[kit.layout.phase + Phase.PLAY] > 0
    at = note(out, 0, (1, players > 2, players > 3, min(turns, 12) / 12, min(turns, 3) / 3, passed))
    at = note(out, at, (needed <= 1, needed <= 2, needed <= 3, needed <= 4, needed <= 1 and players > 2))
    at = note(out, at, (follower_needs <= 1, follower_needs <= 2, follower_needs <= 4, its_card))
    at = note(out, at, (its_card and kit.marks[top] & outlook.wanted[ME] != 0, its_card and not kit.marks[top]))
    at = note(out, at, (its_card and kit.marks[top] & outlook.wanted[NEXT] != 0, (players > 2) * min(turns, 6) / 6))
    note(out, at, (follower_needs <= 1 and players > 2,))


@rule
def shows(traits: int, first: int, second: int) -> bool:
    return (traits & first != 0) & (traits & second != 0)


@rule
def read_signs(kit: Kit, seen: Array, outlook: Outlook, unseen: Array, held: Array, odds: Array) -> tuple[int, int]:
    """Write each kind's copies, and its odds in 1,024ths. Returns the cards unseen, and those known to be held."""
    firsts, seconds, traits = stack_ints(SIGNS), stack_ints(SIGNS), stack_ints(MAX_KINDS)
    context, sums, amounts = stack_floats(CONTEXT), stack_floats(SIGNS), _stack_words(SIGNS)
    all_unseen, known, played = count_unseen(kit, seen, unseen, held, traits)
    list_signs(kit, seen, outlook, firsts, seconds)
    note_context(kit, seen, outlook, played, context)
    add_inputs(WEIGHTS, context, False, NO_BIAS, sums)
    for sign in range(SIGNS):
        amounts[sign] = np.int32(np.rint(sums[sign] * np.float32(STEPS)))
    for kind in range(in_blocks(kit)):
        total = np.int32(REACH * STEPS)
        for sign in range(SIGNS):
            total = add_if(total, amounts[sign], shows(traits[kind], firsts[sign], seconds[sign]))
        odds[kind] = ODDS[min(max(int(total), 0), 2 * REACH * STEPS)]
    return all_unseen, known
