"""Positions built from named cards."""

import json
import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from support.rules.tables import EFFORT, at_every_table

from ludogym import Game, LudogymError, choose_action, new_game
from ludogym.envs._states.positions import lay_out, run_to_decision
from ludogym.envs._states.saving import check_position
from ludogym.envs.batch import Batch

CHARACTERS = ["Santa", "Befana", "Bunny", "Jack"]
ALMOST = ["eye", "eye", "ear", "ear", "mouth"]


def build(setup, position, seed):
    return run_to_decision(setup, lay_out(setup, position, seed))


def view(game, seat):
    return game.setup.decode(game.observation(seat), seat=seat)


def choices(game):
    return {game.describe(action) for action in game.legal_actions()}


def test_a_facestamp_position_holds_what_it_names():
    position = {
        "hands": {0: ["red eye", "nez vert", "Nose-Joker"], "2": {"blue ear": 3, "red wink": 1, "eye joker": 1}},
        "top": "green nose",
        "centre": {"red eye": 2, "?": 10},
        "faces": {0: ["eye", "yeux"], "Player 1": {"mouth": 1}},
        "player": 0,
        "turns": 12,
    }
    game = new_game("facestamp", 3, num_players=3, position=position)
    seen = view(game, 0)
    assert Counter(["red eye", "green nose", "nose joker"]) <= Counter(seen["hand"]) and sum(seen["hand"].values()) == 5
    assert view(game, 2)["hand"] == position["hands"]["2"]
    assert (seen["top"], seen["phase"], seen["turns_left"], seen["draw_pile"]) == ("green nose", "play", 988, 34)
    assert seen["scores"] == {"Player 0": 2, "Player 1": 1, "Player 2": 0} and "red eye" not in seen["unseen"]
    assert not seen["held"] and not any(seen["unmatched"].values())
    assert {"play green nose", "play nose joker"} <= choices(game) and "play red eye" not in choices(game)


def test_a_beffababbo_position_holds_what_it_names():
    position = {
        "first_player": "Lapin",
        "round": 5,
        "won": {0: 4, "Jack": 7},
        "hands": {"Jack": ["Jack thief 2", "cadeau", "?"], "0": []},
        "columns": {"Jack": ["bomb 3", "gift"]},
    }
    game = new_game("beffababbo", 0, position=position)
    seen = view(game, 3)
    assert (game.current_player, seen["round"], seen["row"], seen["column"]) == (3, 5, 1, "Santa")
    assert seen["scores"] == {"Santa": 4, "Befana": 0, "Bunny": 0, "Jack": 7} and seen["gifts_left"] == 9
    assert seen["hand_sizes"] == {"Bunny": 1, "Jack": 3, "Santa": 0, "Befana": 5}
    assert seen["columns"] == {name: ["?", "gift" if name == "Jack" else None, None, None] for name in CHARACTERS}
    assert view(game, 2)["columns"]["Jack"][0] == "bomb 3"  # Each seat knows the row that it placed.
    assert {"place Jack thief 2 under Santa", "place gift under Santa"} <= choices(game)


def test_a_round_may_start_in_mid_opening():
    position = {
        "first_player": 0,
        "opening": True,
        "row": 0,
        "column": "Bunny",
        "won": [5, 5, 4, 5],
        "hands": {"Bunny": ["Bunny thief 1"], "Jack": []},
        "columns": {"Bunny": [None], "Jack": ["gift"]},
        "safe_defences": {"Jack": ["police"]},
        "aside": ["bomb 3"],
    }
    game = new_game("beffababbo", 0, position=position)
    assert choices(game) == {"attack with Bunny thief 1", "do not attack"} and view(game, 0)["aside"] == {"bomb 3": 1}
    guarded = new_game("beffababbo", 0, position=position | {"open_defences": {"Jack": ["police"]}})
    for each, outcome in ((game, [0.25] * 4), (guarded, [0, 0, 0, 1])):
        each.step(each.legal_actions()[0])
        each.step(each.legal_actions()[0])
        assert each.shares().tolist() == outcome


def test_what_is_not_named_follows_the_options_and_the_deal():
    assert new_game("facestamp", 0, num_players=4, first_player=3, position={}).current_player == 3
    seen = view(new_game("beffababbo", 0, first_player="Jack", position={"round": 3}), 1)
    assert (seen["first_player"], seen["phase"], set(seen["hand_sizes"].values())) == ("Befana", "place", {5})
    short = new_game("beffababbo", 0, deck={"gift": 9}, position={"first_player": 0, "won": {0: 3}})
    assert view(short, 0)["hand_sizes"] == {"Santa": 2, "Befana": 2, "Bunny": 1, "Jack": 1}


def test_the_rest_is_dealt_evenly_from_the_seed():
    setup = new_game("facestamp", deck={"red eye": 10, "red wink": 10}).setup
    position = {"hands": {0: ["red eye"] * 5}, "top": "red wink"}
    games = [Game._of(setup, build(setup, position, seed)) for seed in range(300)]
    eyes = np.mean([view(game, 1)["hand"].get("red eye", 0) for game in games])
    assert eyes == pytest.approx(5 * 5 / 14, abs=0.2)
    assert np.mean([game.current_player for game in games]) == pytest.approx(0.5, abs=0.12)
    assert build(setup, json.loads(json.dumps(position)), 7).tobytes() == games[7].states.tobytes()


@pytest.mark.parametrize("bot", ["expert", "learned-v1", "learned-v2", "learned-v3"])
def test_the_shipped_bots_take_a_win_that_a_position_offers(bot):
    hand = ["green nose", "red nose", "green ear", "blue nose", "green eye"]
    position = {"hands": {0: hand}, "top": "green nose", "faces": {0: ALMOST, 1: ALMOST}, "player": 0}
    game = new_game("facestamp", 0, position=position)
    assert game.describe(choose_action(bot, game)) == "play green nose"


@pytest.mark.parametrize(
    ("game", "position", "message"),
    [
        ("facestamp", '{"top": "red eye"}', "position must be a dict"),
        ("facestamp", {"hand": {}}, "unknown key 'hand'. Did you mean 'hands'?"),
        ("facestamp", {0: []}, "unknown key 0. The keys are hands, top"),
        ("facestamp", {"hands": {2: []}}, "hands: a seat must be a whole number from 0 to 1, not 2"),
        ("facestamp", {"hands": {0: [], "0": []}}, "Player 0 is named twice"),
        ("facestamp", {"hands": "red eye"}, "hands: give a dict"),
        ("facestamp", {"hands": ["red eye"]}, "for Player 0, give a list of names"),
        ("facestamp", {"hands": {1: ["?"] * 6}}, "for Player 1, a hand has 5 cards, not 6"),
        ("facestamp", {"hands": {0: [3]}}, "a name must be text"),
        ("facestamp", {"hands": {0: {"red eye": 10**9}}}, "the count of 'red eye' must be a whole number"),
        ("facestamp", {"top": "red eyelid"}, "top: unknown card 'red eyelid'"),
        ("facestamp", {"top": "pink wink"}, "the deck has no 'pink wink'"),
        ("facestamp", {"top": "eye joker", "hands": [["eye joker"]]}, "more of 'eye joker' than the 1 in the deck"),
        ("facestamp", {"centre": {"?": 52}}, "more cards than the deck's 62"),
        ("facestamp", {"faces": {0: ["nose", "nose"]}}, "a face has room for 1 'nose', not 2"),
        ("facestamp", {"faces": {0: ["chin"]}}, "unknown feature 'chin'"),
        ("facestamp", {"faces": {1: [*ALMOST, "nose"]}}, "for Player 1, the face is complete"),
        ("facestamp", {"player": True}, "player: a seat must be"),
        ("facestamp", {"turns": 1000}, "turns: it must be a whole number from 0 to 999"),
        ("beffababbo", {"player": 0}, "Did you mean 'first_player'?"),
        ("beffababbo", {"hands": {"Jack": ["gift"]}}, "Jack is a dummy"),
        ("beffababbo", {"won": {"Rudolf": 1}}, "'Rudolf' is neither a seat from 0 to 1 nor one of Santa"),
        ("beffababbo", {"won": {0: -1}}, "the gifts won must be a whole number from 0 to 20"),
        ("beffababbo", {"won": {0: 19}, "hands": {0: ["gift"] * 2}}, "more of 'gift' than the 20"),
        ("beffababbo", {"won": {0: 10, "Jack": 10}}, "the match would be over"),
        ("beffababbo", {"round": 61}, "round: it must be a whole number from 1 to 60"),
        ("beffababbo", {"columns": {0: ["gift"] * 5}}, "at most 4 parcels"),
        ("beffababbo", {"columns": {0: ["?", "?"]}, "row": 0}, "Santa's parcel in row 1 is not yet placed"),
        ("beffababbo", {"columns": {0: ["?", "?"]}, "row": 0, "opening": True}, "in row 1 is already opened"),
        ("beffababbo", {"opening": "yes"}, "opening: it must be one of True, False"),
        ("beffababbo", {"open_defences": {0: ["gift"]}, "opening": True}, "only 'expert' and 'police'"),
        ("beffababbo", {"aside": ["gift"]}, "add 'opening': True"),
    ],
)
def test_an_impossible_position_is_refused_with_the_cause(game, position, message):
    with pytest.raises(LudogymError) as error:
        new_game(game, 0, num_players=2, position=position)
    assert message in str(error.value) and error.value.subject == "position"


def any_position(setup, rng):
    """Some of the keys, with values that crowd the limits and now and then pass them."""
    deck = list(Counter(setup.options["deck"]).elements())
    rng.shuffle(deck)

    def cards(most, *others):
        return [rng.choice(["?", *others]) if not deck or rng.random() < 0.2 else deck.pop() for _ in range(some(most))]

    def some(most):
        return rng.choice([most, rng.randint(0, most), rng.randint(0, most // 4)])

    def by_side(value, sides=setup.sides):
        return {side: value() for side in sides if rng.random() < 0.6}

    def defences():
        return by_side(lambda: {card: some(1) for card in ("expert", "police") if card in deck})

    seats, options = range(setup.num_players), setup.options
    parts = {
        "facestamp": {
            "hands": lambda: by_side(lambda: cards(5), seats),
            "top": lambda: deck.pop() if deck else "?",
            "centre": lambda: cards(max(sum(options["deck"].values()) - 5 * len(seats) - 1, 0)),
            "faces": lambda: by_side(lambda: rng.sample([*ALMOST, "nose"], some(5))),
            "player": lambda: rng.choice(seats),
            "turns": lambda: some(options["max_turns"] - 1),
        },
        "beffababbo": {
            "hands": lambda: by_side(lambda: cards(len(deck) // 2), seats),
            "columns": lambda: by_side(lambda: cards(4, None, None)),
            "won": lambda: by_side(lambda: some(deck.count("gift") // 2)),
            "round": lambda: 1 + some(options["max_rounds"] - 1),
            "first_player": lambda: rng.choice(CHARACTERS),
            "opening": lambda: rng.random() < 0.8,
            "row": lambda: rng.randrange(4),
            "column": lambda: rng.choice(CHARACTERS),
            "open_defences": defences,
            "safe_defences": defences,
            "aside": lambda: cards(len(deck)),
        },
    }[setup.game]
    return {key: part() for key, part in parts.items() if rng.random() < 0.5}


def accepted(table):
    for seed in table.seeds(500):
        try:
            yield Game._of(table.setup, build(table.setup, any_position(table.setup, random.Random(seed)), seed))
        except LudogymError as error:
            assert error.subject == "position", error  # Not an invariant, which the builder should never break.


@at_every_table
def test_every_position_that_is_accepted_plays_to_its_end(table):
    setup, space = table.setup, table.setup.observation_space()
    live = list(islice((game for game in accepted(table) if not game.is_over), 12 * EFFORT))
    assert len(live) == 12 * EFFORT
    guesses = [game.resample(1) for game in live]
    for game, guess in zip(live, guesses, strict=True):
        assert all(space.contains(game.observation(seat)) for seat in range(setup.num_players))
        assert np.array_equal(guess.observation(), game.observation()) and guess.legal_actions() == game.legal_actions()
        check_position(setup, guess.states)
    for game in live[::4]:
        opened = Game.from_json(game.to_json())
        assert (opened.to_json(), opened.legal_actions()) == (game.to_json(), game.legal_actions())
    batch = Batch(setup, 2 * len(live), num_threads=1)
    batch.load(live + guesses, seeds=range(batch.size))
    batch.play_out()
    assert batch.over().all()
    for row in range(batch.size):
        check_position(setup, batch.game(row).states)
