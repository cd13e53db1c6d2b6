"""The batch as Stable-Baselines3's VecEnv, under the stock algorithm."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from ludogym import LudogymError
from ludogym.training.vec_env import SB3VecEnv

IDS = ["ludogym/FaceStamp-v0", "ludogym/BeffaBabbo-v0"]


def make(env_id=IDS[0], size=8, opponents="random", **options):
    """A masked action raises, so whatever runs to its end has kept to the masks."""
    return SB3VecEnv(
        gym.make_vec(env_id, size, autoreset_mode="SameStep", opponents=opponents, on_illegal="raise", **options)
    )


@pytest.mark.parametrize("env_id", IDS)
def test_stock_maskable_ppo_learns_and_is_evaluated_with_masks(env_id):
    evaluation = MaskableEvalCallback(VecMonitor(make(env_id)), n_eval_episodes=8, eval_freq=128, verbose=0)
    model = MaskablePPO("MlpPolicy", VecMonitor(make(env_id)), n_steps=128, batch_size=512, n_epochs=1, seed=0)
    model.learn(1024, evaluation)
    assert model.num_timesteps == 1024 and -1 <= evaluation.last_mean_reward <= 1
    assert model.ep_info_buffer and all(-1 <= episode["r"] <= 1 for episode in model.ep_info_buffer)


@pytest.mark.parametrize("wrap", [lambda envs: envs, VecNormalize], ids=["bare", "normalised"])
def test_masks_and_episodes_reach_it_with_no_monitor(wrap):
    model = MaskablePPO("MlpPolicy", wrap(make()), n_steps=64, batch_size=512, n_epochs=1, seed=0)
    assert model.learn(512).num_timesteps == 512 and model.ep_info_buffer


@pytest.mark.parametrize("env_id", IDS)
def test_a_row_plays_the_single_environments_game_and_starts_the_next_in_the_same_step(env_id):
    envs, single = make(env_id), gym.make(env_id, opponents="random")
    seeds, observations = envs.seed(3), envs.reset()
    seen, _ = single.reset(seed=seeds[0])
    over, length = False, 0
    while not over:
        assert np.array_equal(observations[0], seen)
        actions = envs.action_masks().argmax(1)
        observations, rewards, ended, infos = envs.step(actions)
        seen, reward, over, _, _ = single.step(actions[0])
        length += 1
        assert ended[0] == over and rewards[0] == pytest.approx(reward)
    assert np.array_equal(infos[0]["terminal_observation"], seen) and not infos[0]["TimeLimit.truncated"]
    assert infos[0]["episode"] == {"r": reward, "l": length}
    assert np.array_equal(observations[0], single.reset()[0])


def test_neighbouring_seeds_share_no_deal():
    envs = make()
    assert len({*envs.seed(0), *envs.seed(1)}) == 16


def test_another_autoreset_mode_is_refused():
    with pytest.raises(LudogymError, match="SameStep"):
        SB3VecEnv(gym.make_vec(IDS[0], 2, opponents="random"))
