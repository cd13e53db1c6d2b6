"""Every reader, fed damaged files in a process of its own. See fuzz.py."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.rules.tables import EFFORT

pytest.importorskip("resource")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reader", "cases", "least_loaded"),
    [
        ("deck", 800, 0.05),
        ("configuration", 500, 0.03),
        ("policy", 800, 0.03),
        ("checkpoint", 500, 0.03),
        ("saved-facestamp", 400, 0.3),
        ("saved-beffababbo", 400, 0.3),
    ],
)
def test_a_damaged_file_is_refused_or_works(reader, cases, least_loaded, request, tmp_path):
    # Each further thread would reserve address space, which is what the cap on memory counts.
    env = os.environ | {"LUDOGYM_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if reader.startswith("saved"):  # The cache is the one that tests/envs/games/test_bounds.py fills.
        cache = request.config.cache.mkdir("numba-boundscheck") if hasattr(request.config, "cache") else tmp_path
        env |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-m", "files.fuzz", reader, str(cases * EFFORT), "0"]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-4000:]
    outcomes = json.loads(run.stdout)
    assert min(outcomes["loaded"], outcomes["refused"]) >= least_loaded * cases * EFFORT
