"""One seed gives one game, and a copy goes on as the original does."""

import copy
import pickle
import random

import numpy as np
import pytest
from support.environments import (
    both_modes,
    every_game,
    every_table,
    make,
    make_aec,
    make_parallel,
    make_vec,
    new_game,
    pick,
    play,
    play_on,
    run_batch,
    same,
)

from ludogym import LudogymError
from ludogym.envs.batch import spread_seeds

every_copier = pytest.mark.parametrize(
    "copier", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value, 5))], ids=["deepcopy", "pickle"]
)


@every_table
@both_modes
def test_one_seed_gives_one_game_whatever_came_before(game, players, opponents):
    env = make(game, players, opponents, first_player=players - 1)
    expected, options = play(env, 5), copy.deepcopy(env.unwrapped.game.setup.options)
    np.random.seed(1), random.seed(1)
    assert not same(play(env, 6), expected)
    assert (np.random.random(), random.random()) == (np.random.RandomState(1).random(), random.Random(1).random())
    assert same(play(env, 5), expected)
    assert env.unwrapped.game.setup.options == options


@every_game
@both_modes
def test_later_deals_follow_from_the_seed_not_from_the_play(game, opponents):
    deals = []
    for moves in (0, 1):
        env = make(game, 3, opponents)
        play_on(env, env.reset(seed=0)[1], moves)
        deals.append([env.reset() for _ in range(5)])
    assert same(*deals)


@every_game
def test_who_the_opponents_are_does_not_change_the_deal(game):
    for seed in range(5):
        games = set()
        for opponents in ("random", "greedy", None):
            env = make(game, 3, opponents, first_player=0, seat=opponents and 0)
            env.reset(seed=seed)
            games.add(env.unwrapped.game.to_json())
        assert games == {new_game(game, 3, seed, first_player=0).to_json()}


@every_table
def test_games_differ_across_a_batch_and_over_time(game, players):
    envs, deals = make_vec(game, players, size=32), set()
    for seed in (0, None, None, None):
        envs.reset(seed=seed)
        deals |= {envs.get_game(row).seed for row in range(32)}
        assert len(np.unique(envs.state(), axis=0)) >= 30
    assert len(deals) == 128


@every_game
@pytest.mark.parametrize("build", [make, make_vec])
def test_unseeded_envs_differ(game, build):
    one, other = build(game, 4).unwrapped, build(game, 4).unwrapped
    one.reset(), other.reset()
    assert not same(one.state(), other.state())


@pytest.mark.parametrize("build", [make, make_vec, make_aec, make_parallel])
@every_copier
def test_copies_of_an_env_that_nobody_seeded_deal_apart(build, copier):
    env = build("facestamp", 4).unwrapped
    env.reset()
    copied = copier(env)
    assert same(env.state(), copied.state())
    env.reset(), copied.reset()
    assert not same(env.state(), copied.state())


@pytest.mark.parametrize("build", [make, make_vec])
def test_np_random_and_its_seed_work_as_in_gymnasium(build):
    env, other = build("facestamp", 4), build("facestamp", 4)
    assert same(env.reset(), other.reset(seed=env.np_random_seed))
    assert env.np_random.random() == other.np_random.random()
    for each in (env, other):
        each.reset(seed=id(each))
        each.np_random = np.random.default_rng(5)
    assert same([env.reset(), env.reset()], [other.reset(), other.reset()])
    assert env.np_random_seed == -1


def test_spread_seeds_share_nothing():
    seeds = np.concatenate([spread_seeds(0, 1000), spread_seeds(1, 1000), spread_seeds(0, 1000, 1)])
    assert len(set(seeds.tolist())) == 3000


@pytest.mark.parametrize("seed", [np.int32(3), 2**63, 2**64 - 2])
def test_the_whole_range_of_seeds_works(seed):
    env, envs = make("facestamp"), make_vec("facestamp", size=2)
    assert same(envs.reset(seed=seed)[0][1], env.reset(seed=seed + 1)[0])
    assert same(envs.reset(seed=[0, seed])[0][1], env.reset(seed=seed)[0])


@pytest.mark.parametrize("seed", [-1, 2**64, 1.5, "1"])
def test_a_bad_seed_names_its_cause(seed):
    with pytest.raises(LudogymError, match="seed must be a whole number"):
        make("facestamp").reset(seed=seed)


@every_table
@both_modes
@every_copier
def test_a_copy_of_an_env_keeps_the_game(game, players, opponents, copier):
    env = make(game, players, opponents)
    info = env.step(env.reset(seed=0)[1]["action_mask"].argmax())[-1]
    copied = copier(env)
    assert same(*((play_on(each, info), each.reset()) for each in (env, copied)))


@every_table
@both_modes
@every_copier
def test_a_copy_of_a_batch_keeps_the_games(game, players, opponents, copier):
    envs = make_vec(game, players, opponents)
    info = run_batch(envs, envs.reset(seed=0)[1], 15)[-1][-1]
    copied = copier(envs)
    assert same(run_batch(envs, info, 30), run_batch(copied, info, 30))


@every_table
@every_copier
def test_a_copy_of_a_pettingzoo_env_keeps_the_game(game, players, copier):
    env, rng = make_aec(game, players), np.random.default_rng(0)
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    copied = copier(env)
    for agent in env.agent_iter():
        observation, _, ended, _, _ = last = env.last()
        assert same((agent, last), (copied.agent_selection, copied.last()))
        env.step(action := None if ended else pick(observation["action_mask"], rng))
        copied.step(action)
    assert not copied.agents


@every_game
@every_copier
def test_a_copy_keeps_the_default_opponents(game, copier):
    env = make(game, 3, "learned-v1")
    _, info = env.reset(seed=0)
    copied = copier(env)
    assert same(play_on(env, info), play_on(copied, info))
