"""Events in `info`, and bots with memory as opponents."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from support.environments import (
    Diarist,
    every_game,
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

from ludogym import PolicyError, load_policy
from ludogym.envs.adapters._fused import is_fused

COUNT = 30


def latest(history):
    return np.concatenate([np.zeros((COUNT, 5), history.dtype), history])[-COUNT:]


@every_game
def test_the_learner_and_the_bots_each_get_their_own_seats_history(game):
    env, rng = make(game, 3, bot := Diarist(), events=COUNT, seat=1), np.random.default_rng(0)
    twin, told = new_game(game, 3, history=True), {}
    for *_, info in play(env, 0):
        while not twin.is_over and twin.current_player != 1:
            told[twin.current_player] = twin.history().tolist()
            twin.step(twin.action_mask().argmax())
        assert same(info["events"], latest(twin.history(1)))
        if not twin.is_over:
            twin.step(pick(twin.action_mask(), rng))
    assert not bot.open
    assert sorted(bot.closed.values()) == sorted((told[seat], twin.returns()[seat]) for seat in (0, 2))


@every_game
def test_events_change_nothing_else(game):
    steps = play(make(game, 3, "random", events=COUNT), 0)
    assert all(step[-1].pop("events").any() for step in steps)
    assert same(steps, play(make(game, 3, "random"), 0))


class InPython:
    """A built-in bot's moves, by a route that the compiled step cannot take."""

    def __init__(self, name, game):
        self.act = load_policy(name, game).act


@every_game
@pytest.mark.parametrize("count", [1, COUNT])
@pytest.mark.parametrize("mode", [None, "NextStep", "SameStep"])
def test_the_fused_step_keeps_the_same_events_as_python_while_the_log_grows(game, count, mode, monkeypatch):
    runs = []
    for bot, capacity in (("random", 1), (InPython("random", game), 256)):
        monkeypatch.setattr("ludogym.envs._engine.events.FIRST_CAPACITY", capacity)
        if mode is None:
            env = make(game, 3, bot, events=count).unwrapped
            runs.append([play(env, seed) for seed in range(3)])
        else:
            env = make_vec(game, 3, bot, events=count, autoreset_mode=mode)
            runs.append([start := env.reset(seed=0), run_batch(env, start[1], 25)])
        assert is_fused(env._batch, env._seating) == (bot == "random")
    assert same(*runs)


@every_game
def test_every_pettingzoo_agent_gets_its_own_events(game):
    turns, parallel = make_aec(game, 3, events=COUNT), make_parallel(game, 3, events=COUNT)
    twin, infos = new_game(game, 3, history=True), parallel.reset(seed=0)[1]
    turns.reset(seed=0)
    while True:
        for seat, agent in enumerate(turns.agents):
            assert same([turns.infos[agent]["events"], infos[agent]["events"]], [latest(twin.history(seat))] * 2)
        if twin.is_over:
            break
        twin.step(action := twin.legal_actions()[0])
        turns.step(action)
        infos = parallel.step(dict.fromkeys(parallel.agents, action))[-1]


@pytest.mark.parametrize("build", [make, make_aec, make_parallel])
def test_an_abandoned_game_is_ended_once_with_no_reward(build):
    env = build("facestamp", 2, opponents=(bot := Diarist()), seat=1, first_player=0)
    env.reset(seed=0), env.reset()
    assert (len(bot.open), len(bot.closed)) == (1, 1)
    env.close(), env.close()
    assert not bot.open and [reward for _, reward in bot.closed.values()] == [0, 0]


@every_game
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("limit", [None, 5])
def test_through_swaps_and_resets_a_batch_tells_a_bot_what_single_envs_do(game, mode, limit):
    diaries = []
    for how in ({"autoreset_mode": mode}, {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}):
        envs, bots = make_vec(game, 3, "random", size=4, max_episode_steps=limit, **how), [Diarist(), Diarist()]
        envs.reset(seed=0)
        for step in range(45):
            if step in (2, 20):
                envs.set_attr("opponents", bots[step == 20])
            _, _, terminated, truncated, _ = envs.step(np.stack(envs.call("action_masks")).argmax(1))
            again = (terminated | truncated) & (mode == "Disabled") | (np.arange(4) == step - 25)
            if again.any():
                envs.reset(options={"reset_mask": again})
        envs.close()
        assert all(bot.closed and not bot.open for bot in bots)
        diaries.append([sorted(bot.closed.values()) for bot in bots])
    assert diaries[0] == diaries[1]


def test_a_batch_ends_a_game_in_the_step_that_reports_it():
    envs = make_vec("facestamp", 2, bot := Diarist(), seat=1, first_player=0)
    (_, info), ended = envs.reset(seed=0), np.zeros(1, bool)
    while not ended.any():
        _, rewards, ended, _, info = envs.step(info["action_mask"].argmax(1))
    assert sorted(reward for _, reward in bot.closed.values()) == sorted(-rewards[ended])


@every_game
def test_a_started_game_brings_its_history_and_a_copy_keeps_it(game):
    start = new_game(game, 3, history=True)
    start.step(start.legal_actions()[0])
    env = make(game, 3, Diarist(), events=COUNT)
    _, info = env.reset(seed=0, options={"game": start})
    assert same(info["events"], latest(start.history()))
    info = env.step(info["action_mask"].argmax())[-1]
    copied = copy.deepcopy(env)
    assert same(play_on(env, info), play_on(copied, info))
    assert sorted(env.unwrapped.opponents.closed.values()) == sorted(copied.unwrapped.opponents.closed.values()) != []


def test_a_bot_whose_end_raises_is_blamed_and_a_reset_recovers():
    class Sore(Diarist):
        def end(self, ids, rewards):
            raise RuntimeError("I never lose")

    env = make("facestamp", 2, Sore()).unwrapped
    with pytest.raises(PolicyError, match="I never lose"):
        play(env, 0)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.opponents = "random"
    assert play(env, 0)[-1][2]
