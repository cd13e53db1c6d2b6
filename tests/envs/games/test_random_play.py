"""Uniformly random play takes as long as it did in two simulations of the rules that owe nothing to this engine."""

import numpy as np
import pytest

from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.setup import make_setup


def played_out(game, games, **options):
    batch = Batch(make_setup(game, **options), games, num_threads=1)
    batch.deal(spread_seeds(0, games))
    return batch, batch.play_out()


def test_two_player_facestamp_takes_77_decisions():
    _, decisions = played_out("facestamp", 20_000)
    assert decisions.mean() == pytest.approx(77.2, abs=1)
    assert decisions.std() == pytest.approx(28, abs=1.5)


def test_four_player_beffababbo_takes_168_decisions_in_7_rounds():
    batch, decisions = played_out("beffababbo", 10_000)
    assert decisions.mean() == pytest.approx(168, abs=3)  # The reference has a standard error of 1.
    assert decisions.std() == pytest.approx(69, abs=4)
    assert batch.states["round_number"].mean() == pytest.approx(7.07, abs=0.15)


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_no_seat_is_favoured(game):
    batch, _ = played_out(game, 8000, num_players=4)
    np.testing.assert_allclose(batch.score()[0].mean(axis=0), 0.25, atol=0.018)
