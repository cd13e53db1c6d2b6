"""The wheel holds all of the package under one name, and runs outside the checkout without torch."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = {"ludogym": "ludogym", **{name: f"ludogym/{name}" for name in ("envs", "policies", "arena", "training")}}

PLAY = """
import sys
sys.modules["torch"] = None
import ludogym.cli, ludogym.policies
assert ludogym.policies.__file__.startswith(sys.argv[1]), ludogym.policies.__file__
ludogym.cli.main(["match", "facestamp", "learned", "random", "--games", "40", "--json"])
"""


@pytest.mark.slow
def test_the_wheel_is_whole_and_plays(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(site)

    environment = os.environ | {"PYTHONPATH": str(site)}
    output = subprocess.check_output([sys.executable, "-c", PLAY, site], cwd=site, env=environment)
    learned = json.loads(output)["bots"][0]
    assert learned["name"] == "learned-v3" and learned["win_share"] > 0.8
