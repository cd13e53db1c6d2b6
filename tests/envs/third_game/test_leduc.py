"""examples/leduc: an installed game with payoffs of its own, held against OpenSpiel's exact answers."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pettingzoo
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env
from support.environments import run_python

import ludogym
from ludogym import cli
from ludogym.envs.registry import GAMES

EXAMPLE, ID = Path(__file__).parents[3] / "examples" / "leduc", "example/Leduc-v0"
FOLD, CALL, RAISE = range(3)


@pytest.fixture(scope="module", autouse=True)
def exact():
    sys.path.append(str(EXAMPLE))
    ludogym.register_game("leduc", ID, "ludogym_leduc:SPEC")
    yield runpy.run_path(str(EXAMPLE / "exact.py"))
    sys.path.remove(str(EXAMPLE))
    del GAMES["leduc"], gym.registry[ID], pettingzoo.aec_registry[ID], pettingzoo.parallel_registry[ID]


def test_it_agrees_with_openspiel_at_every_move_and_every_ending(exact):
    known, count = {}, 0
    for count, state in enumerate(exact["states"](), 1):
        game = exact["twin"](state)
        assert (game.legal_actions(), game.returns().tolist()) == (state.legal_actions(), state.returns())
        if not game.is_over:
            assert game.current_player == state.current_player()
            seen = game.observation().tobytes()
            assert known.setdefault(state.information_state_string(), seen) == seen
        if count % 50 == 0:
            assert ludogym.Game.from_json(game.to_json()).text() == game.text()
    assert (count, len(known), len(set(known.values()))) == (9300, 936, 288)  # Ours do not tell suits apart.


def test_the_uniform_policy_has_its_known_nash_conv(exact):
    assert exact["nash_conv"]("random") == pytest.approx(4.747222, abs=1e-6)


def test_cards_come_with_openspiels_odds():
    envs = gym.make_vec(ID, 30_000, opponents=None)
    envs.reset(seed=0)
    for _ in range(2):
        envs.step(np.full(envs.num_envs, CALL))
    runs, counts = np.unique(envs.unwrapped.batch.states["cards"], axis=0, return_counts=True)
    expected = [1000 * len(set(run)) - 1000 for run in runs.tolist()]
    assert len(runs) == 24 and counts.tolist() == pytest.approx(expected, rel=0.12)


def test_it_passes_the_libraries_checks():
    check_env(gym.make(ID).unwrapped, skip_render_check=True)
    pyspiel.random_sim_test(ludogym.to_openspiel("leduc"), num_sims=20, serialize=False, verbose=False)


def test_analysis_judges_by_payoff():
    game = ludogym.new_game("leduc", seed=0)
    game.step(RAISE)
    moves = ludogym.analyse(game)
    fold = next(move for move in moves if move.action == FOLD)
    assert (fold.payoff, fold.payoff_high, fold.win_chance) == (-1, -1, 0)
    assert [move.payoff for move in moves] == sorted((move.payoff for move in moves), reverse=True)
    assert ludogym.match("leduc", ["search:32", "random"], 400).bots[0].payoff_low > 0.5


@pytest.mark.slow
def test_training_and_exploit_move_toward_the_exact_answers(exact, tmp_path, capsys):
    flags = ["--config", EXAMPLE / "train.toml", "--out", tmp_path, "--steps", 150_000, "--eval-games", 12]
    cli.main(["train", "leduc", *map(str, flags)])
    assert exact["nash_conv"](tmp_path / "policy.safetensors") < 3.2
    capsys.readouterr()
    cli.main(["exploit", "leduc", "random", "--minutes", "0.02", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["payoff_high"] > 0 and found["payoff_low"] < 4.747222 / 2 + 0.5


@pytest.mark.slow
def test_once_installed_it_works_in_the_commands_with_its_options_as_flags(tmp_path):
    source = shutil.copytree(EXAMPLE, tmp_path / "source")
    install = ["install", "-q", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    code = """
import io, sys
sys.path.append("site")
from ludogym.cli import main
import gymnasium
assert gymnasium.make("example/Leduc-v0", max_raises=3).unwrapped.setup.options["max_raises"] == 3
sys.stdin = io.StringIO("call\\n" * 9)
for command in [
    "play leduc --terminal --max-raises 1 --record games.jsonl",
    "match leduc random search:4 --games 4 --max-raises 1 --record games.jsonl",
    "tournament leduc random search:4 --games 4 --max-raises 1",
    "collect leduc random random --games 4 --max-raises 1 --out games.npz",
    "deck leduc --check --games 20 --max-raises 1",
    "replay games.jsonl --review",
]:
    main(command.split())
"""
    printed = run_python("-c", code, cwd=tmp_path)
    assert printed.count("Payoff") >= 3
    assert [record.options["max_raises"] for record in ludogym.read_records(tmp_path / "games.jsonl")] == [1] * 5


@pytest.mark.slow
def test_the_nfsp_example_lowers_the_exact_nash_conv_with_public_names_only(exact, tmp_path):
    source = EXAMPLE / "nfsp.py"
    assert "._" not in source.read_text()
    example = runpy.run_path(str(source))
    settings = example["SETTINGS"] | {"num_envs": 512, "eval_games": 12, "threads": 1}
    result = ludogym.train("leduc", tmp_path, algorithm=example["NFSP"], steps=400_000, **settings)
    assert exact["nash_conv"](result.policy) < exact["nash_conv"]("random") / 2
