"""The RLlib example, run as its docstring says. Its environment raises on a masked move."""

import re

import pytest
from support.environments import run_python


@pytest.mark.parametrize("flags", ["--steps 30000", "--steps 1 --game beffababbo --players 3 --workers 1"])
def test_it_trains_with_masks_and_takes_a_seat(request, tmp_path, flags):
    example = request.config.rootpath / "examples" / "rllib_selfplay.py"
    printed = run_python(example, *flags.split(), "--games", 1200, "--out", tmp_path)
    (low,) = re.findall(r"^Sequential +[\d.]+% +([\d.]+)% to", printed, re.MULTILINE)
    assert float(low) > (50 if "30000" in flags else 10)
