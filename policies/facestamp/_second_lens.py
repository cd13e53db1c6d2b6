"""FaceStamp's second lens: the first, with the next hand read from its tells, and a look at this seat's next turn."""

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import count_bits
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.rules import fits
from ludogym.envs.facestamp.state import HAND, MAX_KINDS, Kit
from ludogym.policies._inference.stack import _stack_words
from ludogym.policies.facestamp._signs import in_blocks, read_signs
from ludogym.policies.facestamp.lens import (
    ACROSS,
    CERTAIN,
    ME,
    NEXT,
    RELUCTANCE,
    Outlook,
    _foresee,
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
FEATURES_AT = 8  # A card's hooks are its colours, and from this bit on its features. Cards that share one fit.


@rule
def read_next_hand(kit: Kit, seen: Array, outlook: Outlook) -> None:
    """In place of the first lens's `count_cards`. Its sums are of whole numbers, so that they run in vectors."""
    unseen, held, odds = _stack_words(MAX_KINDS), _stack_words(MAX_KINDS), _stack_words(MAX_KINDS)
    all_unseen, known = read_signs(kit, seen, outlook, unseen, held, odds)
    unknown, wanted, hidden = np.int32(0), outlook.wanted[NEXT], HAND * (outlook.players - 1)
    for kind in range(in_blocks(kit)):
        odds[kind] *= unseen[kind] - held[kind]
        unknown = np.int32(unknown + odds[kind])
    each_known = np.float32(CERTAIN / hidden)
    each_unknown = np.float32(max(1 - known / hidden, 0) * CERTAIN / max(int(unknown), 1))
    for kind in range(in_blocks(kit)):
        chance = np.float32(odds[kind]) * each_unknown + np.float32(held[kind]) * each_known
        chance, marks = min(max(chance, np.float32(0)), np.float32(CERTAIN)), kit.marks[kind]
        is_wink = kit.type[kind] == Type.WINK
        idle = chance * np.float32(RELUCTANCE) if share_any(marks, wanted) else chance
        outlook.marks[kind], outlook.chances[kind] = marks, np.int32(chance)
        outlook.winks[kind] = np.int32(chance) if is_wink else np.int32(0)
        outlook.discards[kind] = np.int32(0) if is_wink else np.int32(idle)
    each_unseen = 1 / max(all_unseen, 1)
    for mark in range(kit.num_marks):
        copies = chances = np.int32(0)
        for kind in range(in_blocks(kit)):
            shown = share_any(outlook.marks[kind], 1 << mark)
            copies, chances = add_if(copies, unseen[kind], shown), add_if(chances, outlook.chances[kind], shown)
        outlook.supply[mark], outlook.next_shows[mark] = copies * each_unseen, chances / CERTAIN
    for place in range(outlook.cards):
        offered = kit.marks[outlook.hand[place]] & wanted
        outlook.risks[place] = in_a_hand(min(total_over(outlook.next_shows, offered), 1.0))


@rule
def hooks_of(kit: Kit, card: int) -> int:
    return kit.colours[card] | kit.features[card] << FEATURES_AT


@rule
def note_next_turn(kit: Kit, outlook: Outlook, action: int, out: Array, at: int) -> int:
    """How the cards that stay in hand meet the top card to come.

    At a table of two that is the reply to this move. Elsewhere it is a card like any that the next player holds.
    """
    card, spent, stamped, winked = _foresee(kit, outlook, action)
    wanted, theirs = still_wanted(outlook, ME, stamped), still_wanted(outlook, NEXT, winked)
    after, crowd = wanted if outlook.players == 2 else still_wanted(outlook, ACROSS, winked), outlook.players > 2
    safe = fairly_safe = spare = covered = safely_covered = 0
    for place in range(outlook.cards):
        held, stays = outlook.hand[place], place != spent
        marks, hooks = kit.marks[held] * stays, hooks_of(kit, held) * (stays & (kit.type[held] != Type.WINK))
        is_safe, low = marks & theirs == 0, outlook.risks[place] < LOW_RISK
        safe, fairly_safe = safe | hooks * is_safe, fairly_safe | hooks * low
        spare, covered = spare | hooks * (low & (marks & wanted == 0)), covered | marks & wanted
        safely_covered |= (marks & wanted) * low
    offered = kit.marks[card] & theirs
    stamping = answered = parried = calm = no_safe = no_fair = no_spare = feeding = fed = fed_safely = np.int32(0)
    for kind in range(in_blocks(kit)):
        marks, hooks, chance = outlook.marks[kind], hooks_of(kit, kind), outlook.chances[kind]
        stamps, lures, feeds = share_any(marks, offered), share_any(marks, covered), share_any(marks, wanted)
        stamping, answered = add_if(stamping, chance, stamps), add_if(answered, chance, stamps & lures)
        parried = add_if(parried, chance, stamps & (lures | share_any(hooks, fairly_safe)))
        idle, comes = outlook.discards[kind], (fits(kit, kind, card) & (not stamps)) | crowd
        quiet = comes & (not feeds)
        calm, no_safe = add_if(calm, idle, quiet), add_if(no_safe, idle, quiet & (not share_any(hooks, safe)))
        no_fair = add_if(no_fair, idle, quiet & (not share_any(hooks, fairly_safe)))
        no_spare = add_if(no_spare, idle, quiet & (not share_any(hooks, spare)))
        feeding, fed = add_if(feeding, idle, comes & feeds), add_if(fed, idle, comes & lures)
        fed_safely = add_if(fed_safely, idle, comes & share_any(marks, safely_covered))
    danger, each_stamp = in_a_hand(stamping / CERTAIN), 1 / max(int(stamping), 1)
    each_calm, each_feeding, cornered = 1 / max(int(calm), 1), 1 / max(int(feeding), 1), 1 - in_a_hand(calm / CERTAIN)
    at = note(out, at, (answered * each_stamp, danger * (1 - parried * each_stamp), 2 * no_safe * each_calm))
    at = note(out, at, (2 * no_fair * each_calm, 2 * no_spare * each_calm, fed * each_feeding))
    at = note(out, at, (fed_safely * each_feeding, 2 * (1 - danger) * cornered * fed * each_feeding))
    needs = outlook.needed[NEXT] - count_bits(winked & outlook.wanted[NEXT])
    return note(out, at, (danger / max(needs, 1), danger * (needs == 1), danger * (offered & after != 0)))


@rule
def take_notes(kit: Kit, seen: Array, mask: Array, position: Array, moves: Array) -> int:
    outlook, at = new_outlook(), 0
    _read_table(kit, seen, outlook)
    read_next_hand(kit, seen, outlook)
    for action in range(len(mask)):
        if mask[action]:
            at = note_next_turn(kit, outlook, action, moves, note_move(kit, seen, outlook, action, moves, at))
    winks = useful = feeding = np.int32(0)
    follower_wants = outlook.wanted[ME if outlook.players == 2 else ACROSS]
    for kind in range(in_blocks(kit)):
        marks, chance, winks = outlook.marks[kind], outlook.chances[kind], np.int32(winks + outlook.winks[kind])
        useful = add_if(useful, chance, share_any(marks, outlook.wanted[NEXT]))
        feeding = add_if(feeding, chance, share_any(marks, follower_wants))
    at, lead = note_position(kit, seen, outlook, position), outlook.needed[NEXT] - outlook.needed[ME]
    at = note(position, at, (in_a_hand(winks / CERTAIN), 2 * useful / CERTAIN, 2 * feeding / CERTAIN))
    return note(position, at, (lead > 0, lead < 0, kit.num_marks / 8))


LENS = Lens(take_notes, position_notes=80, move_notes=76, integers=True)
