"""Gymnasium's vector wrappers over the native batch."""

import inspect

import numpy as np
import pytest
from gymnasium.wrappers import vector as wrappers
from support.environments import both_modes, every_game, make, make_vec, pick, run_batch, same

pytestmark = [every_game, both_modes]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_episode_statistics(game, opponents, mode):
    if mode == "SameStep" and "SAME_STEP" not in inspect.getsource(wrappers.RecordEpisodeStatistics):
        pytest.skip("this Gymnasium's wrapper drops the step after each end, whatever the autoreset mode")
    envs = wrappers.RecordEpisodeStatistics(make_vec(game, 2, opponents, autoreset_mode=mode))
    (_, info), rng = envs.reset(seed=0), np.random.default_rng(0)
    lengths, episodes = np.zeros(6, int), []
    for _ in range(60):
        _, rewards, ended, _, info = envs.step(pick(info["action_mask"], rng))
        lengths += 1
        episodes += zip(rewards[ended], lengths[ended], strict=True)
        lengths[ended] = -1 if mode == "NextStep" else 0
        if mode == "Disabled" and ended.any():
            _, info = envs.reset(options={"reset_mask": ended})
    assert len(episodes) >= 6
    assert list(zip(envs.return_queue, envs.length_queue, strict=True)) == episodes


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_info_as_a_list(game, opponents, mode):
    plain = make_vec(game, 2, opponents, autoreset_mode=mode)
    envs, rng = wrappers.DictInfoToList(make_vec(game, 2, opponents, autoreset_mode=mode)), np.random.default_rng(0)
    _, infos = envs.reset(seed=0)
    for _, _, ended, _, info in run_batch(plain, plain.reset(seed=0)[1], 40):
        infos = envs.step(pick(np.stack([each["action_mask"] for each in infos]), rng))[-1]
        assert same(np.stack([each["rewards"] for each in infos]), info["rewards"])
        assert ["final_obs" in each for each in infos] == (ended & (mode == "SameStep")).tolist()


def test_normalising_and_transforming(game, opponents):
    plain = make_vec(game, 2, opponents)
    envs = wrappers.NormalizeObservation(wrappers.FlattenObservation(make_vec(game, 2, opponents)))
    envs = wrappers.ClipReward(wrappers.NormalizeReward(envs), -0.5, 0.5)
    steps, expected = (run_batch(each, each.reset(seed=0)[1], 40) for each in (envs, plain))
    for (observations, rewards, *rest), (_, plain_rewards, *plain_rest) in zip(steps, expected, strict=True):
        assert np.isfinite(observations).all()
        assert same((np.sign(rewards), rest), (np.sign(plain_rewards), plain_rest))


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_batch_renders_each_game_as_its_single_env_does(game, opponents, mode):
    envs, env = make_vec(game, 2, opponents, size=2, render_mode=mode), make(game, 2, opponents, render_mode=mode)
    envs.reset(seed=0), env.reset(seed=1)
    first, second = envs.render()
    assert same(second, env.render())
    assert not same(first, second)
