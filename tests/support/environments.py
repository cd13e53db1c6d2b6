"""Tables, bots and comparisons that the API tests share."""

import os
import subprocess
import sys
from collections.abc import Mapping

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import ludogym
from ludogym.envs.registry import GAMES

TABLES = [("facestamp", n) for n in (2, 3, 4)] + [("beffababbo", n) for n in (1, 2, 3, 4)]
SHORT = {"facestamp": {"max_turns": 14}, "beffababbo": {"max_rounds": 1}}

every_game = pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
every_table = pytest.mark.parametrize(("game", "players"), TABLES)
both_modes = pytest.mark.parametrize("opponents", ["random", None])


def make(game, players=2, opponents=None, **options):
    return gym.make(GAMES[game].env_id, num_players=players, opponents=opponents, **SHORT[game] | options)


def make_vec(game, players=2, opponents=None, size=6, **options):
    return gym.make_vec(GAMES[game].env_id, size, num_players=players, opponents=opponents, **SHORT[game] | options)


def make_aec(game, players=2, **options):
    return pettingzoo.make("aec", GAMES[game].env_id, num_players=players, **SHORT[game] | options)


def make_parallel(game, players=2, **options):
    return pettingzoo.make("parallel", GAMES[game].env_id, num_players=players, **SHORT[game] | options)


def new_game(game, players=2, seed=0, **options):
    return ludogym.new_game(game, seed=seed, num_players=players, **SHORT[game] | options)


def pick(masks, rng):
    """A uniformly random legal action, or one a row."""
    return (masks * (1 + rng.random(masks.shape))).argmax(-1)


def masked(masks):
    """An action that the mask forbids, or one a row."""
    return masks.argmin(-1)


def play_on(env, info, seed=0):
    """Each step's result, to the end of the game."""
    rng, steps = np.random.default_rng(seed), []
    while not steps or not steps[-1][2]:
        steps.append(env.step(pick(info["action_mask"], rng)))
        info = steps[-1][-1]
    return steps


def play(env, seed):
    """A whole game: the result of `reset`, then of each step."""
    start = env.reset(seed=seed)
    return [start, *play_on(env, start[1])]


def run_batch(envs, info, steps, seed=0):
    rng, results = np.random.default_rng(seed), []
    for _ in range(steps):
        results.append(envs.step(pick(info["action_mask"], rng)))
        info = results[-1][-1]
    return results


def same(one, other):
    """Equality through tuples, dicts and arrays, which must also agree in dtype."""
    if isinstance(one, Mapping):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) or getattr(one, "dtype", None) == np.dtype(object):
        return len(one) == len(other) and all(map(same, one, other))
    return np.asarray(one).dtype == np.asarray(other).dtype and np.array_equal(one, other)


def arrays_in(value):
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


class Spy:
    """Plays the first legal action, and keeps what it was shown."""

    def __init__(self):
        self.calls = []

    def act(self, observations, masks, seeds):
        self.calls.append((observations, masks, seeds))
        return masks.argmax(1)


class Diarist:
    """Keeps each id's events until its end, and checks the order of the calls."""

    def __init__(self):
        self.open, self.closed = {}, {}

    def act(self, observations, masks, seeds, context):
        for key, first, events in zip(context.ids.tolist(), context.first, context.events, strict=True):
            assert first == (key not in self.open) and key not in self.closed
            self.open.setdefault(key, []).extend(events[events[:, 0] != 0].tolist())
        return masks.argmax(1)

    def end(self, ids, rewards):
        for key, reward in zip(ids.tolist(), rewards.tolist(), strict=True):
            self.closed[key] = self.open.pop(key), reward


def start_python(*arguments, cwd=None, **variables):
    """A fresh interpreter. A variable of None is removed."""
    env = {name: str(value) for name, value in (os.environ | variables).items() if value is not None}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *map(str, arguments)], cwd=cwd, env=env, text=True, **pipes)


def output_of(process):
    try:
        out, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return out.strip()


def run_python(*arguments, **keywords):
    return output_of(start_python(*arguments, **keywords))
