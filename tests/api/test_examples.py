"""The examples that need nothing beyond the `train` extra."""

from pathlib import Path

import pytest
from api.support import run_python

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.slow


def reward_printed_by(name, *arguments):
    return float(run_python(EXAMPLES / name, *arguments, OMP_NUM_THREADS=1).split()[-1])


def test_a_bot_of_ones_own_beats_random():
    assert reward_printed_by("own_bot.py") > 0.2


def test_masks_reach_maskable_ppo_from_worker_processes():
    assert -1 <= reward_printed_by("maskable_ppo.py", "--steps", 1024, "--games", 10) <= 1
