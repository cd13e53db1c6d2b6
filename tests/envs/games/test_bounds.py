"""Compiled code checks no index, so the property tests run once more with numba checking every one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ludogym.envs._engine.kernels import STAY
from ludogym.envs.beffababbo import state as beffababbo
from ludogym.envs.facestamp import state as facestamp
from ludogym.envs.game import new_game

HERE = Path(__file__).parent
CHECKING = os.environ.get("NUMBA_BOUNDSCHECK") == "1"


def one_kind_too_far(game):
    """Makes a rule read just past an array, into the next field of the same record: harmless if it goes unchecked."""
    if game.setup.game == "facestamp":
        game.states["top"] = facestamp.MAX_KINDS
        game.setup.kernels.next_event(game.states, game.setup.kit, STAY)
    else:
        game.states["phase"], game.states["acting"] = beffababbo.Phase.ATTACK_TARGET, beffababbo.MAX_KINDS
        game.observation()


@pytest.mark.skipif(not CHECKING, reason="runs inside the bounds-checked process")
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_bounds_are_really_checked(game):
    with pytest.raises(IndexError):
        one_kind_too_far(new_game(game, 0))


@pytest.mark.slow
@pytest.mark.skipif(CHECKING, reason="this process checks bounds already")
def test_the_properties_hold_with_bounds_checking(request, tmp_path):
    # A cache of its own, so that no unchecked code is loaded; kept between runs where pytest keeps one.
    cache = request.config.cache.mkdir("numba-boundscheck") if hasattr(request.config, "cache") else tmp_path
    tests = [f"{__file__}::test_bounds_are_really_checked", HERE / "test_properties.py", HERE / "test_secrecy.py"]
    tests += [
        f"{HERE / 'test_positions.py'}::test_every_position_that_is_accepted_plays_to_its_end",
        f"{HERE / 'test_events.py'}::test_a_batch_has_the_last_events_of_each_seats_history",
    ]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", "-k", "not check_for_authors", *tests],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache), "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0 and "skipped" not in run.stdout, run.stdout[-4000:] + run.stderr[-4000:]
