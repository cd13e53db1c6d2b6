"""The batch as Stable-Baselines3's VecEnv, under the stock algorithm."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecNormalize
from support.environments import Diarist, Spy, same

import ludogym
from ludogym import LudogymError
from ludogym.training._learning.vec_env import SB3VecEnv

IDS = ["ludogym/FaceStamp-v0", "ludogym/BeffaBabbo-v0"]


def make(env_id=IDS[0], size=8, opponents="random", **options):
    """A masked action raises, so whatever runs to its end has kept to the masks."""
    return SB3VecEnv(
        gym.make_vec(env_id, size, autoreset_mode="SameStep", opponents=opponents, on_illegal="raise", **options)
    )


@pytest.mark.slow
@pytest.mark.parametrize("env_id", IDS)
def test_stock_maskable_ppo_learns_and_is_evaluated_with_masks(env_id):
    evaluation = MaskableEvalCallback(make(env_id), n_eval_episodes=8, eval_freq=128, verbose=0)
    model = MaskablePPO("MlpPolicy", make(env_id), n_steps=128, batch_size=512, n_epochs=1, seed=0)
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


def side_by_side(size=3, copy=True, **options):
    """Ours and SB3's own, seeded alike."""
    options = {"opponents": "random", "max_turns": 10, "render_mode": "rgb_array", **options}
    ours = SB3VecEnv(gym.make_vec(IDS[0], size, autoreset_mode="SameStep", copy=copy, **options))
    theirs = make_vec_env(IDS[0], size, env_kwargs=options)
    theirs._seeds = list(ours.seed(0))
    return ours, theirs


def play(envs, steps):
    results = []
    for _ in range(steps):
        results.append((envs.step(get_action_masks(envs).argmax(1)), list(envs.reset_infos)))
        for info in results[-1][0][-1]:
            info.get("episode", {}).pop("t", None)  # Monitor's clock.
    return results


@pytest.mark.parametrize(
    "options",
    [{}, {"mask_in": "observation", "events": 3, "on_illegal": "replace", "max_episode_steps": 4, "copy": False}],
    ids=["default", "options"],
)
def test_it_steps_as_sb3s_own_does(options):
    ours, theirs = ((envs.reset(), list(envs.reset_infos), play(envs, 20)) for envs in side_by_side(**options))
    assert same(ours, theirs)
    assert sum(step[2].sum() for step, _ in ours[-1]) >= 6


def test_its_other_members_answer_as_sb3s_own_do():
    def answers(envs):
        for too_early in (lambda: get_action_masks(envs), lambda: envs.step(np.zeros(3, int))):
            with pytest.raises(Exception, match="reset"):
                too_early()
        start = ludogym.new_game("facestamp", seed=9, max_turns=10)
        envs.set_options([{}, {"game": start}, {}])
        first, second = envs.reset(), envs.reset()
        assert same(first[1], start.observation())
        envs.env_method("set_wrapper_attr", "opponents", "greedy", indices=[0, 2])
        envs.set_attr("level", 4, indices=-1)
        arrays = [first, second, envs.env_method("state", indices=1), envs.env_method("action_masks"), envs.render()]
        arrays += [envs.get_attr("action_masks", 2)[0](), envs.env_method("reset", seed=1, indices=1), play(envs, 12)]
        plain = [envs.get_attr(name) for name in ("opponents", "render_mode", "action_space", "observation_space")]
        plain += [envs.has_attr("action_masks"), envs.has_attr("nothing"), envs.get_attr("level", 2), envs.metadata]
        plain += [envs.env_is_wrapped(each, [0, 1]) for each in (Monitor, gym.wrappers.TimeLimit)]
        return arrays, plain, [type(each) for each in (*arrays, envs.get_images(), envs.seed(1))]

    ours, theirs = map(answers, side_by_side())
    assert same(ours[0], theirs[0]) and ours[1:] == theirs[1:]


def test_seeding_with_none_draws_fresh_entropy():
    def after_none(envs):
        envs.seed(0), envs.reset()
        assert all(isinstance(seed, int) for seed in envs.seed(None))
        return envs.reset()

    assert not same(after_none(make()), after_none(make()))


def test_set_attr_seats_new_opponents_at_each_games_next_deal():
    envs, bot, ended = make(max_turns=10), Spy(), np.zeros(1, bool)
    envs.seed(0), envs.reset()
    envs.set_attr("opponents", bot)
    while not ended.any():
        assert not bot.calls
        ended = envs.step(envs.action_masks().argmax(1))[2]
    play(envs, 5)
    assert bot.calls and envs.get_attr("opponents") == [bot] * 8


def test_a_model_becomes_its_own_opponent_beside_a_bot_with_memory():
    envs, diarist = make(num_players=3, max_turns=10), Diarist()
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, batch_size=128, n_epochs=1, seed=0)
    envs.set_attr("opponents", {"past": model, "diarist": diarist})
    model.learn(128)
    envs.close()
    assert len(diarist.closed) >= len(model.ep_info_buffer) >= 8 and not diarist.open


def test_a_game_option_in_set_options_warns():
    envs = make()
    envs.set_options({"first_player": 1})
    with pytest.warns(UserWarning, match="ignores 'first_player'"):
        envs.reset()


@pytest.mark.filterwarnings("error")
def test_sb3_logs_the_win_rate_and_evaluates_unscaled_rewards():
    lean = SB3VecEnv(make(size=3, max_turns=10).native, step_infos=False)
    for envs in (*side_by_side(), lean):
        model, logged = MaskablePPO("MlpPolicy", VecNormalize(envs), n_steps=32, batch_size=96, n_epochs=1, seed=0), {}
        model.set_logger(Logger(None, []))
        model.logger.record = lambda key, value, exclude=None, logged=logged: logged.update({key: value})
        model.learn(96)
        assert 0 < logged["rollout/success_rate"] == np.mean([each["r"] >= 0 for each in model.ep_info_buffer]) < 1
        assert set(evaluate_policy(model, model.get_env(), 6, return_episode_rewards=True)[0]) <= {-1, 0, 1}
