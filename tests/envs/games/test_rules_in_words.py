"""`setup.rules()` is true for the options and the deck at hand, and `make_setup` names a wrong argument."""

import re

import pytest
from support.rules.tables import at_every_table

import ludogym
from ludogym.envs.facestamp._rulebook import EXAMPLES
from ludogym.envs.setup import option_names

PLAIN_FACESTAMP = {f"pink {feature}": 4 for feature in ("eye", "ear", "nose", "mouth")}


@at_every_table
def test_the_rules_list_the_deck_and_speak_only_of_its_types_of_card(table):
    rules, deck = table.setup.rules(), table.setup.options["deck"]
    listed = re.findall(r"^- There \w+ (\d+) cop\w+ of.*?: (.*)\.$", rules, re.MULTILINE)
    assert {name: int(copies) for copies, names in listed for name in names.split(", ")} == deck
    for word in ("joker", "wink", "pustule", "bomb", "thief", "courier", "expert", "police"):
        assert (word in rules.lower()) == any(word in name for name in deck), word
    assert not re.search(r"^\s*\d|`|None", rules, re.MULTILINE)


@pytest.mark.parametrize(
    ("game", "options", "said", "unsaid"),
    [
        ("facestamp", {}, ["2 players", "After 1000 turns", "drawn at random"], []),
        ("facestamp", {"num_players": 3, "first_player": 2}, ["3 players", "Player 2 begins"], ["at random"]),
        ("facestamp", {"max_turns": 77, "deck": PLAIN_FACESTAMP}, ["After 77 turns"], ["red", "Examples"]),
        ("beffababbo", {}, ["4 players", "20 gifts", "after 60 rounds", "attack"], ["dumm"]),
        (
            "beffababbo",
            {"thief_attack": False, "gifts": 40},
            ["40 gifts", "120 rounds", "only as a parcel"],
            ["attack"],
        ),
        ("beffababbo", {"characters": ["Jack"], "first_player": 0}, ["dummies: Santa, Befana and", "Jack leads"], []),
    ],
)
def test_the_rules_follow_the_options(game, options, said, unsaid):
    rules = ludogym.make_setup(game, **options).rules()
    assert [words for words in said if words not in rules] == []
    assert [words for words in unsaid if re.search(rf"\b{words}", rules)] == []


@pytest.mark.parametrize(("top", "card", "result"), EXAMPLES)
def test_each_example_is_what_the_engine_does(top, card, result):
    game = ludogym.new_game("facestamp", 0, position={"top": top, "hands": {0: [card]}, "player": 0})
    action = game.setup.actions.index(card)
    if action in game.legal_actions():
        stamps = re.search(r"stamps (.*)\.", game.step_traced(action)[0].narrate())
        assert result == f"fits, and stamps {stamps[1] if stamps else 'nothing'}"
    else:
        assert result == "does not fit"


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
@pytest.mark.parametrize("value", [1.5, b"x", ["x"], {}, object(), -1], ids=lambda value: type(value).__name__)
def test_a_wrong_option_is_named(game, value):
    for option in option_names(game):
        with pytest.raises(ludogym.LudogymError, match=option) as error:
            ludogym.make_setup(game, **{option: value})
        assert error.value.subject == option
