"""A game that shared code has never heard of gets everything from one call of `register_game`."""

import json

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import ludogym
from ludogym.arena._contests.match import match
from ludogym.arena._contests.tournament import tournament
from ludogym.cli import main
from ludogym.envs.registry import GAMES

ENV_ID = "example/Tricks-v0"


@pytest.fixture(scope="module", autouse=True)
def registered():
    ludogym.register_game("tricks", ENV_ID, spec="support.tricks:SPEC", bots="support.tricks:BOTS")
    yield
    del GAMES["tricks"], gym.registry[ENV_ID], pettingzoo.aec_registry[ENV_ID]


def play_first_legal(env, seed):
    observation, info = env.reset(seed=seed)
    first, over = observation, False
    while not over:
        _, reward, over, _, info = env.step(info["action_mask"].argmax())
    return first, reward, info


def test_the_single_environment_passes_gymnasiums_check_and_is_zero_sum():
    env = gym.make(ENV_ID, num_players=3, render_mode="ansi")
    check_env(env.unwrapped, skip_render_check=True)
    info = play_first_legal(env, 0)[-1]
    assert info["shares"].sum() == pytest.approx(1) and info["rewards"].sum() == pytest.approx(0)
    assert env.render().count("hidden") == 2


def test_a_batch_plays_the_same_games_as_the_single_environment():
    envs = gym.make_vec(ENV_ID, num_envs=8, opponents="expert")
    first, info = envs.reset(seed=10)
    for _ in range(3):
        _, rewards, over, _, info = envs.step(info["action_mask"].argmax(axis=1))
    singles = [play_first_legal(gym.make(ENV_ID, opponents="expert"), seed) for seed in range(10, 18)]
    assert over.all() and np.array_equal(first, [single[0] for single in singles])
    assert rewards.tolist() == [single[1] for single in singles]


@pytest.mark.filterwarnings("ignore::UserWarning")  # The test's advice against dictionary observations.
def test_pettingzoo_accepts_it():
    env = pettingzoo.make("aec", ENV_ID, num_players=4)
    api_test(env, num_cycles=20)
    assert len(env.possible_agents) == 4


def test_it_saves_and_resamples_at_every_decision():
    game, redealt = ludogym.new_game("tricks", 0, num_players=3), set()
    while not game.is_over:
        guess = ludogym.Game.from_json(game.resample(1).to_json())
        assert np.array_equal(guess.observation(), game.observation())
        assert guess.resample(2).to_json() == game.resample(2).to_json()
        redealt.add(guess.text() != game.text())
        game.step(game.legal_actions()[0])
    assert True in redealt


def test_search_and_the_scripted_bot_beat_random_play():
    assert match("tricks", ["search:100", "random"], games=600).bots[0].low > 0.5
    assert match("tricks", ["expert", "random"], games=600).bots[0].low > 0.5
    assert tournament("tricks", ["random", "greedy", "search:20"], games=20).games == 60


def test_the_commands_take_its_deck_and_replay_its_records(tmp_path, capsys):
    deck, records = tmp_path / "deck.csv", str(tmp_path / "games.jsonl")
    main(["deck", "tricks"])
    deck.write_text(capsys.readouterr().out.replace("five,3", "five,9"))
    main(["deck", "tricks", str(deck), "--games", "50", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (report["cards"], report["length"]["mean"], report["fits_learned"]) == (21, 6, False)
    main(["match", "tricks", "expert", "random", "--games", "2", "--deck", str(deck), "--record", records])
    main(["replay", records])
    assert capsys.readouterr().out.count(" plays ") == 6


@pytest.mark.slow
def test_it_trains_and_the_policy_takes_a_seat(tmp_path):
    from ludogym.training._jobs.train import train

    settings = {"steps": 65_536, "rollout": 2048, "batch_size": 512, "num_envs": 128, "hidden": [32], "threads": 1}
    result = train("tricks", tmp_path / "run", **settings)
    assert result.against[0].name == "random" and result.against[0].low > 0.5
    assert play_first_legal(gym.make(ENV_ID, opponents=result.policy), 0)[-1]["shares"].sum() == 1
