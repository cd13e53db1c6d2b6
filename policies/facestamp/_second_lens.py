"""FaceStamp's second lens (feature extractor). It adds two things to the first, which is in `lens.py`.

Its belief about the next player's hand comes from the fitted model in `_hand_belief.py`, and each move has further
features that look ahead to the observer's next turn. Released networks depend on every feature, so none may change.
"""

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import count_bits
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.rules import fits
from ludogym.envs.facestamp.state import HAND, MAX_KINDS, Kit
from ludogym.policies._inference.stack import _stack_words
from ludogym.policies.facestamp._hand_belief import estimate_odds, in_blocks
from ludogym.policies.facestamp.lens import (
    ACROSS,
    CERTAIN,
    ME,
    NEXT,
    RELUCTANCE,
    Outlook,
    _preview_move,
    _read_table,
    add_if,
    in_a_hand,
    new_outlook,
    note_move,
    note_position,
    share_any,
    still_wanted,
    total_over,
)
from ludogym.policies.lens import Lens, note

LOW_RISK = 0.2
FEATURES_AT = 8  # In `matching_bits`, the colours come first, and the face features start at this bit.


@rule
def read_next_hand(kit: Kit, seen: Array, outlook: Outlook) -> None:
    """Fill in the belief about the next player's hand, in place of the first lens's `count_cards`.

    The sums are of integers, so that the loops vectorise.
    """
    unseen = _stack_words(MAX_KINDS)
    held = _stack_words(MAX_KINDS)
    odds = _stack_words(MAX_KINDS)
    all_unseen, known = estimate_odds(kit, seen, outlook, unseen, held, odds)
    unknown = np.int32(0)
    wanted = outlook.wanted[NEXT]
    hidden = HAND * (outlook.players - 1)
    for kind in range(in_blocks(kit)):
        odds[kind] *= unseen[kind] - held[kind]
        unknown = np.int32(unknown + odds[kind])
    each_known = np.float32(CERTAIN / hidden)
    each_unknown = np.float32(max(1 - known / hidden, 0) * CERTAIN / max(int(unknown), 1))
    for kind in range(in_blocks(kit)):
        chance = np.float32(odds[kind]) * each_unknown + np.float32(held[kind]) * each_known
        chance = min(max(chance, np.float32(0)), np.float32(CERTAIN))
        marks = kit.marks[kind]
        is_wink = kit.type[kind] == Type.WINK
        idle = chance * np.float32(RELUCTANCE) if share_any(marks, wanted) else chance
        outlook.marks[kind] = marks
        outlook.chances[kind] = np.int32(chance)
        outlook.winks[kind] = np.int32(chance) if is_wink else np.int32(0)
        outlook.discards[kind] = np.int32(0) if is_wink else np.int32(idle)
    each_unseen = 1 / max(all_unseen, 1)
    for mark in range(kit.num_marks):
        copies = chances = np.int32(0)
        for kind in range(in_blocks(kit)):
            shown = share_any(outlook.marks[kind], 1 << mark)
            copies = add_if(copies, unseen[kind], shown)
            chances = add_if(chances, outlook.chances[kind], shown)
        outlook.supply[mark] = copies * each_unseen
        outlook.next_shows[mark] = chances / CERTAIN
    for place in range(outlook.cards):
        offered = kit.marks[outlook.hand[place]] & wanted
        outlook.risks[place] = in_a_hand(min(total_over(outlook.next_shows, offered), 1.0))


@rule
def matching_bits(kit: Kit, card: int) -> int:
    """A card's colours and face features as one set of bits. Cards that share a bit can be played on each other."""
    return kit.colours[card] | kit.features[card] << FEATURES_AT


@rule
def write_next_turn_features(kit: Kit, outlook: Outlook, action: int, out: Array, at: int) -> int:
    """Write how well the hand that an action leaves will meet the top card of the observer's next turn.

    At a table of two, that top card is the next player's reply to this action. At a larger table it is modelled as any
    card that the next player might hold. A card in hand is *safe* if it shows no mark that the next player wants,
    *fairly safe* if its risk is below LOW_RISK, and *spare* if it is fairly safe and of no use to the observer.
    """
    card, spent, stamped, winked = _preview_move(kit, outlook, action)
    wanted = still_wanted(outlook, ME, stamped)
    theirs = still_wanted(outlook, NEXT, winked)
    after = wanted if outlook.players == 2 else still_wanted(outlook, ACROSS, winked)
    crowd = outlook.players > 2
    safe = fairly_safe = spare = covered = safely_covered = 0
    for place in range(outlook.cards):
        held = outlook.hand[place]
        stays = place != spent
        marks = kit.marks[held] * stays
        bits = matching_bits(kit, held) * (stays & (kit.type[held] != Type.WINK))
        is_safe = marks & theirs == 0
        low = outlook.risks[place] < LOW_RISK
        safe |= bits * is_safe
        fairly_safe |= bits * low
        spare |= bits * (low & (marks & wanted == 0))
        covered |= marks & wanted
        safely_covered |= (marks & wanted) * low
    offered = kit.marks[card] & theirs
    stamping = answered = parried = calm = no_safe = no_fair = no_spare = feeding = fed = fed_safely = np.int32(0)
    for kind in range(in_blocks(kit)):
        marks = outlook.marks[kind]
        bits = matching_bits(kit, kind)
        chance = outlook.chances[kind]
        stamps = share_any(marks, offered)
        lures = share_any(marks, covered)
        feeds = share_any(marks, wanted)
        stamping = add_if(stamping, chance, stamps)
        answered = add_if(answered, chance, stamps & lures)
        parried = add_if(parried, chance, stamps & (lures | share_any(bits, fairly_safe)))
        idle = outlook.discards[kind]
        comes = (fits(kit, kind, card) & (not stamps)) | crowd
        quiet = comes & (not feeds)
        calm = add_if(calm, idle, quiet)
        no_safe = add_if(no_safe, idle, quiet & (not share_any(bits, safe)))
        no_fair = add_if(no_fair, idle, quiet & (not share_any(bits, fairly_safe)))
        no_spare = add_if(no_spare, idle, quiet & (not share_any(bits, spare)))
        feeding = add_if(feeding, idle, comes & feeds)
        fed = add_if(fed, idle, comes & lures)
        fed_safely = add_if(fed_safely, idle, comes & share_any(marks, safely_covered))
    danger = in_a_hand(stamping / CERTAIN)
    each_stamp = 1 / max(int(stamping), 1)
    each_calm = 1 / max(int(calm), 1)
    each_feeding = 1 / max(int(feeding), 1)
    cornered = 1 - in_a_hand(calm / CERTAIN)
    at = note(out, at, (answered * each_stamp, danger * (1 - parried * each_stamp), 2 * no_safe * each_calm))
    at = note(out, at, (2 * no_fair * each_calm, 2 * no_spare * each_calm, fed * each_feeding))
    at = note(out, at, (fed_safely * each_feeding, 2 * (1 - danger) * cornered * fed * each_feeding))
    needs = outlook.needed[NEXT] - count_bits(winked & outlook.wanted[NEXT])
    return note(out, at, (danger / max(needs, 1), danger * (needs == 1), danger * (offered & after != 0)))


@rule
def extract_features(kit: Kit, seen: Array, mask: Array, position: Array, moves: Array) -> int:
    """Write the features of the position and of each legal move. Returns how many the position has."""
    outlook = new_outlook()
    at = 0
    _read_table(kit, seen, outlook)
    read_next_hand(kit, seen, outlook)
    for action in range(len(mask)):
        if mask[action]:
            at = write_next_turn_features(kit, outlook, action, moves, note_move(kit, seen, outlook, action, moves, at))
    winks = useful = feeding = np.int32(0)
    follower_wants = outlook.wanted[ME if outlook.players == 2 else ACROSS]
    for kind in range(in_blocks(kit)):
        marks = outlook.marks[kind]
        chance = outlook.chances[kind]
        winks = np.int32(winks + outlook.winks[kind])
        useful = add_if(useful, chance, share_any(marks, outlook.wanted[NEXT]))
        feeding = add_if(feeding, chance, share_any(marks, follower_wants))
    at = note_position(kit, seen, outlook, position)
    lead = outlook.needed[NEXT] - outlook.needed[ME]
    at = note(position, at, (in_a_hand(winks / CERTAIN), 2 * useful / CERTAIN, 2 * feeding / CERTAIN))
    return note(position, at, (lead > 0, lead < 0, kit.num_marks / 8))


LENS = Lens(extract_features, position_notes=80, move_notes=76, integers=True)
