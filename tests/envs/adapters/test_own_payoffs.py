"""Every API pays what a game with payoffs of its own pays, and leaves the game its own options."""

from dataclasses import replace

import numpy as np
import pytest
from support import stakes
from support.environments import play

from ludogym.entry_points import make_env, make_parallel_env, make_vector_env
from ludogym.envs.registry import GAMES, Entry


def configure(events=0):
    return replace(stakes.configure(), options={"events": events})


SPEC = replace(stakes.SPEC, configure=configure)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(GAMES, "stakes", Entry("stakes", "example/Stakes-v0", f"{__name__}:SPEC"))


def test_rewards_are_payoffs_and_success_is_a_share_of_the_win():
    envs = make_vector_env("stakes", num_envs=16, opponents="random", on_illegal="replace")
    envs.reset(seed=0)
    for _ in range(3):
        _, rewards, ended, _, info = envs.step(np.zeros(16, int))
    assert ended.all() and set(rewards) == {-3, -1, 1, 3}
    assert info["is_success"].tolist() == (rewards > 0).tolist()

    env = make_env("stakes", opponents="random")
    _, reward, _, _, info = play(env, 0)[-1]
    assert (reward, info["is_success"]) == (env.game.returns()[info["player"]], reward > 0)

    table = make_parallel_env("stakes", on_illegal="replace")
    table.reset(seed=0)
    while table.agents:
        rewards = table.step(dict.fromkeys(table.agents, 0))[1]
    assert list(rewards.values()) == table.game.returns().tolist()


def test_a_games_own_option_wins_over_a_keyword_of_the_environment():
    env = make_env("stakes", events=3)
    assert env.setup.options == {"events": 3} and "events" not in env.reset()[1]
