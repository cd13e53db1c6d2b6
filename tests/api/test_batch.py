"""Compiled code has no bounds checks, so `Batch` must refuse whatever would reach outside an array."""

import numpy as np
import pytest
from api.support import every_game, every_table

from ludogym import LudogymError
from ludogym.envs.batch import Batch
from ludogym.envs.setup import make_setup

BAD_CALLS = {
    "row too high": lambda batch: batch.look([4]),
    "negative row": lambda batch: batch.reveal([-1]),
    "rows as floats": lambda batch: batch.score([0.5]),
    "nested rows": lambda batch: batch.deal(None, [[0]]),
    "game": lambda batch: batch.game(4),
    "seat": lambda batch: batch.look(seat=2),
    "few seeds": lambda batch: batch.deal([1]),
    "few actions": lambda batch: batch.play([0]),
    "wild actions": lambda batch: batch.play([2**40, -(2**40), 128, -1]),
    "few orders": lambda batch: batch.advance([0]),
    "viewer": lambda batch: batch.advance([-1] * 4, np.array([0, 0, 0, 2])),
    "few flags": lambda batch: batch.results(np.ones(3, bool), np.zeros(4, int)),
    "few seats": lambda batch: batch.waiting_for_others(np.zeros(3, int)),
}


def dealt(game, players=2):
    batch = Batch(make_setup(game, num_players=players), 4)
    batch.deal(range(4))
    return batch


@every_game
@pytest.mark.parametrize("name", BAD_CALLS)
def test_a_bad_argument_raises_and_changes_nothing(game, name):
    batch = dealt(game)
    before = batch.states.tobytes()
    with pytest.raises(LudogymError):
        BAD_CALLS[name](batch)
    assert batch.states.tobytes() == before


@every_game
def test_nothing_runs_before_the_whole_batch_is_dealt(game):
    batch = Batch(make_setup(game), 4)
    for call in (batch.deal, lambda: batch.deal([0], [0]), lambda: batch.deal([0]), batch.look, batch.play_out):
        with pytest.raises(LudogymError):
            call()
    assert not any(batch.states.tobytes())


def test_one_batch_holds_one_kind_of_game():
    with pytest.raises(LudogymError, match="share their kinds"):
        Batch([make_setup("facestamp"), make_setup("beffababbo")], 2)


@every_table
def test_playouts_finish_every_game_in_under_2_kib(game, players):
    batch = dealt(game, players)
    assert batch.play_out().tolist() == batch.states["decisions"].sum(1).tolist()
    assert batch.score()[0].sum(1) == pytest.approx(1)
    assert batch.states.itemsize < 2048
