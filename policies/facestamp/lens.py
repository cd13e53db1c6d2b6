"""FaceStamp's first lens: a feature extractor that describes the position, and each legal move, for a network.

No feature names a colour or a card, and a face's four features are listed in order of need, so one network plays any
deck. Released networks depend on every feature, so none may change.

In the names here, *notes* are the network's features. Each `note_*` function writes some into `out`, from index `at` if
it takes one, and returns the next free index. `reading.py` explains the other terms.
"""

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
CERTAIN = 1 << 24  # Probability 1 in fixed point. Integer sums are the same in any order, so they vectorise.
AT_A_TIME = 8  # Loops over the kinds are padded to a multiple of this vector width.
RELUCTANCE = 0.3  # The relative odds that a player gives up a card that it wants, for no stamp.


class Outlook(Record):
    """What is computed once for a position, and shared by the features of all its moves. Seat 0 is the observer."""

    players: int = field(np.int64)
    top: int = field(np.int64)
    cards: int = field(np.int64)
    hand: Array = field(np.int64, HAND)
    order: Array = field(np.int64, NUM_FEATURES)  # The face features, those that the observer needs most first.
    needed: Array = field(np.int64, MAX_SEATS)  # The stamps that each seat still needs.
    wanted: Array = field(np.int64, MAX_SEATS)  # The marks that would earn each seat a stamp.
    wanted_twice: Array = field(np.int64, MAX_SEATS)  # The marks of the face features that it needs twice.
    risks: Array = field(np.float32, HAND)  # For each card in hand, the probability that the next player stamps on it.
    supply: Array = field(np.float32, MAX_MARKS)  # For each mark, the share of the unseen cards that show it.
    next_shows: Array = field(np.float32, MAX_MARKS)  # The probability that a card of the next player's shows it.
    marks: Array = field(np.int32, MAX_KINDS)  # Each kind's marks, in 32 bits.
    # The belief, in units of 1 / CERTAIN: the probability that a given card of the next player's is of each kind.
    chances: Array = field(np.int32, MAX_KINDS)
    winks: Array = field(np.int32, MAX_KINDS)  # The same for winks, and 0 for other kinds.
    discards: Array = field(np.int32, MAX_KINDS)  # The same for other kinds, lowered if the player wants the card.


new_outlook = stack_record(Outlook)


@rule
def in_a_hand(chance: float) -> float:
    """The probability that some card of a hand has a property, from the probability that one given card has it."""
    return 1 - (1 - chance) ** HAND


@rule
def total_over(values: Array, marks: int) -> float:
    """The sum of `values`, which has an entry for each mark, over a set of marks."""
    total = 0.0
    while marks:
        total += values[lowest_bit(marks)]
        marks &= marks - 1
    return total


@rule
def read_faces(kit: Kit, seen: Array, outlook: Outlook) -> None:
    """Fill in what each seat needs and wants, and sort the face features by who needs them, the observer first."""
    keys = stack_floats(NUM_FEATURES)
    order = outlook.order
    all_marks = (1 << kit.num_marks) - 1
    for feature in range(NUM_FEATURES):
        for places in range(MAX_SEATS):
            count = missing(kit, seen, places, feature)
            marks = (IN_EVERY_COLOUR << feature) & all_marks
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
    """The marks that a seat would still want after stamping the face features in `stamped`."""
    return outlook.wanted[places] & ~(stamped * IN_EVERY_COLOUR) | outlook.wanted_twice[places]


@rule
def count_cards(kit: Kit, seen: Array, outlook: Outlook) -> None:
    """Fill in the belief about the next player's hand, by weighting the unseen cards with the odds of `habits.py`."""
    layout = kit.layout
    wanted = outlook.wanted[NEXT]
    odds = stack_floats(MAX_KINDS)
    missed = stack_ints(MAX_MARKS)
    for mark in range(kit.num_marks):
        missed[mark] = min(max(seen[layout.unmatched + mark], 0), 1) * MEMORY
    known = unknown = unseen = centre = 0.0
    for kind in range(kit.num_kinds):
        centre += kit.copies[kind] - (seen[layout.unseen + kind] + seen[layout.hand + kind]) / COPY
        known += seen[layout.held + kind]
    follower = ME if outlook.players == 2 else ACROSS
    twice = outlook.wanted_twice[NEXT]
    habits = stack_floats(NUM_HABITS)
    find_habits(outlook.players, math.inf if known else centre, outlook.needed[NEXT], outlook.needed[follower], habits)
    for kind in range(kit.num_kinds):
        habit = odds_of_holding(kit, kind, wanted, twice, outlook.wanted[follower], missed, habits)
        odds[kind] = (seen[layout.unseen + kind] - seen[layout.held + kind]) * habit
        unknown += odds[kind]
        unseen += seen[layout.unseen + kind]
    each_known = 1 / (COPY * HAND * (outlook.players - 1))
    each_unseen = 1 / max(unseen, TINY)
    each_unknown = (1 - known * each_known) / max(unknown, TINY)
    for kind in range(kit.num_kinds):
        chance = odds[kind] * each_unknown + seen[layout.held + kind] * each_known
        marks = kit.marks[kind]
        parts = chance * CERTAIN if 0 <= chance <= 2 else 0.0
        is_wink = kit.type[kind] == Type.WINK
        outlook.marks[kind] = marks
        outlook.chances[kind] = parts
        outlook.winks[kind] = parts * is_wink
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
    """Write the features that all moves share: the phase, the pile, the winks, and what each seat needs."""
    layout = kit.layout
    players = outlook.players
    pile = seen[layout.draw_pile] / PILE
    at = note(out, 0, (seen[layout.phase + Phase.WINK], players > 2, players > 3, seen[layout.turns_left + 1]))
    at = note(out, at, (pile / 32, min(pile, 8) / 8, seen[layout.passes] * MAX_SEATS == players - 1))
    winks = held_winks = 0.0
    for kind in range(kit.num_kinds):
        winks += seen[layout.unseen + kind] * (kit.type[kind] == Type.WINK)
        held_winks += seen[layout.held + kind] * (kit.type[kind] == Type.WINK)
    at = note(out, at, (winks, held_winks, winks / COPY * HAND / (pile + HAND * (players - 1))))
    # The seats by role: the observer, the next player, the previous one (the same at a table of two), and the one
    # across, who exists only at a table of four.
    seats = (ME, NEXT, players - 1, ACROSS if players == MAX_SEATS else NOBODY)
    for places in seats:
        there = places != NOBODY
        needed = outlook.needed[places]
        wanted = outlook.wanted[places] * there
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
    """Write the features of the cards that stay in hand after the one at index `spent` is played.

    `wanted` and `theirs` are the marks that the observer and the next player want. Returns the next free index, the
    marks that those cards show, and the colours of the winks among them.
    """
    shown = twice = colours = wink_colours = winks = pustules = jokers = useful = safe = spare = 0
    least_risk = 1.0
    least_spare_risk = 1.0
    risk = 0.0
    for other in range(outlook.cards - (spent != NOT_FROM_HAND)):
        place = other + ((other >= spent) & (spent != NOT_FROM_HAND))
        card = outlook.hand[place]
        marks = kit.marks[card]
        is_wink = kit.type[card] == Type.WINK
        is_useful = marks & wanted != 0
        is_safe = (marks & theirs == 0) & (not is_wink)
        twice |= shown & marks
        shown |= marks
        colours |= kit.colours[card]
        wink_colours |= kit.colours[card] * is_wink
        winks += is_wink
        pustules += kit.type[card] == Type.PUSTULE
        jokers += (kit.type[card] == Type.JOKER) & is_useful
        useful += is_useful
        safe += is_safe
        spare += is_safe & (not is_useful)
        risk += outlook.risks[place]
        least_risk = min(least_risk, outlook.risks[place] + is_wink)
        least_spare_risk = min(least_spare_risk, outlook.risks[place] + is_wink + is_useful)
    at = note(out, at, (winks > 0, winks > 1, pustules, jokers, useful / 2, safe / 2, spare / 2))
    at = note(out, at, (risk, least_risk, least_spare_risk, count_bits(colours + 0) / 2, count_bits(twice & wanted)))
    return at, shown, wink_colours


@rule
def add_if(total: np.int32, chance: np.int32, condition: bool) -> np.int32:
    """Add `chance` to `total` if the condition holds. It stays in 32 bits, so that loops over it vectorise."""
    return np.int32(total + (chance if condition else np.int32(0)))


@rule
def share_any(bits: int, others: int) -> bool:
    """Whether two sets of bits overlap, tested in 32 bits."""
    return np.int32(np.int32(bits) & np.int32(others)) != 0


@rule
def note_replies(
    kit: Kit, outlook: Outlook, card: int, theirs: int, after: int, covered: int, wink_colours: int, out: Array, at: int
) -> int:
    """Write the probabilities of what the next player can do once `card` is on top.

    `theirs` are the marks that the next player wants, `after` those that the player after it wants, and `covered` the
    wanted marks in the observer's hand. A reply *stamps* if it earns the next player a stamp, *lures* if it lets the
    observer stamp, *feeds* if it shows a mark in `after`, and is *idle* if it is played for no stamp.
    """
    offered = kit.marks[card] & theirs
    stamping = luring = feeding = playable = winking = harmless = idle = idle_luring = for_wink = np.int32(0)
    for kind in range((kit.num_kinds + AT_A_TIME - 1) & -AT_A_TIME):
        marks = outlook.marks[kind]
        chance = outlook.chances[kind]
        fitting = fits(kit, kind, card)
        stamps = share_any(marks, offered)
        lures = share_any(marks, covered)
        feeds = share_any(marks, after)
        stamping = add_if(stamping, chance, stamps)
        luring = add_if(luring, chance, stamps & lures)
        feeding = add_if(feeding, chance, stamps & feeds)
        playable = add_if(playable, chance, fitting)
        winking = add_if(winking, outlook.winks[kind], fitting)
        harmless = add_if(harmless, chance, fitting & (not feeds))
        idle = add_if(idle, outlook.discards[kind], fitting)
        idle_luring = add_if(idle_luring, outlook.discards[kind], fitting & lures)
        for_wink = add_if(for_wink, outlook.discards[kind], fitting & share_any(kit.colours[kind], wink_colours))
    danger = in_a_hand(stamping / CERTAIN)
    cornered = 1 - in_a_hand((harmless - winking) / CERTAIN)
    all_idle = max(int(idle), 1)
    lure = (1 - danger) * idle_luring / all_idle
    at = note(out, at, (danger, in_a_hand(luring / CERTAIN), in_a_hand(feeding / CERTAIN)))
    at = note(out, at, (in_a_hand(winking / CERTAIN), cornered, 1 - in_a_hand(playable / CERTAIN)))
    return note(out, at, (2 * lure, 4 * lure * cornered, for_wink / all_idle))


@rule
def note_wink(outlook: Outlook, features: int, out: Array, at: int) -> int:
    """Write what the opponents gain if the observer winks for the best of these face features.

    The best is the one that the fewest opponents need. One that completes an opponent's face is the last choice.
    """
    players = outlook.players
    least = 0
    gains = 0
    ends = False
    closeness = 0.0
    for feature in range(NUM_FEATURES if features else 0):
        seats = 0
        completes = False
        nearness = 0.0
        for places in range(1, players):
            if (outlook.wanted[places] >> feature) & 1:
                seats |= 1 << places
                completes = completes or outlook.needed[places] == 1
                nearness += 1 / max(outlook.needed[places] - 1, 1)
        cost = 1 + count_bits(seats) + MAX_SEATS * completes
        if (features >> feature) & 1 and (not least or cost < least):
            least = cost
            gains = seats
            ends = completes
            closeness = nearness
    given = count_bits(gains) / (players - 1)
    return note(out, at, (given, closeness, (gains >> NEXT) & 1, (gains >> (players - 1)) & 1, ends))


@rule
def _preview_move(kit: Kit, outlook: Outlook, action: int) -> tuple[int, int, int, int]:
    """The immediate effects of an action.

    Returns the top card afterwards, the index in the hand of the card played, the face features that the observer
    stamps, and those that a wink gives to everyone.
    """
    card = outlook.top
    spent = NOT_FROM_HAND
    stamped = 0
    winked = 0
    if action < kit.num_kinds:
        card = action
        stamped = matched_features(kit, action, outlook.top) & outlook.wanted[ME]
        for place in range(outlook.cards):
            spent = place if outlook.hand[place] == card else spent
    elif action < kit.num_kinds + NUM_FEATURES:
        stamped = winked = 1 << (action - kit.num_kinds)
    return card, spent, stamped, winked


@rule
def note_move(kit: Kit, seen: Array, outlook: Outlook, action: int, out: Array, at: int) -> int:
    """Write the features of one legal action: what it stamps, the hand that it leaves, and the likely replies."""
    card, spent, stamped, winked = _preview_move(kit, outlook, action)
    marks = kit.marks[card]
    plays_wink = action < kit.num_kinds and kit.type[card] == Type.WINK
    wanted = still_wanted(outlook, ME, stamped)
    theirs = still_wanted(outlook, NEXT, winked)
    after = wanted if outlook.players == 2 else still_wanted(outlook, ACROSS, winked)
    needed = outlook.needed[ME] - count_bits(stamped)
    wins = needed - plays_wink <= 0
    at = note(out, at, (count_bits(stamped), wins, needed <= 1, needed <= 2, plays_wink, action == kit.pass_action))
    at = note_wink(outlook, wanted if plays_wink else winked, out, at)
    at, shown, wink_colours = note_hand(kit, outlook, spent, wanted, theirs, out, at)
    covered = shown & wanted
    offered = marks & theirs
    at = note_replies(kit, outlook, card, theirs, after, covered, wink_colours, out, at)
    at = note(out, at, ((wink_colours != 0) & (needed == 1), kit.colours[card] & wink_colours != 0))
    all_cover = lacked = for_next = for_after = for_me = 0.0
    for feature in outlook.order:
        its = IN_EVERY_COLOUR << feature
        cover = 0.0
        supply = 0.0
        risk = 0.0
        recency = 0.0
        for mark in range(feature, kit.num_marks, NUM_FEATURES):
            cover += outlook.supply[mark] * np.float32((covered >> mark) & 1)
            supply += outlook.supply[mark] * np.float32((marks >> mark) & 1)
            risk += outlook.next_shows[mark] * np.float32((offered >> mark) & 1)
            recency += seen[kit.layout.unmatched + mark] * np.float32((offered >> mark) & 1)
        at = note(out, at, ((stamped >> feature) & 1, marks & its != 0, count_bits(shown & its) / 2))
        at = note(out, at, (covered & its != 0, 6 * cover, 6 * risk))
        all_cover += cover
        lacked += recency
        for_next += supply * ((theirs >> feature) & 1)
        for_after += supply * ((after >> feature) & 1)
        for_me += supply * ((wanted >> feature) & 1)
    at = note(out, at, (3 * all_cover, offered != 0, lacked / max(count_bits(offered), 1), marks & covered != 0))
    return note(out, at, (6 * for_next, 6 * for_after, 6 * for_me))


@rule
def _read_table(kit: Kit, seen: Array, outlook: Outlook) -> None:
    """Fill in the parts of the outlook that are certain: the seats, the top card, the hand and the faces."""
    outlook.players = 2 + (seen[kit.layout.seats + 2] > 0) + (seen[kit.layout.seats + 3] > 0)
    outlook.top = top_card(kit, seen)
    outlook.cards = list_hand(kit, seen, outlook.hand[:])
    read_faces(kit, seen, outlook)


@rule
def take_notes(kit: Kit, seen: Array, mask: Array, position: Array, moves: Array) -> int:
    """Write the features of the position and of each legal move. Returns how many the position has."""
    outlook = new_outlook()
    at = 0
    _read_table(kit, seen, outlook)
    count_cards(kit, seen, outlook)
    for action in range(len(mask)):
        if mask[action]:
            at = note_move(kit, seen, outlook, action, moves, at)
    return note_position(kit, seen, outlook, position)


LENS = Lens(take_notes, position_notes=74, move_notes=65)
