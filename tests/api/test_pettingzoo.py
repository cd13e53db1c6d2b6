"""The turn-based API."""

import warnings

import numpy as np
import pettingzoo.test
import pytest
from api.support import every_game, every_table, make_aec, new_game, pick, same

from ludogym import LudogymError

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


@every_game
def test_misuse_names_its_cause(game):
    env = make_aec(game)
    with pytest.raises(LudogymError, match="reset"):
        env.step(0)
    env.reset()
    with pytest.raises(LudogymError, match="the agents are player_0, player_1"):
        env.observe("player_2")
