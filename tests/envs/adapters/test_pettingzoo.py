"""The turn-based and the parallel API."""

import warnings
from functools import partial

import numpy as np
import pettingzoo.test
import pytest
from pettingzoo.test.state_test import state_test
from pettingzoo.utils.env_logger import EnvLogger
from support.environments import (
    Spy,
    every_game,
    every_table,
    make,
    make_aec,
    make_parallel,
    masked,
    new_game,
    pick,
    play,
    same,
)

from ludogym import IllegalActionError, LudogymError

FACESTAMP = [{}, {"first_player": 1}, {"max_turns": 1}, {"max_turns": 1000}, {"deck": {"red wink": 9, "red eye": 15}}]
BEFFABABBO = [
    {"gifts": gifts, "thief_attack": attack, "max_rounds": 2} for gifts in (20, 40, 60) for attack in (True, False)
] + [{"first_player": "Jack"}, {"deck": {"gift": 9, "courier 2": 5, "Jack thief 1": 3}}]
COMBINATIONS = [
    *(("facestamp", players, options) for players in (2, 3, 4) for options in FACESTAMP),
    *(("beffababbo", players, options) for players in (1, 2, 3, 4) for options in BEFFABABBO),
    ("beffababbo", 2, {"characters": ["Jack", "Befana"]}),
]
every_combination = pytest.mark.parametrize(("game", "players", "options"), COMBINATIONS, ids=str)


@every_combination
def test_api_test(game, players, options, capsys):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # It wants a Dict to find the mask, and warns of one in all but PettingZoo's own games, which it lists by name.
        warnings.filterwarnings("ignore", "Observation is not a NumPy array|Observation space for each agent probably")
        pettingzoo.test.api_test(make_aec(game, players, **options), num_cycles=60)
    assert "Passed API test" in capsys.readouterr().out


@every_combination
def test_seed_test(game, players, options):
    pettingzoo.test.seed_test(lambda: make_aec(game, players, **options), num_cycles=30)


@pytest.mark.slow
@every_table
def test_render_test(game, players, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr("ludogym.envs.adapters.rendering.RENDER_FPS", 1000)
    pettingzoo.test.render_test(lambda render_mode: make_aec(game, players, render_mode=render_mode))


@every_table
def test_it_is_the_game_and_pays_every_seat_once(game, players):
    env, rng = make_aec(game, players), np.random.default_rng(0)
    for seed in range(6):
        env.reset(seed=seed)
        twin, paid, told = new_game(game, players, seed), np.zeros(players), []
        for agent in env.agent_iter():
            observation, reward, ended, truncated, _ = env.last()
            seat = env.possible_agents.index(agent)
            paid[seat] += reward
            assert (ended, truncated) == (twin.is_over, False)
            assert same(observation["observation"], twin.observation(seat))
            if ended:
                told.append(seat)
                env.step(None)
            else:
                assert seat == twin.current_player
                twin.step(action := pick(observation["action_mask"], rng))
                env.step(action)
        assert sorted(told) == list(range(players))
        assert same(paid, twin.returns())


@every_table
def test_each_agent_observes_its_own_seat_in_fresh_arrays(game, players):
    env, twin = make_aec(game, players), new_game(game, players)
    env.reset(seed=0)
    for seat, agent in [*enumerate(env.agents)] * 2:
        seen = env.observe(agent)
        assert same(seen, {"observation": twin.observation(seat), "action_mask": twin.action_mask(seat).view(np.int8)})
        seen["observation"][:] = seen["action_mask"][:] = 1
    assert env.state() in env.state_space


def test_every_use_before_reset_names_reset():
    turns, parallel = (build("facestamp", render_mode="ansi") for build in (make_aec, make_parallel))
    attributes = ("agent_selection", "rewards", "terminations", "truncations", "infos")
    for use in [
        *(turns.agent_iter, turns.last, lambda: turns.step(0), lambda: turns.observe("player_0")),
        *(partial(getattr, turns, name) for name in attributes),
        lambda: parallel.step({}),
        *(use for env in (turns, parallel) for use in (env.state, env.render, partial(getattr, env, "game"))),
    ]:
        with pytest.raises(LudogymError, match=r"reset\(\)"):
            use()
    assert not any(hasattr(turns, name) for name in attributes)


@every_game
@pytest.mark.parametrize("options", [{}, {"events": 3}, {"mask_in": "info", "on_illegal": "replace"}], ids=str)
def test_infos_keep_their_keys_and_types_from_reset_to_the_end(game, options):
    def form(info):
        return {key: (type(value), np.shape(value), np.asarray(value).dtype) for key, value in info.items()}

    turns, parallel = make_aec(game, 3, **options), make_parallel(game, 3, **options)
    turns.reset(seed=0)
    forms = [form(info) for info in turns.infos.values()]
    parallel_forms = [form(info) for info in parallel.reset(seed=0)[1].values()]
    while parallel.agents:
        assert not any(turns.last()[-1]["shares"]) and not turns.last()[-1]["is_success"]
        action = turns.game.legal_actions()[0]
        turns.step(action)
        infos = parallel.step(dict.fromkeys(parallel.agents, action))[-1]
        assert [form(info) for info in turns.infos.values()] == forms
        assert [form(info) for info in infos.values()] == parallel_forms
    assert sum(turns.last()[-1]["shares"]) == pytest.approx(1)


@every_game
def test_misuse_names_its_cause(game):
    env = make_aec(game)
    env.reset()
    with pytest.raises(LudogymError, match="the agents are player_0, player_1"):
        env.observe("player_2")


@every_game
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options",
    [{}, {"mask_in": "info", "events": 5, "on_illegal": "replace"}, {"opponents": [None, "random"], "seat": 2}],
    ids=str,
)
def test_pettingzoos_own_tests_with_every_option(game, options):
    turns, parallel = (partial(build, game, 3, **options) for build in (make_aec, make_parallel))
    pettingzoo.test.api_test(turns(), num_cycles=40)
    pettingzoo.test.seed_test(turns, num_cycles=20)
    pettingzoo.test.parallel_api_test(parallel(), num_cycles=200)
    pettingzoo.test.parallel_seed_test(parallel, num_cycles=20)
    state_test(turns(), parallel())


def outcome(call):
    """Whether the call raises, warns or does neither."""
    EnvLogger.flush()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            call()
        except Exception:
            return "raises"
    return "warns" if caught or EnvLogger.mqueue else "works"


def finish(env):
    for _ in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else int(seen["action_mask"].argmax()))


def stop(env, flags, agents):
    getattr(env.unwrapped, flags).update(dict.fromkeys(agents, True))


def test_calls_in_any_order_end_as_in_tic_tac_toe():
    def outcomes(env):
        calls = [
            *(lambda: env.step(0), env.last, lambda: env.observe(env.possible_agents[0]), env.render),
            *(lambda: env.rewards, lambda: env.agent_selection, env.close, lambda: env.reset(0, {"options": 1})),
            *(env.render, lambda: env.step(None), lambda: env.step(999), lambda: env.observe("nobody")),
            *(lambda: env.action_space("nobody"), lambda: finish(env), lambda: env.step(None), env.last, env.reset),
            *(lambda: stop(env, "truncations", env.agents), lambda: env.step(0), lambda: finish(env), env.reset),
            *(lambda: stop(env, "terminations", env.agents), lambda: finish(env), env.close, env.close),
        ]
        return [outcome(call) for call in calls], env.agents, sorted(env.metadata), env.max_num_agents

    assert outcomes(make_aec("facestamp")) == outcomes(pettingzoo.make("aec", "classic/tictactoe-v3"))


def test_a_loop_that_cannot_advance_warns():
    env = make_aec("facestamp")
    env.reset()
    with pytest.warns(UserWarning, match="must call step"):
        assert len(list(env.agent_iter(2))) == 2


def test_truncating_one_agent_ends_the_game_for_all():
    env = make_aec("facestamp", 3)
    env.reset(seed=0)
    stop(env, "truncations", ["player_1"])
    finish(env)
    assert not env.agents and not env.game.is_over


@every_game
def test_a_parallel_step_is_one_decision_that_every_seat_observes(game):
    env, rng = make_parallel(game, 3, mask_in="info"), np.random.default_rng(0)
    twin, (observations, infos) = new_game(game, 3), env.reset(seed=0)
    while True:
        for seat, agent in enumerate(env.possible_agents):
            assert observations[agent] in env.observation_space(agent)
            assert same(observations[agent], twin.observation(seat))
            assert same(infos[agent]["action_mask"], twin.action_mask(seat).view(np.int8))
        if twin.is_over:
            break
        actions = {agent: pick(infos[agent]["action_mask"], rng) for agent in env.agents}
        active = f"player_{twin.current_player}"
        assert {info["active_agent"] for info in infos.values()} == {active}
        twin.step(actions[active])
        observations, rewards, terminations, truncations, infos = env.step(actions)
        assert list(rewards.values()) == twin.returns().tolist()
        assert (set(terminations.values()), set(truncations.values())) == ({twin.is_over}, {False})
    assert [info["is_success"] for info in infos.values()] == (twin.shares()[:3] > 0).tolist()
    assert env.agents == [] and env.step({}) == ({}, {}, {}, {}, {})


def test_the_parallel_env_truncates_and_names_misuse():
    env = make_parallel("facestamp", max_cycles=2, on_illegal="replace", first_player=0)
    with pytest.raises(LudogymError, match="reset"):
        env.step({})
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="player_0's turn"):
        env.step({"player_1": 0})
    for last in (False, True):
        actor, wrong = env.game.current_player, masked(env.game.action_mask())
        *_, truncations, infos = env.step(dict.fromkeys(env.agents, wrong))
        assert [info["replaced_action"] for info in infos.values()] == [seat == actor for seat in range(2)]
        assert set(truncations.values()) == {last} == {not env.agents}


@every_game
def test_seats_with_bots_are_no_agents(game):
    env, rng = make_aec(game, 3), np.random.default_rng(0)
    env.opponents, env.seat = Spy(), 1
    env.reset(seed=0)
    assert env.agents == env.possible_agents == ["player_1"]
    *steps, end = play(make(game, 3, Spy(), seat=1), 0)
    for step in steps:
        seen = env.last()[0]
        assert same(seen["observation"], step[0])
        env.step(pick(seen["action_mask"], rng))
    assert env.last()[1:3] == end[1:3] and env.last()[-1]["is_success"] == end[-1]["is_success"]
