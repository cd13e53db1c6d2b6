"""The examples that need nothing beyond the `train` extra."""

from pathlib import Path

import pytest
from support.environments import run_python

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.slow


def reward_printed_by(name, *arguments):
    return float(run_python(EXAMPLES / name, *arguments, OMP_NUM_THREADS=1).split()[-1])


def test_a_bot_of_ones_own_beats_random():
    assert reward_printed_by("own_bot.py") > 0.2


def test_maskable_ppo_gets_masks_from_worker_processes_and_is_saved_and_seated(tmp_path):
    arguments = ("--steps", 1024, "--games", 10, "--workers", 1, "--out", tmp_path / "model.zip")
    printed = run_python(EXAMPLES / "maskable_ppo.py", *arguments, OMP_NUM_THREADS=1)
    assert "greedy" in printed and -1 <= float(printed.split()[-1]) <= 1
    assert (tmp_path / "model.zip").exists()
