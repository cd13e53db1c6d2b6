"""A copy of a built-in bot plays as the original does, whatever the original has done before."""

import copy
import pickle

import pytest
from support.environments import SHORT, every_game, make, new_game, play, play_on, run_python, same

import ludogym

BOTS = ["random", "greedy", "expert", "learned-v1", "learned-v2", "learned-v3", "search:8", "master:8"]


def copies(original):
    return copy.deepcopy(original), pickle.loads(pickle.dumps(original))


def moves(bot, game):
    current, played = new_game(game, 3), []
    while not current.is_over and len(played) < 6:
        played.append(ludogym.choose_action(bot, current))
        current.step(played[-1])
    return played


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("name", BOTS)
def test_a_bot_is_copied_when_new_after_use_and_while_seated(game, name):
    bot = ludogym.load_policy(name, game, num_players=3, **SHORT[game])
    twins = [*copies(bot)]
    expected = moves(bot, game)
    twins += copies(bot)
    env = make(game, 3, bot, events=4)
    _, info = env.reset(seed=0)
    twins += [*copies(bot), copy.copy(bot), *copies(twins[-1])]
    endings = [play_on(each, info) for each in (*copies(env), env)]
    assert same(endings[0], endings[2]) and same(endings[1], endings[2])
    assert all(moves(twin, game) == expected for twin in (*twins, bot))


@pytest.mark.slow
def test_seated_bots_play_on_in_another_process(tmp_path):
    envs = [make("facestamp", 3, name) for name in BOTS]
    for env in envs:
        play(env, 0)
    (tmp_path / "envs").write_bytes(pickle.dumps(envs))
    program = "import pickle; print([env.reset(seed=1)[0].sum() for env in pickle.load(open('envs', 'rb'))])"
    assert run_python("-c", program, cwd=tmp_path) == str([env.reset(seed=1)[0].sum() for env in envs])
