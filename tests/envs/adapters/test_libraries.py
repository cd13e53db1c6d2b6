"""Gymnasium's and Stable-Baselines3's own checks and habits."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from support.environments import SHORT, both_modes, every_game, every_table, make, make_vec, play, run_batch, same

from ludogym.envs.registry import GAMES

no_warnings = pytest.mark.filterwarnings("error")


@pytest.fixture
def sb3():
    import stable_baselines3
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield stable_baselines3
    torch.set_num_threads(threads)


@every_table
@both_modes
@no_warnings
def test_gymnasiums_check_env(game, players, opponents):
    check_env(make(game, players, opponents).unwrapped, skip_render_check=True)


@every_game
@no_warnings
def test_gymnasiums_check_env_with_defaults_and_every_render_mode(game, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    check_env(gym.make(GAMES[game].env_id).unwrapped)


@every_table
@both_modes
def test_sb3s_check_env(game, players, opponents, sb3, recwarn):
    from stable_baselines3.common.env_checker import check_env

    check_env(make(game, players, opponents))
    assert [str(each.message) for each in recwarn] == []


@every_game
@no_warnings
@pytest.mark.parametrize("mask_in", ["info", "observation"])
def test_both_checkers_with_every_option(game, mask_in, sb3):
    from stable_baselines3.common import env_checker

    env = make(game, 3, "random", mask_in=mask_in, on_illegal="replace", events=4)
    check_env(env.unwrapped, skip_render_check=True)
    env_checker.check_env(env)


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("name", ["DQN", "RecurrentPPO"])
def test_algorithms_without_masks_play_whole_games(game, name, sb3):
    from sb3_contrib import RecurrentPPO

    env = Referee(make(game, 2, "random", on_illegal="replace"))
    if name == "DQN":
        model = sb3.DQN("MlpPolicy", env, buffer_size=100, learning_starts=48, seed=0)
    else:
        small = {"lstm_hidden_size": 8}
        model = RecurrentPPO("MlpLstmPolicy", env, n_steps=64, batch_size=64, n_epochs=1, policy_kwargs=small, seed=0)
    model.learn(64)
    assert env.forfeits == 0 and len(model.ep_success_buffer) >= 2
    assert min(episode["l"] for episode in model.ep_info_buffer) > 2


class Referee(gym.Wrapper):
    """Counts steps and forfeits, and offers no mask of its own."""

    steps = forfeits = 0

    def step(self, action):
        result = super().step(action)
        self.steps, self.forfeits = self.steps + 1, self.forfeits + result[-1]["illegal_action"]
        return result


@pytest.mark.slow
@every_game
def test_stock_maskable_ppo_needs_no_wrapper(game, sb3):
    from sb3_contrib import MaskablePPO

    env = gym.make(GAMES[game].env_id, on_illegal="raise")
    model = MaskablePPO("MlpPolicy", env, n_steps=128, n_epochs=1, seed=0).learn(256)
    assert model.num_timesteps == 256
    observation, _ = env.reset(seed=0)
    action, _ = model.predict(observation, action_masks=env.unwrapped.action_masks())
    assert action.ndim == 0
    assert not env.step(action)[-1]["illegal_action"]


@every_table
def test_masks_pass_through_monitor_and_dummy_vec_env(game, players, sb3):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy
    from stable_baselines3.common.env_util import make_vec_env

    options = {"num_players": players, "opponents": "random", **SHORT[game]}
    envs = make_vec_env(GAMES[game].env_id, 2, seed=0, env_kwargs=options, wrapper_class=Referee)
    assert envs.render_mode == "rgb_array"
    evaluate_policy(MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1).learn(64), envs, n_eval_episodes=4)
    assert min(envs.get_attr("steps")) > 32
    assert envs.get_attr("forfeits") == [0, 0]


@every_game
def test_a_spec_survives_json(game):
    options = {"facestamp": {"first_player": 1}, "beffababbo": {"characters": ["Jack", "Santa", "Bunny"], "gifts": 40}}
    env = make(game, 3, ["random", "greedy"], seat=2, on_illegal="raise", **options[game])
    assert same(play(gym.make(EnvSpec.from_json(env.spec.to_json())), 0), play(env, 0))


@every_game
def test_a_batchs_spec_survives_json(game):
    envs = make_vec(game, 3, "random", autoreset_mode="SameStep")
    again = gym.make_vec(EnvSpec.from_json(envs.spec.to_json()))
    assert same(*(run_batch(each, each.reset(seed=0)[1], 30) for each in (envs, again)))


@every_game
def test_make_vec_can_also_wrap_single_envs(game):
    native, sync = make_vec(game, 3, "random"), make_vec(game, 3, "random", vectorization_mode="sync")
    assert same(*(run_batch(each, each.reset(seed=0)[1], 30) for each in (native, sync)))
    assert same(np.stack(sync.call("action_masks")), native.action_masks())
