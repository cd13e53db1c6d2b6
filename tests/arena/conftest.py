import sys

import gymnasium as gym
import pettingzoo
import pytest

from ludogym import register_game
from ludogym.cli import main
from ludogym.envs.registry import GAMES


@pytest.fixture
def ludogym(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and returns its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line):
        try:
            main(line.split())
        except SystemExit as exit:
            return exit.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


@pytest.fixture
def own_games():
    """A game with payoffs and options of its own, and one that cannot be imported."""
    registries = [GAMES, gym.registry, pettingzoo.aec_registry, pettingzoo.parallel_registry]
    before = [set(registry) for registry in registries]
    register_game("misere", "example/Misere-v0", "arena_games:MISERE", "support.tricks:BOTS")
    register_game("broken", "example/Broken-v0", "no_such_module:SPEC")
    yield
    for registry, known in zip(registries, before, strict=True):
        for name in set(registry) - known:
            del registry[name]
