"""BeffaBabbo's `expert` bot: a heuristic that scores each legal move by the gifts that it is expected to move.

A gift for `expert` counts for the move, and a gift for a rival against it, the leader's most of all. Throughout,
`worth` holds those values by character, and `shares` the share of each type among the unseen cards. See `reading.py`
for the other terms.
"""

import math
from typing import NamedTuple

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import uniform
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.state import (
    CARD_WIDTH,
    CIRCLE,
    DECK,
    EXPERT,
    FEW,
    GIFT,
    MANY,
    MAX_KINDS,
    OPEN,
    POLICE,
    ROWS,
    SAFE,
    Kit,
    Phase,
)
from ludogym.policies._inference.stack import stack_floats, stack_ints
from ludogym.policies.beffababbo.reading import ME, chosen_thief, gifts_won, is_filled, standing, which

CHOICES = MAX_KINDS + 1  # The choices for a slot: each kind of card, and leaving it empty.
GAINS = CIRCLE * CHOICES
TYPES = len(Type)


class Weights(NamedTuple):
    """What each of `expert`'s considerations is worth, in gifts. `scripts/tune_expert.py` tuned them by self-play."""

    spite: float = 10.86  # The cost of a gift for every rival, where one of our own is worth 1.
    envy: float = 2.56  # How strongly that cost is concentrated on the leader.
    dummy_threat: float = -1.93  # Lowers a dummy's part of that cost, since a dummy seldom keeps a lead.
    selfish: float = 7.47  # How much likelier than chance it is that a parcel in its placer's column is a gift.
    generous: float = 0.01  # The same for a parcel that a player put in another's column.
    buried: float = 0.1  # The probability that each later row removes a parcel before it is turned.
    bomb: float = 0.98  # The weight of a bombed gift, which may return to the deck.
    courier: float = 0.97  # The weight of the gifts that a courier is expected to fetch.
    courier_risk: float = 1.26  # The weight of the harm that its other cards may do.
    placed_defence: float = -0.15
    keep_gift: float = 0.17
    keep_gift_ahead: float = -0.18  # When behind, holding gifts back keeps the match going.
    keep_expert: float = 0.55
    keep_police: float = 0.82
    keep_bomb: float = 0.43
    keep_courier: float = -0.04
    keep_own_thief: float = 8.4
    keep_thief: float = 0.01
    bluff: float = 0.15  # Noise in its placing, so that its parcels cannot be read.
    attack: float = 0.24  # Scales the value of keeping a thief into the least gain for which it is spent.
    patience: float = 0.06  # Added to that threshold for each row that is still to be opened.
    defend: float = 0.2  # The least expected loss for which it spends a defence.
    defend_safe: float = 0.13
    raid: float = 0.29  # The further risk from rivals' attacks, which police would also stop.
    fetch_hand: float = -0.15  # The score of fetching from a rival's hand instead of the deck.
    redirect: float = 0.01


WEIGHTS = Weights()
# Three dummies never attack or defend, which calls for other weights.
SOLO_WEIGHTS = Weights(
    spite=1.89,
    envy=0.71,
    dummy_threat=-1.23,
    selfish=4.54,
    generous=0.02,
    buried=0.14,
    bomb=1.46,
    courier=0.72,
    courier_risk=0.3,
    placed_defence=-0.04,
    keep_gift=0.97,
    keep_gift_ahead=-0.33,
    keep_expert=0.03,
    keep_police=0.13,
    keep_bomb=-0.04,
    keep_courier=-0.01,
    keep_own_thief=0.33,
    keep_thief=0.14,
    bluff=0.12,
    attack=0.14,
    patience=0.12,
    defend=0.2,
    defend_safe=0.17,
    raid=0.02,
    fetch_hand=-0.11,
    redirect=0.04,
)


@rule
def weigh_characters(weights: Weights, kit: Kit, seen: Array, worth: Array) -> None:
    """Write into `worth` what one more gift for each character is worth to the observer.

    The rivals share a negative weight by a softmax of their leads. The fewer gifts are left, the more of it falls on
    the leader.
    """
    spread = math.sqrt(1 + abs(seen[kit.layout.gifts_left]) / MANY)
    total = 0.0
    for character in range(1, CIRCLE):
        lead = gifts_won(kit, seen, character) - gifts_won(kit, seen, ME)
        dummy = 1 - seen[kit.layout.players + character]
        worth[character] = math.exp(min(weights.envy * lead / spread, 30) + weights.dummy_threat * dummy)
        total += worth[character]
    for character in range(1, CIRCLE):
        worth[character] *= -weights.spite / total
    worth[ME] = 1


@rule
def share_unseen(kit: Kit, seen: Array, shares: Array) -> None:
    """Write the share of each type of card among those that the observer has not seen."""
    for type in range(len(shares)):
        shares[type] = 0
    total = 1e-6
    for kind in range(kit.num_kinds):
        copies = seen[kit.layout.unseen + kind] / (MANY if kind == GIFT else FEW)
        shares[kit.type[kind]] += copies
        total += copies
    for type in range(len(shares)):
        shares[type] /= total


@rule
def gifts_on_top(
    weights: Weights, kit: Kit, seen: Array, shares: Array, column: int, below: int, count: float
) -> float:
    """The expected number of gifts among the top `count` parcels of a column, counting only rows before `below`."""
    first = which(seen, kit.layout.first, CIRCLE)
    gifts = 0.0
    for row in range(below - 1, -1, -1):
        if count <= 0 or not is_filled(kit, seen, column, row):
            continue
        count -= 1
        placer = (first + row) % CIRCLE
        if placer == ME:
            gifts += seen[kit.layout.my_parcels + column * CARD_WIDTH + Type.GIFT]
        elif not seen[kit.layout.players + placer]:
            gifts += shares[GIFT]
        else:
            gifts += min(shares[GIFT] * (weights.selfish if placer == column else weights.generous), 0.95)
    return gifts


@rule
def batch_worth(weights: Weights, kit: Kit, seen: Array, shares: Array, character: int) -> float:
    """The expected gain in gifts, for its recipient, of one card that a courier fetches.

    It can be negative, since a fetched bomb or thief hits the gifts that the recipient has already won.
    """
    exposed = min(gifts_won(kit, seen, character), 2) / 2
    return weights.courier * shares[GIFT] - weights.courier_risk * exposed * (1 - shares[GIFT])


@rule
def worth_placed(weights: Weights, kit: Kit, seen: Array, worth: Array, shares: Array, kind: int, column: int) -> float:
    """The score of placing a card of this kind in a column, in the current row."""
    row = which(seen, kit.layout.row, ROWS)
    type = kit.type[kind]
    value = float(kit.value[kind])
    if type == Type.GIFT:
        effect = worth[column] * 1.0
    elif type == Type.COURIER:
        effect = worth[column] * value * batch_worth(weights, kit, seen, shares, column)
    elif type == Type.BOMB:
        effect = -weights.bomb * worth[column] * gifts_on_top(weights, kit, seen, shares, column, row, value)
    elif type == Type.THIEF:
        effect = (worth[kit.owner[kind]] - worth[column]) * gifts_on_top(weights, kit, seen, shares, column, row, value)
    else:
        effect = weights.placed_defence * worth[column] * min(row, 1)
    return effect * (1 - weights.buried * (ROWS - 1 - row))


@rule
def worth_kept(weights: Weights, kit: Kit, seen: Array, kind: int) -> float:
    """The value of keeping a card of this kind in hand."""
    type = kit.type[kind]
    if type == Type.GIFT:
        lead = min(seen[kit.layout.lead], seen[kit.layout.lead + 1], seen[kit.layout.lead + 2])
        return weights.keep_gift + weights.keep_gift_ahead * lead
    if type == Type.THIEF:
        own = kit.owner[kind] == ME
        return (weights.keep_own_thief if own else weights.keep_thief) * math.sqrt(kit.value[kind])
    if type == Type.BOMB:
        return weights.keep_bomb * kit.value[kind]
    if type == Type.COURIER:
        return weights.keep_courier
    return weights.keep_police if kind == POLICE else weights.keep_expert


@rule
def place(weights: Weights, kit: Kit, seen: Array, worth: Array, shares: Array, seed: int, scores: Array) -> None:
    """Score each choice for the current column, plus the best use of the other cards in the rest of the row."""
    kinds = stack_ints(CHOICES)
    copies = stack_floats(CHOICES)
    gains = stack_floats(GAINS)
    column = which(seen, kit.layout.column, CIRCLE)
    choices = 0
    cards = 0.0
    for kind in range(kit.num_kinds):
        if seen[kit.layout.hand + kind] > 0:
            kinds[choices] = kind
            copies[choices] = seen[kit.layout.hand + kind] / FEW
            kept = worth_kept(weights, kit, seen, kind)
            for later in range(column, CIRCLE):
                gains[later * CHOICES + choices] = worth_placed(weights, kit, seen, worth, shares, kind, later) - kept
            cards += copies[choices]
            choices += 1
    kinds[choices] = kit.pass_action
    copies[choices] = CIRCLE - column - cards
    for later in range(CIRCLE):
        gains[later * CHOICES + choices] = 0
    for choice in range(choices + 1):
        rest = best_row(gains, copies[: choices + 1], column + 1, choice)
        bluff = weights.bluff * uniform(seed, CHOICES + choice)
        scores[kinds[choice]] = gains[column * CHOICES + choice] + rest + bluff


@rule
def best_row(gains: Array, copies: Array, first_column: int, spent: int) -> float:
    """The total gain of the columns from `first_column` on, once the choice `spent` has been used.

    Cards are assigned greedily: the best remaining pair of card and column is taken, until every column has a card.
    """
    left = stack_floats(CHOICES)
    total = 0.0
    filled = 0
    for choice in range(len(copies)):
        left[choice] = copies[choice] - (choice == spent)
    for _ in range(first_column, CIRCLE):
        best = -1e9
        best_column = 0
        best_choice = 0
        for column in range(first_column, CIRCLE):
            for choice in range(0 if (filled >> column) & 1 else len(copies)):
                if left[choice] > 0 and gains[column * CHOICES + choice] > best:
                    best = gains[column * CHOICES + choice] * 1.0
                    best_column = column
                    best_choice = choice
        total += best
        filled |= 1 << best_column
        left[best_choice] -= 1
    return total


@rule
def attack_worth(
    weights: Weights, kit: Kit, seen: Array, worth: Array, shares: Array, value: float, owner: int, target: int
) -> float:
    """The gain from attacking `target` with a thief of this value, who steals for `owner`.

    It is highest for robbing the leader, for the observer or for whoever trails, and 0 where police stand.
    """
    if standing(kit, seen, OPEN, target, POLICE - EXPERT):
        return 0.0
    return (worth[owner] - worth[target]) * gifts_on_top(weights, kit, seen, shares, target, ROWS, value)


@rule
def attack(weights: Weights, kit: Kit, seen: Array, worth: Array, shares: Array, mask: Array, scores: Array) -> None:
    """Score each thief in hand by its best target, less the value of keeping it. Not attacking scores 0."""
    wait = weights.patience * which(seen, kit.layout.row, ROWS)
    for kind in range(kit.first_thief, kit.num_kinds):
        if mask[kind]:
            value = float(kit.value[kind])
            owner = kit.owner[kind] + 0
            best = -1.0
            for target in range(1, CIRCLE):
                best = max(best, attack_worth(weights, kit, seen, worth, shares, value, owner, target))
            scores[kind] = best - wait - weights.attack * worth_kept(weights, kit, seen, kind)


@rule
def defend(weights: Weights, kit: Kit, seen: Array, shares: Array, zone: int, scores: Array) -> None:
    """Score each defence by the probability that it stops the next parcel, times the gifts that would be lost."""
    layout = kit.layout
    row = which(seen, kit.layout.row, ROWS)
    if zone == OPEN:
        mine = (which(seen, layout.first, CIRCLE) + row) % CIRCLE == ME
        card = layout.my_parcels + 0
        at_stake = gifts_on_top(weights, kit, seen, shares, ME, row, 2.0)
    else:
        mine = which(seen, layout.waiting_origin, DECK + 1) == ME
        card = layout.waiting_card + 0
        at_stake = min(gifts_won(kit, seen, ME), 2.0)
    for defence, threat in ((EXPERT, Type.BOMB.value), (POLICE, Type.THIEF.value)):
        chance = seen[card + threat] * 1.0 if mine else shares[threat] * 1.0
        if zone == OPEN and defence == POLICE:
            chance += weights.raid * seen[layout.thief_attack] * shares[threat]
        needed = standing(kit, seen, zone, ME, defence - EXPERT) == 0
        scores[defence] = needed * chance * at_stake - (weights.defend if zone == OPEN else weights.defend_safe)


@rule
def advise(weights: Weights, kit: Kit, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Score the legal moves of any phase with these weights."""
    phase = which(seen, kit.layout.phase, Phase.TURN.value)
    worth = stack_floats(CIRCLE)
    shares = stack_floats(TYPES)
    characters = scores[kit.num_kinds :]
    weigh_characters(weights, kit, seen, worth)
    share_unseen(kit, seen, shares)
    if phase == Phase.PLACE:
        place(weights, kit, seen, worth, shares, seed, scores)
    elif phase == Phase.ATTACK:
        attack(weights, kit, seen, worth, shares, mask, scores)
    elif phase == Phase.DEFEND_OPEN or phase == Phase.DEFEND_SAFE:
        defend(weights, kit, seen, shares, OPEN if phase == Phase.DEFEND_OPEN else SAFE, scores)
    elif phase == Phase.ATTACK_TARGET:
        value, owner = chosen_thief(kit, seen)
        for target in range(1, CIRCLE):
            characters[target] = attack_worth(weights, kit, seen, worth, shares, value, owner, target)
    elif phase == Phase.FETCH:  # Gifts are in the deck, or with players who hold back more than their spare card.
        characters[ME] = shares[GIFT] * 0.2
        for rival in range(1, CIRCLE):
            characters[rival] = weights.fetch_hand - 0.1 * worth[rival]
    else:  # Redirect a courier's batch to the rival for whom that is best for us, if it beats keeping the batch.
        keeping = batch_worth(weights, kit, seen, shares, ME)
        best = -1e9
        for rival in range(1, CIRCLE):
            characters[rival] = worth[rival] * batch_worth(weights, kit, seen, shares, rival)
            best = max(best, characters[rival])
        for kind in range(kit.first_courier, kit.first_thief):
            gain = (best - keeping) * seen[kit.layout.courier + 1] / FEW
            scores[kind] = gain - weights.redirect - 0.01 * kit.value[kind]


@rule
def expert(kit: Kit, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Score the legal moves with the tuned weights. A table with three dummies has weights of its own."""
    players = kit.layout.players
    has_rivals = seen[players + 1] + seen[players + 2] + seen[players + 3] > 0
    advise(WEIGHTS if has_rivals else SOLO_WEIGHTS, kit, seen, mask, seed, scores)
