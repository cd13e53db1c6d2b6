"""What a network reads of BeffaBabbo. A move is described with the character and the column that it acts on."""

import math

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array, Record, field
from ludogym.envs.authoring.table import NOBODY
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import after
from ludogym.envs.beffababbo.state import (
    CARD_WIDTH,
    CIRCLE,
    DECK,
    EXPERT,
    FEW,
    GIFT,
    MANY,
    OPEN,
    OWNER_AT,
    POLICE,
    ROWS,
    SAFE,
    VALUE_AT,
    WAITING_SEEN,
    Kit,
    Phase,
)
from ludogym.policies._inference.stack import stack_record
from ludogym.policies.beffababbo.reading import ME, chosen_thief, gifts_won, is_filled, standing, which
from ludogym.policies.lens import Lens, note

# Cards are counted by type, but thieves by whom they serve. From POWERS on, those with a value count again, by it.
POWERS = Type.THIEF + CIRCLE
COUNTS = POWERS + Type.THIEF - Type.BOMB + CIRCLE
SELFISH, GENEROUS = 3.0, 0.3  # The odds of a gift in a player's own column, and in another's, against chance.


class Outlook(Record):
    """What all of a position's moves are judged against."""

    phase: int = field(np.int64)
    first: int = field(np.int64)
    row: int = field(np.int64)
    column: int = field(np.int64)
    chances: Array = field(np.float32, CIRCLE)  # Each character's rough chance of winning,
    stakes: Array = field(np.float32, CIRCLE)  # and what one more gift for it does to ours, against one more for us.
    hand: Array = field(np.float32, COUNTS)
    unseen: Array = field(np.float32, COUNTS)  # As shares.
    gifts: Array = field(np.float32, CIRCLE, ROWS + 1)  # The gifts to expect among so many parcels from a column's top.


new_outlook = stack_record(Outlook)


@rule
def weigh_score(kit: Kit, seen: Array, outlook: Outlook) -> None:
    left, chances, total = abs(seen[kit.layout.gifts_left]) / MANY, outlook.chances, 0.0
    for character in range(CIRCLE):
        lead = gifts_won(kit, seen, character) - gifts_won(kit, seen, ME)
        lead -= 0.15 * left * (1 - seen[kit.layout.players + character])
        chances[character] = math.exp(min(max(lead / (0.6 + math.sqrt(left)), -30), 30))
        total += chances[character]
    for character in range(CIRCLE):
        outlook.stakes[character] = 1 if character == ME else -chances[character] / (total - 1)
        chances[character] /= total


@rule
def count_cards(kit: Kit, seen: Array, outlook: Outlook) -> float:
    """Returns how many cards are unseen."""
    total = 0.0
    for kind in range(kit.num_kinds):
        held = seen[kit.layout.hand + kind] / FEW
        unseen = seen[kit.layout.unseen + kind] / (MANY if kind == GIFT else FEW)
        type, total = kit.type[kind], total + unseen
        outlook.hand[type + kit.owner[kind]] += held
        outlook.unseen[type + kit.owner[kind]] += unseen
        if type >= Type.BOMB:
            power = POWERS + type - Type.BOMB + kit.owner[kind]
            outlook.hand[power] += held * kit.value[kind]
            outlook.unseen[power] += unseen * kit.value[kind]
    for count in range(COUNTS):
        outlook.unseen[count] /= max(total, 1)
    return total


@rule
def guess_gifts(kit: Kit, seen: Array, outlook: Outlook) -> None:
    share = outlook.unseen[GIFT]
    for column in range(CIRCLE):
        sums, depth = outlook.gifts[column], 0
        for row in range(ROWS - 1, -1, -1):
            if is_filled(kit, seen, column, row):
                placer = after(outlook.first, row)
                odds = 1.0 if not seen[kit.layout.players + placer] else SELFISH if placer == column else GENEROUS
                gift = seen[kit.layout.my_parcels + column * CARD_WIDTH + GIFT] if placer == ME else odds * share
                sums[depth + 1], depth = sums[depth] + min(gift, 1 if placer == ME else 0.9), depth + 1
        for deeper in range(depth + 1, ROWS + 1):
            sums[deeper] = sums[depth]


@rule
def gifts_on_top(outlook: Outlook, column: int, count: int) -> float:
    return outlook.gifts[column, min(max(count, 0), ROWS)]


@rule
def depth_of(kit: Kit, seen: Array, outlook: Outlook, column: int, placer: int) -> int:
    """Where the placer's parcel lies in a column: 1 on top, and 0 if it is not there."""
    its_row, depth = after(placer, -outlook.first), 0
    for row in range(its_row, ROWS):
        depth += is_filled(kit, seen, column, row)
    return depth * is_filled(kit, seen, column, its_row)


@rule
def note_card(seen: Array, start: int, out: Array, at: int) -> int:
    """A parcel that this seat knows. The last feature is a thief's value if it serves this seat."""
    value = seen[start + VALUE_AT]
    at = note(out, at, (seen[start + GIFT], seen[start + EXPERT], seen[start + POLICE]))
    at = note(out, at, (value * seen[start + Type.BOMB], value * seen[start + Type.COURIER]))
    return note(out, at, (value * seen[start + Type.THIEF], value * seen[start + OWNER_AT + ME]))


@rule
def note_position(kit: Kit, seen: Array, outlook: Outlook, unseen: float, out: Array) -> int:
    layout, at = kit.layout, 0
    for phase in range(Phase.TURN.value):
        at = note(out, at, (outlook.phase == phase,))
    for place in range(1, CIRCLE):
        at = note(out, at, (outlook.first == place, outlook.row == place, seen[layout.column + place]))
    left, deck = seen[layout.gifts_left] / MANY, seen[layout.sizes + DECK] / MANY
    at = note(out, at, (math.log1p(abs(left)) / 2, seen[layout.gifts_left + 1], left < 1, left < 2, min(deck, 24) / 8))
    at = note(out, at, (seen[layout.thief_attack], seen[layout.rounds_left], seen[layout.rounds_left + 1]))
    lead = min(seen[layout.lead], seen[layout.lead + 1], seen[layout.lead + 2])
    at = note(out, at, (lead, lead > 0, lead < 0, min(unseen, 40) / 16, min(seen[layout.aside + GIFT], 2)))
    for count in range(COUNTS):
        at = note(out, at, (min(outlook.hand[count], 6) / 2, 4 * outlook.unseen[count]))
    for character in range(CIRCLE):
        at = note(out, at, (outlook.chances[character], min(seen[layout.sizes + character], 5)))
        at = note(out, at, (gifts_on_top(outlook, character, 1), gifts_on_top(outlook, character, ROWS)))
        at = note(out, at, (standing(kit, seen, OPEN, character, 0) > 0, standing(kit, seen, OPEN, character, 1) > 0))
        at = note(out, at, (min(gifts_won(kit, seen, character), 3) / 3, min(seen[layout.waiting + character], 2)))
        at = note(out, at, (depth_of(kit, seen, outlook, character, character) / 2,))
        at = note_card(seen, layout.my_parcels + character * CARD_WIDTH, out, at)
        if character != ME:
            at = note(out, at, (seen[layout.players + character], seen[layout.lead + character - 1]))
            at = note(out, at, (seen[layout.around_mine + 2 * character],))
    # The waiting parcels: the next, if it is known, and what this seat knows of them all.
    at = note(out, at, (standing(kit, seen, SAFE, ME, 0) > 0, standing(kit, seen, SAFE, ME, 1) > 0))
    at = note(out, at, (seen[layout.courier], seen[layout.courier + 1], seen[layout.waiting_origin + DECK]))
    at = note_card(seen, layout.waiting_card + 0, out, at)
    from_deck = gifts = harmful = 0.0
    for depth in range(WAITING_SEEN):
        card = layout.waiting_card + depth * CARD_WIDTH
        from_deck += seen[layout.waiting_origin + depth * (DECK + 1) + DECK]
        gifts += seen[card + GIFT]
        harmful += seen[card + Type.BOMB] + seen[card + Type.THIEF] - seen[card + OWNER_AT + ME]
    return note(out, at, (from_deck / 2, gifts, harmful))


@rule
def effect(outlook: Outlook, type: int, value: int, owner: int, column: int) -> float:
    """What a card on top of a column is worth, in gifts for this seat."""
    if type == Type.GIFT:
        return outlook.stakes[column] + 0.0
    if type == Type.BOMB:
        return -outlook.stakes[column] * gifts_on_top(outlook, column, value) + 0.0
    if type == Type.THIEF:
        return (outlook.stakes[owner] - outlook.stakes[column]) * gifts_on_top(outlook, column, value) + 0.0
    return 0.0


@rule
def best_victim(kit: Kit, seen: Array, outlook: Outlook, value: int, owner: int) -> int:
    victim, most = ME + 1, -math.inf
    for rival in range(1, CIRCLE):
        gain = effect(outlook, Type.THIEF.value, value, owner, rival) * (standing(kit, seen, OPEN, rival, 1) == 0)
        if gain > most:
            victim, most = rival, gain
    return victim


@rule
def note_target(kit: Kit, seen: Array, outlook: Outlook, target: int, value: int, out: Array, at: int) -> int:
    """The character that a move acts on, and what a card of this value would reach in its column."""
    layout, place = kit.layout, after(target, -outlook.first)
    lead = seen[layout.lead + target - 1] if target != ME else 0.0
    at = note(out, at, (target == ME, target == 1, target == CIRCLE - 1, 1 - seen[layout.players + target]))
    at = note(out, at, (outlook.chances[target], outlook.stakes[target], lead, place / 3, place == CIRCLE - 1))
    at = note(out, at, (min(seen[layout.sizes + target], 5), min(gifts_won(kit, seen, target), 3) / 3))
    at = note(out, at, (standing(kit, seen, OPEN, target, 0) > 0, standing(kit, seen, OPEN, target, 1) > 0))
    at = note(out, at, (standing(kit, seen, SAFE, target, 0) + standing(kit, seen, SAFE, target, 1),))
    theirs, mine = depth_of(kit, seen, outlook, target, target), depth_of(kit, seen, outlook, target, ME)
    at = note(out, at, (theirs == 1, theirs > 1, 0 < theirs <= value, mine == 1, 0 < mine <= value))
    at = note(out, at, (gifts_on_top(outlook, target, value), gifts_on_top(outlook, target, ROWS)))
    card = layout.my_parcels + target * CARD_WIDTH
    harmful = seen[card + Type.BOMB] + seen[card + Type.THIEF]
    return note(out, at, (harmful * (mine <= value + 1), seen[card + Type.COURIER] * (mine <= value + 1)))


@rule
def _read_move(kit: Kit, seen: Array, outlook: Outlook, action: int) -> tuple[int, int, int, int, float]:
    """Its card's type, value and owner, the character that it acts on, and the like cards that stay in hand."""
    phase, column = outlook.phase, outlook.column
    type, value, owner, target, copies = NOBODY, 0, ME, column if phase == Phase.PLACE else ME, 0.0
    if action < kit.num_kinds:
        type, value, owner = kit.type[action] + 0, kit.value[action] + 0, kit.owner[action] + 0
        copies = outlook.hand[type + owner] - 1
        if phase == Phase.ATTACK:
            target = best_victim(kit, seen, outlook, value, owner)
    elif action < kit.pass_action:
        target = action - kit.num_kinds
        if phase == Phase.ATTACK_TARGET:
            power, owner = chosen_thief(kit, seen)
            type, value = Type.THIEF.value, 1 + (power > 1) + (power > 2) + (power > 3)
    return type, value, owner, target, copies


@rule
def note_move(kit: Kit, seen: Array, outlook: Outlook, action: int, out: Array, at: int) -> int:
    phase, column = outlook.phase, outlook.column
    type, value, owner, target, copies = _read_move(kit, seen, outlook, action)
    for each in range(Type.THIEF + 1):
        at = note(out, at, (type == each,))
    is_thief, is_courier = type == Type.THIEF, type == Type.COURIER
    at = note(out, at, (action == kit.pass_action, value > 1, value > 2, min(copies, 3) / 2, copies > 0))
    at = note(out, at, (is_thief and owner == ME, is_thief and owner == target, is_thief * outlook.chances[owner]))
    at = note(out, at, (is_thief * outlook.stakes[owner], is_courier * value * outlook.stakes[target] / 2))
    at = note_target(kit, seen, outlook, target, value * (is_thief or type == Type.BOMB), out, at)
    later = 0.0  # What the card could do instead, in a column still to come.
    for other in range(column + 1, CIRCLE if phase == Phase.PLACE else 0):
        later = max(later, effect(outlook, type, value, owner, other))
    at = note(out, at, (effect(outlook, type, value, owner, target), later))
    # A defence: whether one stands already, and whether the parcel to turn is known to be what it stops.
    needed = known = 0.0
    if EXPERT <= type <= POLICE and phase != Phase.PLACE:
        zone = SAFE if phase == Phase.DEFEND_SAFE else OPEN
        threat = Type.BOMB.value if type == EXPERT else Type.THIEF.value
        needed = 1.0 * (standing(kit, seen, zone, ME, type - EXPERT) == 0)
        mine = after(outlook.first, outlook.row) == ME
        known = seen[kit.layout.waiting_card + threat] if zone == SAFE else seen[kit.layout.my_parcels + threat] * mine
    return note(out, at, (needed, needed * known))


@rule
def _read_table(kit: Kit, seen: Array, outlook: Outlook) -> float:
    """Returns how many cards are unseen."""
    layout = kit.layout
    outlook.phase, outlook.first = which(seen, layout.phase, Phase.TURN.value), which(seen, layout.first, CIRCLE)
    outlook.row, outlook.column = which(seen, layout.row, ROWS), which(seen, layout.column, CIRCLE)
    weigh_score(kit, seen, outlook)
    return count_cards(kit, seen, outlook)


@rule
def take_notes(kit: Kit, seen: Array, mask: Array, position: Array, moves: Array) -> int:
    outlook, at = new_outlook(), 0
    unseen = _read_table(kit, seen, outlook)
    guess_gifts(kit, seen, outlook)
    for action in range(len(mask)):
        if mask[action]:
            at = note_move(kit, seen, outlook, action, moves, at)
    return note_position(kit, seen, outlook, unseen, position)


LENS = Lens(take_notes, position_notes=148, move_notes=43)
