"""An observation read back as names and counts, beside the state that it came from."""

import json
from collections import Counter

import numpy as np
import pytest
from support.rules.tables import BEFFABABBO, FACESTAMP, at_every_table, at_tables

from ludogym import LudogymError, make_setup, new_game
from ludogym.envs.beffababbo.state import DECK, SHOWN, Phase

FEATURES = ("eye", "ear", "nose", "mouth")


def views(table):
    for game in table.positions(2, every=12):
        for seat in range(game.num_players):
            yield game, seat, game.setup.decode(game.observation(seat), seat=seat)


def counted(setup, copies):
    return {name: count for name, count in zip(setup.kinds, copies.tolist(), strict=False) if count}


def agrees(seen, truth):
    assert {key: seen[key] for key in truth} == truth
    json.dumps(seen)  # It refuses NumPy's numbers.


@at_tables(*FACESTAMP)
def test_facestamp_reads_back(table):
    for game, seat, seen in views(table):
        setup, state, sides = game.setup, game.state, game.setup.sides
        hands = [Counter(setup.kinds[card] for card in hand if card >= 0) for hand in state.hand]
        pile = Counter(setup.kinds[card] for card in state.pile[: state.pile_size])
        truth = {
            "me": sides[seat],
            "others": [*sides[seat + 1 :], *sides[:seat]],
            "phase": ("play", "wink", "pustule")[state.phase] if game.current_player == seat else None,
            "player": sides[state.player],
            "scores": dict(zip(sides, state.stamps, strict=False)),
            "faces": {side: dict(zip(FEATURES, state.face[at], strict=True)) for at, side in enumerate(sides)},
            "top": setup.kinds[state.top],
            "hand": hands[seat],
            "unseen": sum(hands, pile) - hands[seat],
            "held": counted(setup, state.held[seat]),
            "draw_pile": state.pile_size,
            "passes": state.passes,
            "turns_left": state.max_turns - state.turns,
        }
        agrees(seen, truth)


def test_facestamp_names_marks():
    position = {
        "top": "green nose + red mouth",
        "hands": {1: ["red mouth"]},
        "player": 1,
        "faces": {0: ["ear", "nose"]},
    }
    game = new_game("facestamp", 0, position=position)
    game.step(game.setup.actions.index("red mouth"))
    seen = game.setup.decode(game.observation(0))
    assert seen["unmatched"] == {"+1": [("green", "nose", 0)]}
    assert seen["missing"] == {"me": {"eye": 2, "ear": 1, "mouth": 1}, "+1": {"eye": 2, "ear": 2, "nose": 1}}
    assert seen["cards"]["ear joker"]["marks"] == (("red", "ear"), ("green", "ear"), ("blue", "ear"))
    assert seen["cards"]["blue wink"] == {"type": "wink", "marks": (), "colours": ("blue",), "features": ()}


@at_tables(*BEFFABABBO)
def test_beffababbo_reads_back(table):
    for game, seat, seen in views(table):
        setup, state, sides, asked = game.setup, game.state, game.setup.sides, game.current_player == seat
        me, holders, waiting = setup.seat_sides[seat], [*sides, "deck"], range(state.num_waiting)

        def known(card, origin, me=me):
            return None if card < 0 else table.setup.kinds[card] if origin == me else "?"

        face_down = [(card, (state.first + row) % 4) for column in state.parcel for row, card in enumerate(column)]
        face_down += [(state.waiting[at], state.waiting_origin[at]) for at in waiting]
        hidden = state.cards.sum(axis=0) + state.aside[:SHOWN].sum(axis=0) - state.cards[me] - state.aside[me]
        np.add.at(hidden, [card for card, origin in face_down if known(card, origin) == "?"], 1)
        truth = {
            "me": sides[me],
            "phase": Phase(state.phase).name.lower() if asked else None,
            "scores": dict(zip(sides, state.won, strict=True)),
            "gifts_left": state.gifts - state.won.sum(),
            "round": state.round_number,
            "rounds_left": state.max_rounds - state.round_number,
            "thief_attack": setup.options["thief_attack"],
            "first_player": sides[state.first],
            "opening": state.opening,
            "row": state.row,
            "column": sides[(state.first + state.turn + (0 if state.opening else state.row)) % 4],
            "columns": {side: [known(*slot) for slot in face_down[4 * at :][:4]] for at, side in enumerate(sides)},
            "hand": counted(setup, state.cards[me]),
            "unseen": counted(setup, hidden),
            "aside": counted(setup, state.aside[me] + state.aside[SHOWN]),
            "bombed": {holder: size for holder, size in zip(holders, state.aside_size, strict=False) if size},
            "hand_sizes": dict(zip(sides, state.num_cards, strict=False)),
            "deck_size": state.num_cards[DECK],
            "thief": setup.kinds[state.acting] if state.acting >= 0 else None,
            "to_fetch": state.remaining * asked,
            "fetched": state.batch * asked,
            "waiting": {side: sum(state.waiting_zone[waiting] == at) for at, side in enumerate(sides)},
            "next_waiting": [
                {"zone": sides[state.waiting_zone[at]], "from": holders[origin], "card": known(card, origin)}
                for at in waiting[::-1][:5]
                for card, origin in [face_down[16 + at]]
            ],
        }
        for key, zone in zip(("open_defences", "safe_defences"), state.defences, strict=True):
            truth[key] = {side: {"expert": zone[at, 0], "police": zone[at, 1]} for at, side in enumerate(sides)}
        agrees(seen, truth)
        assert sorted([*seen["dummies"], *setup.options["characters"]]) == sorted(sides)
        for name, card in seen["cards"].items():
            assert name.split() == [str(word) for word in (card["owner"], card["type"], card["value"]) if word]


@at_every_table
def test_the_actions_are_named_as_the_game_describes_them(table):
    for game in table.positions(1, every=3):
        seat = game.current_player
        named, counted = (game.setup.decode(game.observation(), seat=each) for each in (seat, None))
        for action in game.legal_actions():
            name = named["actions"][action]
            said = "the deck" if (named["phase"], name) == ("fetch", named["me"]) else name
            assert said in game.describe(action) or (name, action) == ("pass", game.setup.num_actions - 1)
            assert (
                (name in named["hand"]) == (counted["actions"][action] in counted["hand"]) == (name in named["cards"])
            )


def test_without_the_seat_thieves_are_counted_from_the_viewer():
    position = {"hands": {"Bunny": ["Bunny thief 1", "Santa thief 2"]}, "first_player": "Bunny", "won": {"Jack": 3}}
    game = new_game("beffababbo", 0, position=position)
    seen = game.setup.decode(game.observation())
    assert [seen["cards"][name]["owner"] for name in seen["hand"]] == [seen["me"], "+2"]
    assert seen["scores"] == {"me": 0, "+1": 3, "+2": 0, "+3": 0}


@pytest.mark.parametrize("name", ["facestamp", "beffababbo"])
def test_one_setup_reads_tables_of_every_size_as_a_bot_in_training_must(name):
    for players in (2, 3, 4):
        game = new_game(name, 0, num_players=players)
        assert make_setup(name, num_players=3).decode(game.observation()) == game.setup.decode(game.observation())


@pytest.mark.parametrize("name", ["facestamp", "beffababbo"])
def test_what_decode_takes_and_refuses(name):
    game = new_game(name, 0, num_players=2)
    setup, observation = game.setup, game.observation(1)
    seen = setup.decode(observation)
    assert setup.decode({"observation": observation}) == setup.decode(observation.tolist()) == seen
    assert setup.decode(np.stack([observation] * 2)) == [seen] * 2
    for card in setup.decode(observation)["cards"].values():
        card.clear()
    assert all(setup.decode(observation)["cards"].values())
    space = setup.observation_space()
    space.seed(0)
    for odd in (observation[1:], observation - 0.1, observation * 0, observation * np.nan, space.sample(), "a", None):
        with pytest.raises(LudogymError, match="observation"):
            setup.decode(odd)
    with pytest.raises(LudogymError, match="seat must be a whole number from 0 to 1"):
        setup.decode(observation, seat=2)
    with pytest.raises(LudogymError, match="this observation is not"):
        make_setup(name, num_players=3).decode(observation, seat=1)
