"""Built-in bots move inside the compiled step. Their games are those that the same bots play through Python."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from support.environments import run_python

import ludogym
from ludogym.envs.registry import GAMES
from ludogym.policies.scripted import ScriptedPolicy

KEYS = ("action_mask", "player", "rewards", "shares", "illegal_action", "is_success")


class Forwarding:
    def __init__(self, bot):
        self.act = bot.act


def steps(env, count=150):
    """All that is returned, while every 37th move is illegal."""
    *results, info = env.reset(seed=5)
    for turn in range(1, count):
        yield [
            *results,
            *(info[key] for key in KEYS),
            *(info["final_info"][key] for key in KEYS if "final_info" in info),
        ]
        if len(results) > 1 and np.ndim(results[2]) == 0 and results[2]:
            info = env.reset()[1]
        *results, info = env.step(info["action_mask"].argmax(-1) if turn % 37 else info["action_mask"].argmin(-1))


@pytest.mark.parametrize("form", ["single", "NextStep", "SameStep"])
@pytest.mark.parametrize(("name", "seat"), [("random", None), ("expert", 2), ("learned", None)])
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_both_routes_give_the_same_games(game, name, seat, form, monkeypatch):
    def make(opponents):
        options = {"num_players": 3, "opponents": opponents, "seat": seat}
        env_id = GAMES[game].env_id
        return (
            gym.make(env_id, **options) if form == "single" else gym.make_vec(env_id, 5, autoreset_mode=form, **options)
        )

    bot = ludogym.load_policy(name, game, deterministic=form == "SameStep")
    through_python = list(steps(make(Forwarding(bot))))
    monkeypatch.setattr("ludogym.policies.base.BuiltInPolicy._checked", None)  # So `act` would fail.
    np.testing.assert_equal(list(steps(make(bot))), through_python)


def test_a_built_in_bot_with_another_act_is_asked_through_it():
    class Counting(ScriptedPolicy):
        asked = 0

        def act(self, observations, masks, seeds):
            self.asked += 1
            return super().act(observations, masks, seeds)

    subclassed, patched = (
        Counting("random", ludogym.make_setup("facestamp")),
        ludogym.load_policy("random", "facestamp"),
    )
    patched.act = subclassed.act
    for bot in (subclassed, patched):
        subclassed.asked = 0
        list(steps(gym.make("ludogym/FaceStamp-v0", opponents=bot), 10))
        assert subclassed.asked >= 8


@pytest.mark.slow
def test_an_environment_in_mid_game_goes_on_in_another_process(tmp_path):
    env = gym.make("ludogym/FaceStamp-v0").unwrapped
    action = int(env.reset(seed=0)[1]["action_mask"].argmax())
    (tmp_path / "env").write_bytes(pickle.dumps(env))
    code = f"import pickle; print(pickle.load(open('env', 'rb')).step({action})[0].tolist())"
    assert run_python("-c", code, cwd=tmp_path) == str(env.step(action)[0].tolist())
