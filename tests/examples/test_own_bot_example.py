"""The example of a bot that reads decoded observations."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from support.rules.tables import STRANGERS, WINKS

import ludogym

Hoarder = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_bot.py"))["Hoarder"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "players", "deck"),
    [
        ("facestamp", 2, None),
        ("facestamp", 3, STRANGERS | WINKS),
        ("beffababbo", 4, None),
        ("beffababbo", 2, {"gift": 12, "bomb 4": 3, "courier 2": 2, "Santa thief 3": 2, "Befana thief 3": 2}),
    ],
)
def test_it_beats_random_at_each_game_and_on_odd_decks(game, players, deck):
    result = ludogym.match(game, [Hoarder(), *["random"] * (players - 1)], games=60, deck=deck)
    assert result.bots[0].low > np.mean([other.win_share for other in result.bots[1:]])
