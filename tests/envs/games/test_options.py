"""The games' options: what they leave alone, and what a bad one is told."""

import random

import pytest
from support.rules.tables import at_every_table

from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Game, new_game
from ludogym.envs.setup import make_setup


@at_every_table
def test_the_order_of_a_deck_changes_neither_the_actions_nor_the_deal(table):
    rows = list(table.setup.options["deck"].items())
    random.Random(0).shuffle(rows)
    respelled = {" + ".join(reversed(name.upper().split(" + "))): count for name, count in rows}
    setup = make_setup(table.game, **table.options | {"deck": respelled})
    assert (setup.actions, setup.kit.tobytes()) == (table.setup.actions, table.setup.kit.tobytes())
    assert Game.deal(setup, 0).to_json() == Game.deal(table.setup, 0).to_json()


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("facestamp", {"num_players": 4, "max_turns": 5}),
        ("beffababbo", {"num_players": 1, "gifts": 60, "thief_attack": False, "max_rounds": 2}),
    ],
)
def test_the_spaces_depend_on_the_kinds_of_card_alone(game, options):
    default, other = make_setup(game), make_setup(game, **options)
    assert (other.observation_space(), other.actions) == (default.observation_space(), default.actions)


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_naming_the_first_player_that_was_drawn_gives_the_same_deal(game):
    for seed in range(5):
        drawn = new_game(game, seed)
        assert new_game(game, seed, first_player=drawn.current_player).text() == drawn.text()


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        ("facestamp", {"players": 3}, ["'players'", "num_players, first_player, max_turns, deck"]),
        ("facestamp", {"gifts": 20}, ["'gifts'", "max_turns"]),
        ("facestamp", {"num_players": 1}, ["num_players", "2 to 4", "not 1"]),
        ("facestamp", {"num_players": 5}, ["num_players", "2 to 4", "not 5"]),
        ("facestamp", {"num_players": "3"}, ["num_players", "whole number", "'3'"]),
        ("facestamp", {"num_players": 2.5}, ["num_players", "whole number", "2.5"]),
        ("facestamp", {"first_player": 2}, ["first_player", "0 to 1", "not 2"]),
        ("facestamp", {"first_player": True}, ["first_player", "True"]),
        ("facestamp", {"max_turns": 0}, ["max_turns", "1 to 1,000,000"]),
        ("facestamp", {"deck": {"red eyebrow": 20}}, ["'red eyebrow'", "eye, ear, nose, mouth", "red, green, blue"]),
        ("facestamp", {"deck": {"red wink + blue eye": 20}}, ["unknown card", "'red wink'"]),
        ("facestamp", {"deck": {"red wink": -1}}, ["'red wink'", "not -1"]),
        ("facestamp", {"deck": {"red wink": 101}}, ["'red wink'", "100"]),
        ("facestamp", {"deck": {"red wink": 100, "blue wink": 100, "red eye": 51}}, ["251", "250"]),
        ("facestamp", {"deck": {}}, ["0 cards", "12"]),
        ("facestamp", {"deck": {"eye joker": 20}}, ["only jokers"]),
        ("facestamp", {"deck": {"red eye": 10, "red ear": 10, "red nose": 10}}, ["nobody can win", "mouth"]),
        ("beffababbo", {"max_turns": 3}, ["'max_turns'", "max_rounds"]),
        ("beffababbo", {"num_players": 0}, ["num_players", "1 to 4", "not 0"]),
        ("beffababbo", {"gifts": 30}, ["gifts", "20, 40, 60", "not 30"]),
        ("beffababbo", {"gifts": "20"}, ["gifts", "20, 40, 60", "'20'"]),
        ("beffababbo", {"thief_attack": "no"}, ["thief_attack", "True, False", "'no'"]),
        ("beffababbo", {"characters": ["Rudolph"]}, ["'Rudolph'", "Santa", "Befana", "Bunny", "Jack"]),
        ("beffababbo", {"characters": []}, ["characters", "1 to 4", "Santa"]),
        ("beffababbo", {"characters": ["Jack", "Jack"]}, ["must differ"]),
        ("beffababbo", {"characters": ["Santa", "Jack", "Bunny"]}, ["circle", "Santa, Befana, Bunny, Jack"]),
        ("beffababbo", {"characters": ["Santa"], "num_players": 2}, ["names 1 for 2 players"]),
        ("beffababbo", {"first_player": 2, "num_players": 2}, ["first_player", "0 to 1"]),
        ("beffababbo", {"first_player": "Rudolph"}, ["first_player", "'Rudolph'", "Befana"]),
        ("beffababbo", {"max_rounds": 0}, ["max_rounds", "1 to 10,000"]),
        ("beffababbo", {"deck": {"bomb 1": 9}}, ["no gift"]),
        ("beffababbo", {"deck": {"gift": 3}}, ["3 cards", "4 to 250"]),
        ("beffababbo", {"deck": {"gift": 121}}, ["'gift'", "120"]),
        ("beffababbo", {"deck": {"gift": 9, "bomb 10": 1}}, ["'bomb 10'", "1 to 9"]),
        ("beffababbo", {"deck": {"gift": 9, "thief 1": 1}}, ["'thief 1'", "'Santa thief 2'"]),
    ],
)
def test_a_bad_option_gets_an_error_that_names_the_cause_and_the_choices(game, options, words):
    with pytest.raises(LudogymError) as error:
        new_game(game, 0, **options)
    assert [word for word in words if word not in str(error.value)] == [], error.value
