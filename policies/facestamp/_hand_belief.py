"""A small belief model for the second lens: which cards the next player probably holds, given its past moves.

The model is log-linear, and cheap enough to run at every decision. A card's *traits* are bits, such as its marks. An
*indicator* is a binary feature, given as two sets of traits, and a card matches it if it has a trait from each set: for
example, "a mark that the player wants" and "two marks". Each indicator that a card matches adds to the log-odds that
the player holds the card. The amount is a linear function of the *context*, which describes the state of the game.

`scripts/fit_signs.py` fitted the weights to self-play. Released networks were trained on features that depend on them,
so they must not change.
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

INDICATORS = 32
CONTEXT = 20
# The bits of a card's traits: first its marks, then a wink's colour, then these four flags.
WINKS = 0xFF << MAX_MARKS
JOKER, PUSTULE, TWO_MARKS, ONE_PLAYED = (1 << MAX_MARKS + 8 + bit for bit in range(4))
ANY = -1
ONE_COLOUR = (1 << NUM_FEATURES) - 1
# Log-odds are rounded to multiples of 1/64 and clipped to ±6, so that a table can stand in for `exp`.
STEPS_A_UNIT = 64
MAX_LOG_ODDS = 6
ODDS = (
    (1024 * np.exp(np.arange(-MAX_LOG_ODDS * STEPS_A_UNIT, MAX_LOG_ODDS * STEPS_A_UNIT + 1) / STEPS_A_UNIT))
    .round()
    .astype(np.int32)
)
FILE = Path(__file__).with_name("signs.safetensors")
WEIGHTS = load_file(FILE)["weights"]
NO_BIAS = np.zeros(INDICATORS, np.float32)


@rule
def in_blocks(kit: Kit) -> int:
    """The number of kinds, rounded up to the vector width. The tables hold zeros for the kinds that this adds."""
    return (kit.num_kinds + AT_A_TIME - 1) & -AT_A_TIME


@rule
def count_unseen(kit: Kit, seen: Array, unseen: Array, held: Array, traits: Array) -> tuple[int, int, float]:
    """Write, for each kind, its unseen copies, its copies known to be in other hands, and its traits.

    Returns the number of unseen cards, of cards known to be in other hands, and of cards played. After a reshuffle the
    centre pile no longer shows the game's age, so the last is then infinite.
    """
    counts = seen[kit.layout.unseen :]
    copies = seen[kit.layout.held :]
    hand = seen[kit.layout.hand :]
    mine = _stack_words(MAX_KINDS)
    each = np.float32(1 / COPY)
    for kind in range(in_blocks(kit) - AT_A_TIME, in_blocks(kit)):
        unseen[kind] = held[kind] = mine[kind] = 0
    for kind in range(kit.num_kinds):
        unseen[kind] = np.int32(counts[kind] * each)
        held[kind] = np.int32(copies[kind] * each)
        mine[kind] = np.int32(hand[kind] * each)
    all_unseen = known = played = np.int32(0)
    for kind in range(in_blocks(kit)):
        marks = kit.marks[kind]
        type = kit.type[kind]
        gone = np.int32(kit.copies[kind] - unseen[kind] - mine[kind])
        all_unseen = np.int32(all_unseen + unseen[kind])
        known = np.int32(known + held[kind])
        played = np.int32(played + gone)
        several = (JOKER if type == Type.JOKER else TWO_MARKS) * (marks & (marks - 1) != 0)
        wink = (np.int64(kit.colours[kind]) << MAX_MARKS) * (type == Type.WINK)
        traits[kind] = marks | wink | several | PUSTULE * (type == Type.PUSTULE) | ONE_PLAYED * (gone > 0)
    return int(all_unseen), int(known), math.inf if known else float(played)


@rule
def same_colour(marks: int) -> int:
    """The traits of every mark and wink that shares a colour with one of these marks."""
    colours = (marks | marks >> 1 | marks >> 2 | marks >> 3) & IN_EVERY_COLOUR
    traits = colours * ONE_COLOUR
    for colour in range(MAX_MARKS // NUM_FEATURES):
        traits |= (colours >> NUM_FEATURES * colour & 1) << MAX_MARKS + colour
    return traits


@rule
def list_indicators(kit: Kit, seen: Array, outlook: Outlook, firsts: Array, seconds: Array) -> None:
    """Write each indicator's two sets of traits, for this position, into `firsts` and `seconds`."""
    wanted = outlook.wanted[NEXT]
    feeds = outlook.wanted[ME if outlook.players == 2 else ACROSS]  # The marks that the player after the next wants.
    # The marks that the next player left unmatched within its last 1, 2, 4, 6 and 8 turns.
    last = lately = earlier = long_ago = ever = 0
    for mark in range(kit.num_marks):
        age = MEMORY - seen[kit.layout.unmatched + mark] * MEMORY
        last |= (age < 1) << mark
        lately |= (age < 2) << mark
        earlier |= (age < 4) << mark
        long_ago |= (age < 6) << mark
        ever |= (age < MEMORY) << mark
    top = kit.marks[outlook.top]
    fitted = same_colour(last)
    like_top = same_colour(top)
    top_features = kit.features[outlook.top] * IN_EVERY_COLOUR
    for indicator in range(INDICATORS):
        seconds[indicator] = ANY
    note(seconds, 0, (feeds, TWO_MARKS, TWO_MARKS, JOKER, JOKER, feeds, feeds, wanted))
    at = note(firsts, 0, (wanted, wanted, feeds, wanted, feeds, wanted & earlier, like_top, fitted))
    at = note(
        firsts,
        at,
        (wanted, outlook.wanted_twice[NEXT], feeds, wanted & feeds, TWO_MARKS, JOKER, PUSTULE, WINKS),
    )
    at = note(firsts, at, (wanted & last, wanted & lately, wanted & earlier, wanted & long_ago, wanted & ever))
    at = note(firsts, at, (~wanted & earlier, fitted & WINKS, same_colour(earlier) & WINKS, fitted & ~feeds))
    note(
        firsts,
        at,
        (top, top & wanted, like_top, like_top & WINKS, top_features, top_features & ~feeds, ONE_PLAYED),
    )


@rule
def write_context(kit: Kit, seen: Array, outlook: Outlook, played: float, out: Array) -> None:
    """Write the features of the game on which the indicators' weights depend. `played` comes from `count_unseen`."""
    players = outlook.players
    top = outlook.top
    follower = ME if players == 2 else ACROSS
    turns = played / players
    needed = outlook.needed[NEXT]
    follower_needs = outlook.needed[follower]
    passed = seen[kit.layout.passes] > 0
    its_card = players == 2 and not passed and seen[kit.layout.phase + Phase.PLAY] > 0
    at = note(out, 0, (1, players > 2, players > 3, min(turns, 12) / 12, min(turns, 3) / 3, passed))
    at = note(out, at, (needed <= 1, needed <= 2, needed <= 3, needed <= 4, needed <= 1 and players > 2))
    at = note(out, at, (follower_needs <= 1, follower_needs <= 2, follower_needs <= 4, its_card))
    at = note(out, at, (its_card and kit.marks[top] & outlook.wanted[ME] != 0, its_card and not kit.marks[top]))
    at = note(out, at, (its_card and kit.marks[top] & outlook.wanted[NEXT] != 0, (players > 2) * min(turns, 6) / 6))
    note(out, at, (follower_needs <= 1 and players > 2,))


@rule
def matches(traits: int, first: int, second: int) -> bool:
    """Whether a card with these traits matches the indicator that is given by two sets of traits."""
    return (traits & first != 0) & (traits & second != 0)


@rule
def estimate_odds(kit: Kit, seen: Array, outlook: Outlook, unseen: Array, held: Array, odds: Array) -> tuple[int, int]:
    """Write, for each kind, the odds that the next player holds a copy, in fixed point with 1,024 for even odds.

    `unseen` and `held` are filled in as by `count_unseen`. Returns the number of unseen cards, and of cards known to be
    in other hands.
    """
    firsts = stack_ints(INDICATORS)
    seconds = stack_ints(INDICATORS)
    traits = stack_ints(MAX_KINDS)
    context = stack_floats(CONTEXT)
    sums = stack_floats(INDICATORS)
    log_odds = _stack_words(INDICATORS)
    all_unseen, known, played = count_unseen(kit, seen, unseen, held, traits)
    list_indicators(kit, seen, outlook, firsts, seconds)
    write_context(kit, seen, outlook, played, context)
    add_inputs(WEIGHTS, context, False, NO_BIAS, sums)
    for indicator in range(INDICATORS):
        log_odds[indicator] = np.int32(np.rint(sums[indicator] * np.float32(STEPS_A_UNIT)))
    for kind in range(in_blocks(kit)):
        total = np.int32(MAX_LOG_ODDS * STEPS_A_UNIT)
        for indicator in range(INDICATORS):
            total = add_if(total, log_odds[indicator], matches(traits[kind], firsts[indicator], seconds[indicator]))
        odds[kind] = ODDS[min(max(int(total), 0), 2 * MAX_LOG_ODDS * STEPS_A_UNIT)]
    return all_unseen, known
