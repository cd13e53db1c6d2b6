"""A game from another package is served as our own are."""

import io
import json
import re
import sys

import numpy as np
import pytest

import ludogym
from ludogym import cli
from ludogym.envs.registry import GAMES, Entry
from ludogym.policies import NetworkPolicy
from ludogym.policies.files import write_policy


@pytest.fixture
def shipping(tmp_path, monkeypatch):
    """Tricks as a package that ships learned-v2, which plays its lowest card, and learned-v10, its highest."""
    weights = tmp_path / "shipping" / "weights"
    weights.mkdir(parents=True)
    (weights.parent / "__init__.py").write_text("from support.tricks import SPEC")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(GAMES, "tricks", Entry("tricks", "example/Tricks-v0", "shipping:SPEC"))
    setup = ludogym.make_setup("tricks")
    for version, slope in ((2, -50), (10, 50)):
        hidden = np.zeros((1, setup.layout.size), np.float32), np.zeros(1, np.float32)
        logits = np.float32([*slope * np.arange(setup.num_actions), 0])
        policy = NetworkPolicy("", setup, [hidden, (np.zeros((len(logits), 1), np.float32), logits)])
        write_policy(weights / f"tricks-learned-v{version}.safetensors", policy)
    (weights / "other-learned-v11.safetensors").touch()
    yield
    del sys.modules["shipping"]


def test_learned_is_its_latest_network_and_older_ones_keep_their_names(shipping):
    game = ludogym.new_game("tricks", 1)
    lowest, *_, highest = game.legal_actions()
    assert [ludogym.choose_action(bot, game) for bot in ("learned-v2", "learned")] == [lowest, highest]
    with pytest.raises(ludogym.LudogymError, match=r"unknown bot 'learned-v11'.*learned-v2, learned-v10, search"):
        ludogym.load_policy("learned-v11", "tricks")


@pytest.mark.slow
def test_master_hints_and_reviews_use_its_network(shipping, tmp_path, monkeypatch, capsys):
    assert ludogym.load_policy("master", "tricks").guide.name == "learned-v10"
    assert ludogym.load_policy("master:8:learned-v2", "tricks").guide.name == "learned-v2"
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n" + "1\n" * 3 + "n\n" * 3))
    record = str(tmp_path / "games.jsonl")
    cli.main(["play", "tricks", "--terminal", "--seats", "person", "learned", "--record", record, "--seed", "1"])
    printed = capsys.readouterr().out
    assert re.search(r"The (learned|master) bot", printed) and "No hint" not in printed
    (played,) = ludogym.read_records(record)
    assert ludogym.review(played).moves  # Its default judge is master, which a game with no network lacks.


def test_its_options_win_over_flags_and_abbreviations_that_came_later(monkeypatch, capsys):
    monkeypatch.setitem(GAMES, "misere", Entry("misere", "example/Misere-v0", "arena_games:MISERE"))
    flags = "--games 2 --on-fault shrug --entr 3 --ludogym-on-fault forfeit --json"
    cli.main(["tournament", "misere", "random", "b=random", *flags.split()])
    options = json.loads(capsys.readouterr().out)["options"]
    assert (options["on_fault"], options["entry_fee"]) == ("shrug", 3)
