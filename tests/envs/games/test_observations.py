"""Each section of an observation holds what its declaration says, worked out afresh from the plain-Python model."""

import random
from collections import Counter

import numpy as np
from support.models.beffababbo import CIRCLE, circle_from, kind, value
from support.models.facestamp import FULL_FACE
from support.rules.tables import COLOURS, at_every_table

from ludogym.envs.batch import Batch

QUESTIONS = ("place", "attack", "attack target", "defend open", "defend safe", "fetch", "redirect", "redirect target")
TYPES = ("gift", "expert", "police", "bomb", "courier", "thief")


def one_hot(chosen, choices):
    return [choice == chosen for choice in choices]


def padded(rows, length, width):
    return [*rows, *[[0] * width] * length][:length]


def facestamp_sections(pair, seat):
    model, players = pair.model, pair.setup.num_players
    order = [(seat + places) % players for places in range(players)]
    others, deck, left = order[1:], Counter(pair.setup.options["deck"]), model.max_turns - model.turns
    palette = [colour for colour in COLOURS if any(colour in card.colours for card in model.cards.values())]

    def copies(cards):
        return np.array(pair.counts(cards)) / 2

    def unmatched(other):
        turns = [(top, card) for who, top, card in model.history if who == other][-8:]
        recalled = {}
        for ago, (top, card) in reversed(list(enumerate(reversed(turns)))):
            for mark in model.cards[top].marks - (set() if card == "pass" else model.cards[card].marks):
                recalled[mark] = 1 - ago / 8
        return [recalled.get((colour, feature), 0) for colour in palette for feature in FULL_FACE]

    since, hands_then = model.last_reshuffle
    held = Counter(card for other, hand in enumerate(hands_then) if other != seat for card in hand)
    held -= Counter(card for who, _, card in model.history[since:] if who != seat)
    sections = {
        "phase": one_hot(pair.question if seat == pair.seat else None, ("play", "wink", "pustule")),
        "seats": [places < players for places in range(4)],
        "turn": one_hot(order.index(model.history[-1][0] if pair.seat is None else pair.seat), range(4)),
        "missing": padded([[FULL_FACE[f] - model.faces[each][f] for f in FULL_FACE] for each in order], 4, 4),
        "passes": [model.passes / 4],
        "draw_pile": [len(model.pile) / 64],
        "turns_left": [left / model.max_turns, min(left / 16, 1)],
        "unmatched": padded([unmatched(other) for other in others], 3, 4 * len(palette)),
        "top_card": one_hot(model.centre[-1], pair.kinds),
        "hand": copies(model.hands[seat]),
        "unseen": copies((deck - Counter(model.centre + model.hands[seat])).elements()),
        "held": copies(held.elements()),
        "other_hands": padded([copies(model.hands[other]) for other in others], 3, len(pair.kinds)),
    }
    if pair.seat is None and model.history[-1][2] == "pass":  # The pass that reaches the cap is not added to the run.
        sections["passes"] = [(model.passes - 1) / 4]
    return sections


def beffababbo_sections(pair, seat):
    model, asked = pair.model, seat == pair.seat
    me = model.players[seat]
    order = circle_from(me)
    origins, (stage, row, column) = [*order, "deck"], model.at
    my_row, newest = circle_from(model.first).index(me), model.waiting[::-1][:5]
    gifts, rounds = model.gifts - sum(model.won.values()), model.max_rounds - model.round

    def seen_as(card):
        """A thief's character is counted from the viewer's."""
        return f"{CIRCLE[order.index(card.split()[0])]} thief {value(card)}" if kind(card) == "thief" else str(card)

    def copies(cards):
        return np.array(pair.counts(map(seen_as, cards)))

    def face(card):
        if not card:
            return [0] * 11
        return [*one_hot(kind(card), TYPES), value(card) / 2 if " " in card else 0, *one_hot(card.split()[0], order)]

    def known(card):
        return getattr(card, "origin", me) == me

    def count(cards):
        return sum(card is not None for card in cards)

    parcels = [card for cards in model.columns.values() for card in cards if card] + [c for _, c in model.waiting]
    located = [*model.hands[me], *filter(known, parcels + model.aside), *model.couriers, *filter(None, [model.thief])]
    located += [card for cards in model.defences.values() for card in cards] + ["gift"] * sum(model.won.values())
    unseen = (copies(Counter(pair.setup.options["deck"]).elements()) - copies(located)) / 2
    unseen[pair.kinds.index("gift")] /= 4
    columns = [model.columns[who] for who in order]
    return {
        "phase": one_hot(pair.question if asked else None, QUESTIONS),
        "players": [who in model.players for who in order],
        "thief_attack": [model.thief_attack],
        "first": one_hot(model.first, order),
        "opening": [stage == "opening"],
        "row": one_hot(row, range(4)),
        "column": one_hot(column, order),
        "won": [model.won[who] / 8 for who in order],
        "lead": np.clip([(model.won[me] - model.won[who]) / 4 for who in order[1:]], -2, 2),
        "gifts_left": [gifts / 8, min(gifts / 4, 1)],
        "rounds_left": [rounds / model.max_rounds, min(rounds / 4, 1)],
        "sizes": [*(len(model.hands[who]) / 2 for who in order), len(model.deck) / 8],
        "bombed": [sum(getattr(card, "origin", None) == origin for card in model.aside) / 2 for origin in origins],
        "defences": [
            [[model.defences[zone, who].count(card) / 2 for card in ("expert", "police")] for who in order]
            for zone in ("open", "safe")
        ],
        "filled": [[card is not None for card in cards] for cards in columns],
        "around_mine": [[count(cards[my_row + 1 :]) / 2, count(cards[:my_row]) / 2] for cards in columns],
        "my_parcels": [face(cards[my_row]) for cards in columns],
        "thief": face(model.thief),
        "courier": np.array(model.batch if asked and model.batch else (0, 0)) / 2,
        "waiting": [sum(zone == who for zone, _ in model.waiting) / 2 for who in order],
        "waiting_zone": padded([one_hot(zone, order) for zone, _ in newest], 5, 4),
        "waiting_origin": padded([one_hot(card.origin, origins) for _, card in newest], 5, 5),
        "waiting_card": padded([face(known(card) and card) for _, card in newest], 5, 11),
        "hand": copies(model.hands[me]) / 2,
        "unseen": unseen,
        "aside": copies(filter(known, model.aside)) / 2,
        "other_hands": [copies(model.hands[who]) / 2 for who in order[1:]],
        "deck": copies(model.deck) / 8,
        "parcels": [[face(card) for card in cards] for cards in columns],
        "waiting_cards": padded([face(card) for _, card in newest], 5, 11),
    }


@at_every_table
def test_every_section_means_what_its_declaration_says(table):
    expected = {"facestamp": facestamp_sections, "beffababbo": beffababbo_sections}[table.game]
    layout, rng, batch = table.setup.layout, random.Random(0), Batch(table.setup, 1)
    batch.deal([0])
    for pair in table.beside_the_model(3):
        if pair.question in ("play", "place") and rng.randrange(4):  # The other questions are rare: check them all.
            continue
        seat = rng.randrange(table.setup.num_players) if pair.seat is None or rng.randrange(2) else pair.seat
        batch.states[:] = pair.game.states
        found = layout.split(batch.reveal()[0] if seat == pair.seat else pair.game.observation(seat))
        sections = expected(pair, seat)
        assert list(sections) == list(layout.sections)
        for name, values in found.items():
            assert np.array_equal(values, np.array(sections[name], np.float32)), f"{name} of seat {seat}\n{pair.game}"
