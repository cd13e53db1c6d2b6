"""Registering games: again, and from an installed package."""

import importlib

import pytest
from support.environments import run_python

import ludogym


def test_reloading_the_package_is_harmless_but_a_name_stays_taken():
    assert importlib.reload(ludogym).new_game("facestamp", 0).legal_actions()
    with pytest.raises(ludogym.LudogymError, match="must be new"):
        ludogym.register_game("facestamp", "other/FaceStamp-v0", "other:SPEC")


@pytest.mark.slow
def test_a_broken_installed_game_harms_no_other(tmp_path):
    (folder := tmp_path / "broken-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (folder / "entry_points.txt").write_text(
        "[ludogym.games]\nmine/Lost-v2 = lost:SPEC\nFaceStamp = lost:SPEC\nnot an id = lost:SPEC\n"
    )
    code = f"""
import sys, warnings
sys.path.append({str(tmp_path)!r})
with warnings.catch_warnings(record=True) as caught:
    import gymnasium, ludogym
ludogym.new_game("facestamp")
print(gymnasium.spec("mine/Lost-v2").kwargs["game"], sum("is left out" in str(each.message) for each in caught))
try:
    ludogym.new_game("lost")
except ludogym.LudogymError as error:
    print(error)
"""
    listed, error = run_python("-c", code).splitlines()
    assert listed == "lost 2" and "cannot be loaded" in error and "No module named 'lost'" in error
