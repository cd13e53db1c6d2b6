"""BeffaBabbo's first lens: a feature extractor that describes the position, and each legal move, for a network.

A move's features describe its card, and the character and column that it acts on. Released networks depend on every
feature, so none may change.

In the names here, *notes* are the network's features. Each `note_*` function writes some into `out`, from index `at` if
it takes one, and returns the next free index. `reading.py` explains the other terms.
"""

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

# The layout of `Outlook.hand` and `Outlook.unseen`: a count for each type of card, with thieves split by whom they
# steal for. From index POWERS on, the bombs, couriers and thieves are counted again, weighted by their values.
POWERS = Type.THIEF + CIRCLE
COUNTS = POWERS + Type.THIEF - Type.BOMB + CIRCLE
SELFISH = 3.0  # How much likelier than chance it is that a parcel in its placer's own column is a gift.
GENEROUS = 0.3  # The same for a parcel that a player put in another's column.


class Outlook(Record):
    """What is computed once for a position, and shared by the features of all its moves."""

    phase: int = field(np.int64)
    first: int = field(np.int64)
    row: int = field(np.int64)
    column: int = field(np.int64)
    chances: Array = field(np.float32, CIRCLE)  # Each character's rough probability of winning.
    stakes: Array = field(np.float32, CIRCLE)  # What a gift for each is worth to the observer, whose own is worth 1.
    hand: Array = field(np.float32, COUNTS)
    unseen: Array = field(np.float32, COUNTS)  # As shares of all the unseen cards.
    gifts: Array = field(np.float32, CIRCLE, ROWS + 1)  # By column and n: the expected gifts in its top n parcels.


new_outlook = stack_record(Outlook)


@rule
def weigh_score(kit: Kit, seen: Array, outlook: Outlook) -> None:
    """Fill in each character's rough probability of winning, a softmax of the leads, and the stakes that follow."""
    left = abs(seen[kit.layout.gifts_left]) / MANY
    chances = outlook.chances
    total = 0.0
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
    """Fill in the counts of the hand and the shares of the unseen cards. Returns how many cards are unseen."""
    total = 0.0
    for kind in range(kit.num_kinds):
        held = seen[kit.layout.hand + kind] / FEW
        unseen = seen[kit.layout.unseen + kind] / (MANY if kind == GIFT else FEW)
        type = kit.type[kind]
        total += unseen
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
    """Fill in the expected gifts in each column, from who placed each parcel and whose column it is."""
    share = outlook.unseen[GIFT]
    for column in range(CIRCLE):
        sums = outlook.gifts[column]
        depth = 0
        for row in range(ROWS - 1, -1, -1):
            if is_filled(kit, seen, column, row):
                placer = after(outlook.first, row)
                odds = 1.0 if not seen[kit.layout.players + placer] else SELFISH if placer == column else GENEROUS
                gift = seen[kit.layout.my_parcels + column * CARD_WIDTH + GIFT] if placer == ME else odds * share
                sums[depth + 1] = sums[depth] + min(gift, 1 if placer == ME else 0.9)
                depth += 1
        for deeper in range(depth + 1, ROWS + 1):
            sums[deeper] = sums[depth]


@rule
def gifts_on_top(outlook: Outlook, column: int, count: int) -> float:
    """The expected number of gifts among the top `count` parcels of a column."""
    return outlook.gifts[column, min(max(count, 0), ROWS)]


@rule
def depth_of(kit: Kit, seen: Array, outlook: Outlook, column: int, placer: int) -> int:
    """Where the placer's parcel lies in a column: 1 on top, and 0 if it is not there."""
    its_row = after(placer, -outlook.first)
    depth = 0
    for row in range(its_row, ROWS):
        depth += is_filled(kit, seen, column, row)
    return depth * is_filled(kit, seen, column, its_row)


@rule
def note_card(seen: Array, start: int, out: Array, at: int) -> int:
    """Write the features of a parcel that the observer knows, and whose section begins at `start`.

    The last feature is a thief's value if it steals for the observer.
    """
    value = seen[start + VALUE_AT]
    at = note(out, at, (seen[start + GIFT], seen[start + EXPERT], seen[start + POLICE]))
    at = note(out, at, (value * seen[start + Type.BOMB], value * seen[start + Type.COURIER]))
    return note(out, at, (value * seen[start + Type.THIEF], value * seen[start + OWNER_AT + ME]))


@rule
def note_position(kit: Kit, seen: Array, outlook: Outlook, unseen: float, out: Array) -> int:
    """Write the features that all moves share: the phase, the score, the cards, and each character's zones."""
    layout = kit.layout
    at = 0
    for phase in range(Phase.TURN.value):
        at = note(out, at, (outlook.phase == phase,))
    for place in range(1, CIRCLE):
        at = note(out, at, (outlook.first == place, outlook.row == place, seen[layout.column + place]))
    left = seen[layout.gifts_left] / MANY
    deck = seen[layout.sizes + DECK] / MANY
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
    """What a card on top of a column is worth to the observer, in gifts. `owner` is whom a thief steals for."""
    if type == Type.GIFT:
        return outlook.stakes[column] + 0.0
    if type == Type.BOMB:
        return -outlook.stakes[column] * gifts_on_top(outlook, column, value) + 0.0
    if type == Type.THIEF:
        return (outlook.stakes[owner] - outlook.stakes[column]) * gifts_on_top(outlook, column, value) + 0.0
    return 0.0


@rule
def best_victim(kit: Kit, seen: Array, outlook: Outlook, value: int, owner: int) -> int:
    """The rival whom a thief of this value and owner would best attack. Police make an attack worthless."""
    victim = ME + 1
    most = -math.inf
    for rival in range(1, CIRCLE):
        gain = effect(outlook, Type.THIEF.value, value, owner, rival) * (standing(kit, seen, OPEN, rival, 1) == 0)
        if gain > most:
            victim = rival
            most = gain
    return victim


@rule
def note_target(kit: Kit, seen: Array, outlook: Outlook, target: int, value: int, out: Array, at: int) -> int:
    """Write the features of the character that a move acts on, and of what a card of this value reaches there."""
    layout = kit.layout
    place = after(target, -outlook.first)
    lead = seen[layout.lead + target - 1] if target != ME else 0.0
    at = note(out, at, (target == ME, target == 1, target == CIRCLE - 1, 1 - seen[layout.players + target]))
    at = note(out, at, (outlook.chances[target], outlook.stakes[target], lead, place / 3, place == CIRCLE - 1))
    at = note(out, at, (min(seen[layout.sizes + target], 5), min(gifts_won(kit, seen, target), 3) / 3))
    at = note(out, at, (standing(kit, seen, OPEN, target, 0) > 0, standing(kit, seen, OPEN, target, 1) > 0))
    at = note(out, at, (standing(kit, seen, SAFE, target, 0) + standing(kit, seen, SAFE, target, 1),))
    theirs = depth_of(kit, seen, outlook, target, target)
    mine = depth_of(kit, seen, outlook, target, ME)
    at = note(out, at, (theirs == 1, theirs > 1, 0 < theirs <= value, mine == 1, 0 < mine <= value))
    at = note(out, at, (gifts_on_top(outlook, target, value), gifts_on_top(outlook, target, ROWS)))
    card = layout.my_parcels + target * CARD_WIDTH
    harmful = seen[card + Type.BOMB] + seen[card + Type.THIEF]
    return note(out, at, (harmful * (mine <= value + 1), seen[card + Type.COURIER] * (mine <= value + 1)))


@rule
def _read_move(kit: Kit, seen: Array, outlook: Outlook, action: int) -> tuple[int, int, int, int, float]:
    """Decode an action.

    Returns its card's type, value and owner, the character that it acts on, and how many cards of that type and owner
    stay in hand.
    """
    phase = outlook.phase
    column = outlook.column
    type = NOBODY
    value = 0
    owner = ME
    target = column if phase == Phase.PLACE else ME
    copies = 0.0
    if action < kit.num_kinds:
        type = kit.type[action] + 0
        value = kit.value[action] + 0
        owner = kit.owner[action] + 0
        copies = outlook.hand[type + owner] - 1
        if phase == Phase.ATTACK:
            target = best_victim(kit, seen, outlook, value, owner)
    elif action < kit.pass_action:
        target = action - kit.num_kinds
        if phase == Phase.ATTACK_TARGET:
            power, owner = chosen_thief(kit, seen)
            type = Type.THIEF.value
            value = 1 + (power > 1) + (power > 2) + (power > 3)
    return type, value, owner, target, copies


@rule
def note_move(kit: Kit, seen: Array, outlook: Outlook, action: int, out: Array, at: int) -> int:
    """Write the features of one legal action: its card, its target, and its expected effect."""
    phase = outlook.phase
    column = outlook.column
    type, value, owner, target, copies = _read_move(kit, seen, outlook, action)
    for each in range(Type.THIEF + 1):
        at = note(out, at, (type == each,))
    is_thief = type == Type.THIEF
    is_courier = type == Type.COURIER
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
    """Fill in all of the outlook but `gifts`. Returns how many cards are unseen."""
    layout = kit.layout
    outlook.phase = which(seen, layout.phase, Phase.TURN.value)
    outlook.first = which(seen, layout.first, CIRCLE)
    outlook.row = which(seen, layout.row, ROWS)
    outlook.column = which(seen, layout.column, CIRCLE)
    weigh_score(kit, seen, outlook)
    return count_cards(kit, seen, outlook)


@rule
def take_notes(kit: Kit, seen: Array, mask: Array, position: Array, moves: Array) -> int:
    """Write the features of the position and of each legal move. Returns how many the position has."""
    outlook = new_outlook()
    at = 0
    unseen = _read_table(kit, seen, outlook)
    guess_gifts(kit, seen, outlook)
    for action in range(len(mask)):
        if mask[action]:
            at = note_move(kit, seen, outlook, action, moves, at)
    return note_position(kit, seen, outlook, unseen, position)


LENS = Lens(take_notes, position_notes=148, move_notes=43)
