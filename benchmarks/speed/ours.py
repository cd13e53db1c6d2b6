"""Random play in Ludogym."""

import time
from typing import Any

import gymnasium as gym
import numba
import numpy as np

from benchmarks.speed import peers
from benchmarks.speed.timing import BATCH, Loop, Result, pick, rate
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.registry import GAMES
from ludogym.envs.setup import make_setup

LARGE_BATCH = 16_384
SETTLING_STEPS = 200  # Games that start together stay in step for a while, which flatters the branch predictor.


@numba.njit(cache=True)
def pick_rows(masks: Array, draws: Array) -> Array:
    """`pick` for a batch, as Pgx's is: the place of the n-th legal action, for a uniform n."""
    actions = np.empty(len(masks), np.int64)
    legal = np.empty(masks.shape[1] + 1, np.int64)
    for row in range(len(masks)):
        count = np.uint64(0)
        for action in range(masks.shape[1]):
            legal[count] = action
            count += np.uint64(masks[row, action])
        actions[row] = legal[int(draws[row] * count)]
    return actions


def batch_loop(game: str, size: int, **options: Any) -> Loop:
    envs = gym.make_vec(GAMES[game].env_id, size, **{"opponents": None, "num_threads": 1, **options})
    generator = np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    ended = np.zeros(size, np.bool_)

    def loop() -> int:
        nonlocal info, ended
        decisions = size - np.count_nonzero(ended)  # The step that only deals again is no decision.
        _, _, ended, _, info = envs.step(pick_rows(info["action_mask"], generator.random(size)))
        return int(decisions)

    return loop


def settled(loop: Loop, steps: int = SETTLING_STEPS) -> Loop:
    for _ in range(steps):
        loop()
    return loop


def vector(seconds: float, game: str, opponents: str | None = None) -> Result:
    loop = settled(batch_loop(game, BATCH, opponents=opponents), SETTLING_STEPS // (4 if opponents else 1))
    return {"rate": rate(loop, seconds), "observation": make_setup(game).layout.size}


def single(seconds: float, game: str, opponents: str | None = None) -> Result:
    env = gym.make(GAMES[game].env_id, opponents=opponents)
    size = env.reset(seed=0)[0].size

    def loop() -> int:
        (_, info), decisions, ended = env.reset(), 0, False
        while not ended:
            _, _, ended, _, info = env.step(pick(info["action_mask"].nonzero()[0]))
            decisions += 1
        return decisions

    return {"rate": rate(loop, seconds), "observation": size}


def pettingzoo(seconds: float, game: str) -> Result:
    return peers.pettingzoo(seconds, GAMES[game].env_id)


def playouts(seconds: float, game: str) -> Result:
    batch = Batch(make_setup(game), BATCH, num_threads=1)
    batch.deal(np.arange(BATCH))

    def loop() -> int:
        batch.deal()
        return int(batch.play_out().sum())

    return {"rate": rate(loop, seconds), "observation": None}


def fill(seconds: float, game: str, size: int = BATCH) -> Result:
    """The limit: making fresh observation arrays and writing every byte, with no game at all."""
    width = make_setup(game).layout.size

    def loop() -> int:
        np.empty((size, width), np.float32).view(np.uint8).fill(0)
        return size

    return {"rate": rate(loop, seconds)}


def threads(seconds: float, game: str) -> Result:
    """By the wall clock, without the caller's picking. The two counts take turns, so both meet the same machine."""
    batches = [gym.make_vec(GAMES[game].env_id, LARGE_BATCH, opponents=None, num_threads=count) for count in (1, 2)]
    generator, infos = np.random.default_rng(0), [envs.reset(seed=0)[1] for envs in batches]
    times: list[list[float]] = [[], []]
    while sum(times[0]) < 2 * seconds:
        for index, envs in enumerate(batches):
            for _ in range(10):
                actions = pick_rows(infos[index]["action_mask"], generator.random(LARGE_BATCH))
                start = time.perf_counter()
                infos[index] = envs.step(actions)[-1]
                times[index].append(time.perf_counter() - start)
    return {"rates": [{"rate": LARGE_BATCH / float(np.median(each))} for each in times]}
