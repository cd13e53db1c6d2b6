"""The engine and the plain-Python models play the same games."""

import pytest
from support.rules.tables import BEFFABABBO, FACESTAMP, at_every_table

GAMES = {"facestamp": 100, "beffababbo": 75}  # At each table: over a thousand of each game.


@pytest.mark.slow
@at_every_table
def test_the_engine_agrees_with_the_model_move_by_move(table):
    results = [pair.model.winners for pair in table.beside_the_model(GAMES[table.game]) if pair.seat is None]
    assert len(results) == len(table.seeds(GAMES[table.game])) and all(results)


def everyone_passed(model):
    last = model.history[-len(model.seats) :]
    return len(last) == len(model.seats) and all(card == "pass" for *_, card in last)


RARE = {
    "a reshuffle": ("tiny", lambda model: model.last_reshuffle[0]),
    "a whole table passing": ("strangers-three", everyone_passed),
    "a wink that shares the win": ("winks", lambda model: len(model.winners) > 1),
    "the turn cap": ("capped", lambda model: model.turns == model.max_turns),
    "an empty deck": ("hoarders", lambda model: not model.deck),
    "a large hand": ("hoarders", lambda model: max(map(len, model.hands.values())) >= 8),
    "the round cap": ("hoarders", lambda model: model.winners and sum(model.won.values()) < model.gifts),
    "a slot left empty": ("small", lambda model: model.at[:2] == ("placing", 1) and not model.columns["Jack"][0]),
    "a long chain": ("couriers-one", lambda model: len(model.couriers) >= 8),
    "parcels in two Safe zones": ("couriers-four", lambda model: len({zone for zone, _ in model.waiting}) >= 2),
    "more parcels than an observation lists": ("couriers-two", lambda model: len(model.waiting) > 5),
}


@pytest.mark.parametrize("position", RARE)
def test_those_games_reach_what_random_play_would_miss(position):
    name, is_reached = RARE[position]
    (table,) = (table for table in FACESTAMP + BEFFABABBO if table.name == name)
    assert any(is_reached(pair.model) for pair in table.beside_the_model(GAMES[table.game]))
