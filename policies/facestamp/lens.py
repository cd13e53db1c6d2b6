"""What a network reads of FaceStamp. It names no colour, and a face's features come in order of need."""

import math

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array, Record, field
from ludogym.envs.authoring.table import MAX_SEATS, NOBODY, count_bits, lowest_bit
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.rules import IN_EVERY_COLOUR, fits, matched_features
from ludogym.envs.facestamp.state import COPY, HAND, MAX_KINDS, MAX_MARKS, MEMORY, NUM_FEATURES, PILE, Kit, Phase
from ludogym.policies._inference.stack import stack_floats, stack_ints, stack_record
from ludogym.policies.facestamp.habits import NUM_HABITS, find_habits, odds_of_holding
from ludogym.policies.facestamp.reading import list_hand, missing, top_card
from ludogym.policies.lens import Lens, note

ME, NEXT, ACROSS = 0, 1, 2
NOT_FROM_HAND = -1
TINY = 1e-6
CERTAIN = 1 << 24  # Chances are summed as whole numbers, which the processor may add eight at a time in any order.
AT_A_TIME = 8
RELUCTANCE = 0.3  # The odds that a player parts with a card that it can use, for no stamp.


class Outlook(Record):
    """What all of a position's moves are judged against. Seats are counted from the reader's."""

    players: int = field(np.int64)
    top: int = field(np.int64)
    cards: int = field(np.int64)
    hand: Array = field(np.int64, HAND)
    order: Array = field(np.int64, NUM_FEATURES)  # The features, those that this seat needs most first.
    needed: Array = field(np.int64, MAX_SEATS)  # Stamps.
    wanted: Array = field(np.int64, MAX_SEATS)  # The marks that would stamp,
    wanted_twice: Array = field(np.int64, MAX_SEATS)  # and would again.
    risks: Array = field(np.float32, HAND)  # For each card in hand, the chance that the next player could stamp on it.
    supply: Array = field(np.float32, MAX_MARKS)  # For each mark, the share of the unseen cards that show it,
    next_shows: Array = field(np.float32, MAX_MARKS)  # and the chance that one card of the next player's does.
    marks: Array = field(np.int32, MAX_KINDS)
    chances: Array = field(np.int32, MAX_KINDS)  # That one card of the next player's is of each kind,
    winks: Array = field(np.int32, MAX_KINDS)  # and a wink,
    discards: Array = field(np.int32, MAX_KINDS)  # or one that it would play for no stamp.


new_outlook = stack_record(Outlook)


@rule
def in_a_hand(chance: float) -> float:
    """From the chance for one card to that for any of five."""
    return 1 - (1 - chance) ** HAND


@rule
def total_over(values: Array, marks: int) -> float:
    total = 0.0
    while marks:
        total += values[lowest_bit(marks)]
        marks &= marks - 1
    return total


@rule
def read_faces(kit: Kit, seen: Array, outlook: Outlook) -> None:
    keys, order, all_marks = stack_floats(NUM_FEATURES), outlook.order, (1 << kit.num_marks) - 1
    for feature in range(NUM_FEATURES):
        for places in range(MAX_SEATS):
            count, marks = missing(kit, seen, places, feature), (IN_EVERY_COLOUR << feature) & all_marks
            outlook.needed[places] += (count > 0) + (count > 1)
            outlook.wanted[places] |= marks * (count > 0)
            outlook.wanted_twice[places] |= marks * (count > 1)
        keys[feature] = 0
        for places in (ME, NEXT, outlook.players - 1, ACROSS):
            keys[feature] = 3 * keys[feature] + missing(kit, seen, places, feature)
    for feature in range(NUM_FEATURES):
        rank = 0
        for other in range(NUM_FEATURES):
            rank += (keys[other] > keys[feature]) | ((keys[other] == keys[feature]) & (other < feature))
        order[rank] = feature


@rule
def still_wanted(outlook: Outlook, places: int, stamped: int) -> int:
    """The marks that would stamp for a seat, once it has the features in `stamped`."""
    return outlook.wanted[places] & ~(stamped * IN_EVERY_COLOUR) | outlook.wanted_twice[places]


@rule
def count_cards(kit: Kit, seen: Array, outlook: Outlook) -> None:
    layout, wanted, odds, missed = kit.layout, outlook.wanted[NEXT], stack_floats(MAX_KINDS), stack_ints(MAX_MARKS)
    for mark in range(kit.num_marks):
        missed[mark] = min(max(seen[layout.unmatched + mark], 0), 1) * MEMORY
    known = unknown = unseen = centre = 0.0
    for kind in range(kit.num_kinds):
        centre += kit.copies[kind] - (seen[layout.unseen + kind] + seen[layout.hand + kind]) / COPY
        known += seen[layout.held + kind]
    follower = ME if outlook.players == 2 else ACROSS
    twice, habits = outlook.wanted_twice[NEXT], stack_floats(NUM_HABITS)
    find_habits(outlook.players, math.inf if known else centre, outlook.needed[NEXT], outlook.needed[follower], habits)
    for kind in range(kit.num_kinds):
        habit = odds_of_holding(kit, kind, wanted, twice, outlook.wanted[follower], missed, habits)
        odds[kind] = (seen[layout.unseen + kind] - seen[layout.held + kind]) * habit
        unknown, unseen = unknown + odds[kind], unseen + seen[layout.unseen + kind]
    each_known, each_unseen = 1 / (COPY * HAND * (outlook.players - 1)), 1 / max(unseen, TINY)
    each_unknown = (1 - known * each_known) / max(unknown, TINY)
    for kind in range(kit.num_kinds):
        chance, marks = odds[kind] * each_unknown + seen[layout.held + kind] * each_known, kit.marks[kind]
        parts, is_wink = chance * CERTAIN if 0 <= chance <= 2 else 0.0, kit.type[kind] == Type.WINK
        outlook.marks[kind], outlook.chances[kind], outlook.winks[kind] = marks, parts, parts * is_wink
        outlook.discards[kind] = parts * (1 - is_wink) * (1 - (1 - RELUCTANCE) * (marks & wanted != 0))
        while marks:
            outlook.supply[lowest_bit(marks)] += seen[layout.unseen + kind] * each_unseen
            outlook.next_shows[lowest_bit(marks)] += chance
            marks &= marks - 1
    for place in range(outlook.cards):
        offered = kit.marks[outlook.hand[place]] & wanted
        outlook.risks[place] = in_a_hand(min(total_over(outlook.next_shows, offered), 1.0))


@rule
def note_position(kit: Kit, seen: Array, outlook: Outlook, out: Array) -> int:
    layout, players = kit.layout, outlook.players
    pile = seen[layout.draw_pile] / PILE
    at = note(out, 0, (seen[layout.phase + Phase.WINK], players > 2, players > 3, seen[layout.turns_left + 1]))
    at = note(out, at, (pile / 32, min(pile, 8) / 8, seen[layout.passes] * MAX_SEATS == players - 1))
    winks = held_winks = 0.0
    for kind in range(kit.num_kinds):
        winks += seen[layout.unseen + kind] * (kit.type[kind] == Type.WINK)
        held_winks += seen[layout.held + kind] * (kit.type[kind] == Type.WINK)
    at = note(out, at, (winks, held_winks, winks / COPY * HAND / (pile + HAND * (players - 1))))
    # The seats by their parts: at a table of two, the next player is also the one before. The last seat may be empty.
    seats = (ME, NEXT, players - 1, ACROSS if players == MAX_SEATS else NOBODY)
    for places in seats:
        there = places != NOBODY
        needed, wanted = outlook.needed[places], outlook.wanted[places] * there
        for most in range(1, 6):
            at = note(out, at, (there and needed <= most,))
        lacked = total_over(seen[layout.unmatched + (places - 1) * kit.num_marks :], wanted) if places > 0 else 0.0
        at = note(out, at, (total_over(outlook.supply, wanted), lacked / max(count_bits(wanted), 1)))
    for feature in outlook.order:
        for places in seats:
            count = missing(kit, seen, places, feature) if places >= 0 else 0.0
            at = note(out, at, (count > 0, count > 1))
        at = note(out, at, (3 * total_over(outlook.supply, IN_EVERY_COLOUR << feature),))
    return at


@rule
def note_hand(
    kit: Kit, outlook: Outlook, spent: int, wanted: int, theirs: int, out: Array, at: int
) -> tuple[int, int, int]:
    """The cards that stay in hand. Also returns the marks that they show, and the colours of their winks."""
    shown = twice = colours = wink_colours = winks = pustules = jokers = useful = safe = spare = 0
    least_risk, least_spare_risk, risk = 1.0, 1.0, 0.0
    for other in range(outlook.cards - (spent != NOT_FROM_HAND)):
        place = other + ((other >= spent) & (spent != NOT_FROM_HAND))
        card = outlook.hand[place]
        marks, is_wink = kit.marks[card], kit.type[card] == Type.WINK
        is_useful, is_safe = marks & wanted != 0, (marks & theirs == 0) & (not is_wink)
        twice, shown, colours = twice | shown & marks, shown | marks, colours | kit.colours[card]
        wink_colours |= kit.colours[card] * is_wink
        winks, pustules = winks + is_wink, pustules + (kit.type[card] == Type.PUSTULE)
        jokers += (kit.type[card] == Type.JOKER) & is_useful
        useful, safe, spare = useful + is_useful, safe + is_safe, spare + (is_safe & (not is_useful))
        risk += outlook.risks[place]
        least_risk = min(least_risk, outlook.risks[place] + is_wink)
        least_spare_risk = min(least_spare_risk, outlook.risks[place] + is_wink + is_useful)
    at = note(out, at, (winks > 0, winks > 1, pustules, jokers, useful / 2, safe / 2, spare / 2))
    at = note(out, at, (risk, least_risk, least_spare_risk, count_bits(colours + 0) / 2, count_bits(twice & wanted)))
    return at, shown, wink_colours


@rule
def add_if(total: np.int32, chance: np.int32, condition: bool) -> np.int32:
    return np.int32(total + (chance if condition else np.int32(0)))


@rule
def share_any(bits: int, others: int) -> bool:
    return np.int32(np.int32(bits) & np.int32(others)) != 0


@rule
def note_replies(
    kit: Kit, outlook: Outlook, card: int, theirs: int, after: int, covered: int, wink_colours: int, out: Array, at: int
) -> int:
    """What the next player can do on this card. `after` are the marks that the player after that one wants."""
    offered = kit.marks[card] & theirs
    stamping = luring = feeding = playable = winking = harmless = idle = idle_luring = for_wink = np.int32(0)
    for kind in range((kit.num_kinds + AT_A_TIME - 1) & -AT_A_TIME):
        marks, chance, fitting = outlook.marks[kind], outlook.chances[kind], fits(kit, kind, card)
        stamps, lures, feeds = share_any(marks, offered), share_any(marks, covered), share_any(marks, after)
        stamping = add_if(stamping, chance, stamps)
        luring, feeding = add_if(luring, chance, stamps & lures), add_if(feeding, chance, stamps & feeds)
        playable, winking = add_if(playable, chance, fitting), add_if(winking, outlook.winks[kind], fitting)
        harmless, idle = add_if(harmless, chance, fitting & (not feeds)), add_if(idle, outlook.discards[kind], fitting)
        idle_luring = add_if(idle_luring, outlook.discards[kind], fitting & lures)
        for_wink = add_if(for_wink, outlook.discards[kind], fitting & share_any(kit.colours[kind], wink_colours))
    danger, cornered = in_a_hand(stamping / CERTAIN), 1 - in_a_hand((harmless - winking) / CERTAIN)
    all_idle = max(int(idle), 1)
    lure = (1 - danger) * idle_luring / all_idle
    at = note(out, at, (danger, in_a_hand(luring / CERTAIN), in_a_hand(feeding / CERTAIN)))
    at = note(out, at, (in_a_hand(winking / CERTAIN), cornered, 1 - in_a_hand(playable / CERTAIN)))
    return note(out, at, (2 * lure, 4 * lure * cornered, for_wink / all_idle))


@rule
def note_wink(outlook: Outlook, features: int, out: Array, at: int) -> int:
    """What the others gain by a wink for the best of these features: those that complete a face come last."""
    players, least, gains, ends, closeness = outlook.players, 0, 0, False, 0.0
    for feature in range(NUM_FEATURES if features else 0):
        seats, completes, nearness = 0, False, 0.0
        for places in range(1, players):
            if (outlook.wanted[places] >> feature) & 1:
                seats, completes = seats | 1 << places, completes or outlook.needed[places] == 1
                nearness += 1 / max(outlook.needed[places] - 1, 1)
        cost = 1 + count_bits(seats) + MAX_SEATS * completes
        if (features >> feature) & 1 and (not least or cost < least):
            least, gains, ends, closeness = cost, seats, completes, nearness
    given = count_bits(gains) / (players - 1)
    return note(out, at, (given, closeness, (gains >> NEXT) & 1, (gains >> (players - 1)) & 1, ends))


@rule
def _foresee(kit: Kit, outlook: Outlook, action: int) -> tuple[int, int, int, int]:
    """The top card after a move, its place in the hand, the features stamped, and those that a wink gives to all."""
    card, spent, stamped, winked = outlook.top, NOT_FROM_HAND, 0, 0
    if action < kit.num_kinds:
        card, stamped = action, matched_features(kit, action, outlook.top) & outlook.wanted[ME]
        for place in range(outlook.cards):
            spent = place if outlook.hand[place] == card else spent
    elif action < kit.num_kinds + NUM_FEATURES:
        stamped = winked = 1 << (action - kit.num_kinds)
    return card, spent, stamped, winked


@rule
def note_move(kit: Kit, seen: Array, outlook: Outlook, action: int, out: Array, at: int) -> int:
    card, spent, stamped, winked = _foresee(kit, outlook, action)
    marks, plays_wink = kit.marks[card], action < kit.num_kinds and kit.type[card] == Type.WINK
    wanted, theirs = still_wanted(outlook, ME, stamped), still_wanted(outlook, NEXT, winked)
    after = wanted if outlook.players == 2 else still_wanted(outlook, ACROSS, winked)
    needed = outlook.needed[ME] - count_bits(stamped)
    wins = needed - plays_wink <= 0
    at = note(out, at, (count_bits(stamped), wins, needed <= 1, needed <= 2, plays_wink, action == kit.pass_action))
    at = note_wink(outlook, wanted if plays_wink else winked, out, at)
    at, shown, wink_colours = note_hand(kit, outlook, spent, wanted, theirs, out, at)
    covered, offered = shown & wanted, marks & theirs
    at = note_replies(kit, outlook, card, theirs, after, covered, wink_colours, out, at)
    at = note(out, at, ((wink_colours != 0) & (needed == 1), kit.colours[card] & wink_colours != 0))
    all_cover = lacked = for_next = for_after = for_me = 0.0
    for feature in outlook.order:
        its, cover, supply, risk, recency = IN_EVERY_COLOUR << feature, 0.0, 0.0, 0.0, 0.0
        for mark in range(feature, kit.num_marks, NUM_FEATURES):
            cover += outlook.supply[mark] * np.float32((covered >> mark) & 1)
            supply += outlook.supply[mark] * np.float32((marks >> mark) & 1)
            risk += outlook.next_shows[mark] * np.float32((offered >> mark) & 1)
            recency += seen[kit.layout.unmatched + mark] * np.float32((offered >> mark) & 1)
        at = note(out, at, ((stamped >> feature) & 1, marks & its != 0, count_bits(shown & its) / 2))
        at = note(out, at, (covered & its != 0, 6 * cover, 6 * risk))
        all_cover, lacked, for_next = all_cover + cover, lacked + recency, for_next + supply * ((theirs >> feature) & 1)
        for_after, for_me = for_after + supply * ((after >> feature) & 1), for_me + supply * ((wanted >> feature) & 1)
    at = note(out, at, (3 * all_cover, offered != 0, lacked / max(count_bits(offered), 1), marks & covered != 0))
    return note(out, at, (6 * for_next, 6 * for_after, 6 * for_me))


@rule
def _read_table(kit: Kit, seen: Array, outlook: Outlook) -> None:
    outlook.players = 2 + (seen[kit.layout.seats + 2] > 0) + (seen[kit.layout.seats + 3] > 0)
    outlook.top, outlook.cards = top_card(kit, seen), list_hand(kit, seen, outlook.hand[:])
    read_faces(kit, seen, outlook)


@rule
def take_notes(kit: Kit, seen: Array, mask: Array, position: Array, moves: Array) -> int:
    outlook, at = new_outlook(), 0
    _read_table(kit, seen, outlook)
    count_cards(kit, seen, outlook)
    for action in range(len(mask)):
        if mask[action]:
            at = note_move(kit, seen, outlook, action, moves, at)
    return note_position(kit, seen, outlook, position)


LENS = Lens(take_notes, position_notes=74, move_notes=65)
