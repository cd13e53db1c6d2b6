"""BeffaBabbo's `expert`. It scores a move in gifts: its own count for, and a rival's against, a leader's most."""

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

CHOICES = MAX_KINDS + 1  # Each kind, and leaving the slot empty.
GAINS = CIRCLE * CHOICES
TYPES = len(Type)


class Weights(NamedTuple):
    """What each consideration is worth, in gifts. Tuned by scripts/tune_expert.py."""

    spite: float = 10.86  # All rivals' gifts together, against one of its own.
    envy: float = 2.56  # How fast that weight gathers on the leader.
    dummy_threat: float = -1.93  # A dummy's lead counts for less: it will not keep it.
    selfish: float = 7.47  # How much likelier than chance a player's own parcel is a gift,
    generous: float = 0.01  # and a parcel that it gave to another.
    buried: float = 0.1  # The chance that each later row removes a parcel before it is turned.
    bomb: float = 0.98  # A bombed gift is not lost for good.
    courier: float = 0.97  # For each card fetched, times the share of gifts,
    courier_risk: float = 1.26  # less what its bombs and thieves may cost.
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
    attack: float = 0.24  # The least gain for which it spends a thief,
    patience: float = 0.06  # and more for each row still to open.
    defend: float = 0.2  # The least expected loss for which it spends a defence.
    defend_safe: float = 0.13
    raid: float = 0.29  # The fear of attacks on its own gift, when police could stop them.
    fetch_hand: float = -0.15  # Emptying a rival's hand, against fetching from the deck.
    redirect: float = 0.01


WEIGHTS = Weights()
# Three dummies never attack or defend, which calls for other habits.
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
    """What one more gift for each character is worth to us. The fewer are left, the more only the leader matters."""
    spread, total = math.sqrt(1 + abs(seen[kit.layout.gifts_left]) / MANY), 0.0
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
    """Count the cards: the share of each type among those that we have not seen."""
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
    """The gifts to expect among the top `count` parcels of a column, under row `below`."""
    first, gifts = which(seen, kit.layout.first, CIRCLE), 0.0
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
    """The gifts that one fetched card brings its recipient. Bombs and thieves among them hit gifts already won."""
    exposed = min(gifts_won(kit, seen, character), 2) / 2
    return weights.courier * shares[GIFT] - weights.courier_risk * exposed * (1 - shares[GIFT])


@rule
def worth_placed(weights: Weights, kit: Kit, seen: Array, worth: Array, shares: Array, kind: int, column: int) -> float:
    row, type, value = which(seen, kit.layout.row, ROWS), kit.type[kind], float(kit.value[kind])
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
    """Plan the rest of the row: each choice for this column, with the best cards left for the columns after it."""
    kinds, copies, gains = stack_ints(CHOICES), stack_floats(CHOICES), stack_floats(GAINS)
    column, choices, cards = which(seen, kit.layout.column, CIRCLE), 0, 0.0
    for kind in range(kit.num_kinds):
        if seen[kit.layout.hand + kind] > 0:
            kinds[choices], copies[choices] = kind, seen[kit.layout.hand + kind] / FEW
            kept = worth_kept(weights, kit, seen, kind)
            for later in range(column, CIRCLE):
                gains[later * CHOICES + choices] = worth_placed(weights, kit, seen, worth, shares, kind, later) - kept
            choices, cards = choices + 1, cards + copies[choices]
    kinds[choices], copies[choices] = kit.pass_action, CIRCLE - column - cards
    for later in range(CIRCLE):
        gains[later * CHOICES + choices] = 0
    for choice in range(choices + 1):
        rest = best_row(gains, copies[: choices + 1], column + 1, choice)
        bluff = weights.bluff * uniform(seed, CHOICES + choice)
        scores[kinds[choice]] = gains[column * CHOICES + choice] + rest + bluff


@rule
def best_row(gains: Array, copies: Array, first_column: int, spent: int) -> float:
    """What the columns from this one on gain if, each time, the best card left goes to the column that suits it."""
    left, total, filled = stack_floats(CHOICES), 0.0, 0
    for choice in range(len(copies)):
        left[choice] = copies[choice] - (choice == spent)
    for _ in range(first_column, CIRCLE):
        best, best_column, best_choice = -1e9, 0, 0
        for column in range(first_column, CIRCLE):
            for choice in range(0 if (filled >> column) & 1 else len(copies)):
                if left[choice] > 0 and gains[column * CHOICES + choice] > best:
                    best, best_column, best_choice = gains[column * CHOICES + choice] * 1.0, column, choice
        total, filled = total + best, filled | 1 << best_column
        left[best_choice] -= 1
    return total


@rule
def attack_worth(
    weights: Weights, kit: Kit, seen: Array, worth: Array, shares: Array, value: float, owner: int, target: int
) -> float:
    """Rob the leader, for ourselves or for whoever trails, and never where police stand."""
    if standing(kit, seen, OPEN, target, POLICE - EXPERT):
        return 0.0
    return (worth[owner] - worth[target]) * gifts_on_top(weights, kit, seen, shares, target, ROWS, value)


@rule
def attack(weights: Weights, kit: Kit, seen: Array, worth: Array, shares: Array, mask: Array, scores: Array) -> None:
    wait = weights.patience * which(seen, kit.layout.row, ROWS)
    for kind in range(kit.first_thief, kit.num_kinds):
        if mask[kind]:
            value, owner, best = float(kit.value[kind]), kit.owner[kind] + 0, -1.0
            for target in range(1, CIRCLE):
                best = max(best, attack_worth(weights, kit, seen, worth, shares, value, owner, target))
            scores[kind] = best - wait - weights.attack * worth_kept(weights, kit, seen, kind)


@rule
def defend(weights: Weights, kit: Kit, seen: Array, shares: Array, zone: int, scores: Array) -> None:
    """Lay a defence when the parcel may well be what it stops, and there are gifts under it to lose."""
    layout, row = kit.layout, which(seen, kit.layout.row, ROWS)
    if zone == OPEN:
        mine = (which(seen, layout.first, CIRCLE) + row) % CIRCLE == ME
        card, at_stake = layout.my_parcels + 0, gifts_on_top(weights, kit, seen, shares, ME, row, 2.0)
    else:
        mine = which(seen, layout.waiting_origin, DECK + 1) == ME
        card, at_stake = layout.waiting_card + 0, min(gifts_won(kit, seen, ME), 2.0)
    for defence, threat in ((EXPERT, Type.BOMB.value), (POLICE, Type.THIEF.value)):
        chance = seen[card + threat] * 1.0 if mine else shares[threat] * 1.0
        if zone == OPEN and defence == POLICE:
            chance += weights.raid * seen[layout.thief_attack] * shares[threat]
        needed = standing(kit, seen, zone, ME, defence - EXPERT) == 0
        scores[defence] = needed * chance * at_stake - (weights.defend if zone == OPEN else weights.defend_safe)


@rule
def advise(weights: Weights, kit: Kit, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    phase = which(seen, kit.layout.phase, Phase.TURN.value)
    worth, shares, characters = stack_floats(CIRCLE), stack_floats(TYPES), scores[kit.num_kinds :]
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
    else:  # Send a batch that would do harm to whoever it harms most for us.
        keeping, best = batch_worth(weights, kit, seen, shares, ME), -1e9
        for rival in range(1, CIRCLE):
            characters[rival] = worth[rival] * batch_worth(weights, kit, seen, shares, rival)
            best = max(best, characters[rival])
        for kind in range(kit.first_courier, kit.first_thief):
            gain = (best - keeping) * seen[kit.layout.courier + 1] / FEW
            scores[kind] = gain - weights.redirect - 0.01 * kit.value[kind]


@rule
def expert(kit: Kit, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    players = kit.layout.players
    has_rivals = seen[players + 1] + seen[players + 2] + seen[players + 3] > 0
    advise(WEIGHTS if has_rivals else SOLO_WEIGHTS, kit, seen, mask, seed, scores)
