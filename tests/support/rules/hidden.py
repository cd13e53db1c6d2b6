"""Makes the twin of a position: the same to one seat, different in all that the rules hide from it.

It works on the record in plain Python, so that it owes nothing to the engine's `resample`.
"""

import numpy as np

from ludogym.envs.authoring.record import copy_records
from ludogym.envs.beffababbo import state as beffababbo
from ludogym.envs.facestamp import state as facestamp
from ludogym.envs.game import Game


def twin(position, seat, rng):
    game = Game(position.setup, copy_records(position.states))
    state = game.states[0]
    state["rng"], state["seed"] = rng.getrandbits(64), rng.getrandbits(64)
    for other in range(game.num_players):
        state["decisions"][other] += rng.randrange(3) * (other != seat)
    {"facestamp": _swap_facestamp, "beffababbo": _swap_beffababbo}[game.setup.game](state, seat, rng)
    if hides_its_card(position, seat):
        state["event_card"] = rng.randrange(len(game.setup.kinds))
    return game


def hides_its_card(position, seat):
    """Whether the rules keep the card of the position's event from that seat."""
    state = position.states[0]
    event, who = int(state["event"]), int(state["event_who"])
    if position.setup.game == "facestamp":
        return event in (facestamp.Event.DEALT, facestamp.Event.DREW) and who != seat
    face_down = (beffababbo.Event[name] for name in ("DEALT", "PLACED", "BOMBED", "FETCHED"))
    return event in face_down and who not in (state["side"][seat], beffababbo.SHOWN)


def _cards(copies):
    return np.repeat(np.arange(len(copies)), copies).tolist()


def _swap_facestamp(state, seat, rng):
    others = [other for other in range(state["num_players"]) if other != seat]
    slots = [(other, place) for other in others for place in range(5) if state["hand"][other, place] >= 0]
    cards = [int(state["hand"][slot]) for slot in slots] + state["pile"][: state["pile_size"]].tolist()
    known_to_be_held = _cards(state["held"][seat])
    for card in known_to_be_held:
        cards.remove(card)
    rng.shuffle(cards)
    rng.shuffle(slots)
    cards += known_to_be_held
    for slot in slots:
        state["hand"][slot] = cards.pop()
    state["pile"][: len(cards)] = cards
    for other in others:  # What they remember tells of the cards that they hold.
        state["held"][other, :2] = rng.randrange(2), rng.randrange(2)


def _swap_beffababbo(state, seat, rng):
    me = state["side"][seat]
    piles = [state[name][holder] for name in ("cards", "aside") for holder in range(5) if holder != me]
    rows = [state["parcel"][:, row] for row in range(4) if (state["first"] + row) % 4 != me]
    slots = [(row, column) for row in rows for column in range(4) if row[column] >= 0]
    slots += [
        (state["waiting"], place) for place in range(state["num_waiting"]) if state["waiting_origin"][place] != me
    ]
    cards = [int(array[place]) for array, place in slots] + _cards(sum(pile.astype(int) for pile in piles))
    rng.shuffle(cards)
    for array, place in slots:
        array[place] = cards.pop()
    for pile in piles:
        pile[:] = np.bincount([cards.pop() for _ in range(pile.sum())], minlength=len(pile))
