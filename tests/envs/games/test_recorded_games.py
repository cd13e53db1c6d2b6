"""Games on file: playthroughs that must replay word for word, and saved games that must keep opening."""

import pytest
from support.rules.playthroughs import FOLDER, PLAYTHROUGHS, record

from ludogym.envs.game import Game


@pytest.mark.parametrize("name", PLAYTHROUGHS)
def test_a_playthrough_is_as_recorded(name):
    recorded = (FOLDER / f"{name}.txt").read_text(encoding="utf-8")
    assert record(name).splitlines() == recorded.splitlines(), (
        "if meant, run `python tests/support/rules/playthroughs.py`"
    )


def opened(game):
    """Users have files like these, so never regenerate them: a new format gets new files beside them."""
    return Game.from_json((FOLDER / f"{game}-saved-v1.json").read_text(encoding="utf-8"))


def choices(game):
    return [game.describe(action) for action in game.legal_actions()]


def ending(game):
    moves = 0
    while not game.is_over:
        game.step(game.legal_actions()[0])
        moves += 1
    return moves, game.outcome()


def test_a_facestamp_game_saved_in_version_1_in_mid_wink_opens_and_plays_on():
    game = opened("facestamp")
    assert (game.num_players, game.current_player, choices(game)) == (3, 2, ["wink: stamp a nose", "decline the wink"])
    assert "hand: red eye, red ear, red ear, red nose, blue wink" in game.text(1)
    game.step(game.legal_actions()[-1])
    assert ending(game) == (31, "Player 0 wins.")


def test_a_beffababbo_game_saved_in_version_1_in_mid_chain_opens_and_plays_on():
    game = opened("beffababbo")
    assert game.setup.options["characters"] == ["Befana", "Bunny", "Jack"]
    assert (game.current_player, choices(game)) == (2, ["redirect with courier 1", "keep the parcels"])
    assert "next first: expert for Jack, Santa thief 1 for Jack, courier 1 for Jack" in game.text()
    assert ending(game) == (28, "Befana and Jack share the win.")
