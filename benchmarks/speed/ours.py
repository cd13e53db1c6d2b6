"""The loops that are timed in Ludogym. They also run on the baseline, so they use only what it has."""

import shlex
import sys
import time
from functools import cache
from random import random
from typing import Any

import gymnasium as gym
import numba
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

import ludogym
from benchmarks.speed import peers
from benchmarks.speed.timing import BATCH, Loop, pick

IDS = {"facestamp": "ludogym/FaceStamp-v0", "beffababbo": "ludogym/BeffaBabbo-v0", "leduc": "example/Leduc-v0"}
SETTLING_STEPS = 200  # Games that start together stay in step for a while, which flatters the branch predictor.
SPARE_DRAWS = 4096
MATCH_GAMES = 96
PROGRAM_GAMES = 120
FIRST_LEGAL = """
import json, sys
for line in sys.stdin:
    if (message := json.loads(line))["type"] == "move":
        print(json.dumps({"action": message["legal"][0]}), flush=True)
"""
SIMULATIONS = 200
POSITIONS = 4
EACH_BYTE = np.uint64(0x0101010101010101)
LAST_BYTE = np.uint64(56)
TOP_BIT = np.uint64(7)


def registered(game: str) -> str:
    if game == "leduc":
        ludogym.register_game(game, IDS[game], "ludogym_leduc:SPEC")
    return IDS[game]


def pick_rows(masks: NDArray[np.int8], draws: NDArray[np.float64]) -> NDArray[np.int64]:
    """`pick` for a batch, as Pgx's is: the n-th legal action is the number of running totals that are at most n."""
    return _picker(masks.shape[1])(masks, draws)


@cache
def _picker(width: int) -> Any:
    """Picking is timed, so it is compiled for one width, has no branch to mispredict and reads eight actions at once.

    Multiplying a word by EACH_BYTE leaves a running total in each of its bytes. That holds up to 127 legal actions.
    """
    whole = width // 8

    @numba.njit(error_model="numpy")  # Cached, the pickers of two widths could share a symbol.
    def picker(masks: NDArray[np.int8], draws: NDArray[np.float64]) -> NDArray[np.int64]:
        rows = len(masks)
        cells = masks.view(np.uint8)
        words = as_strided(cells.reshape(-1)[: 8 * min(whole, 1)].view(np.uint64), (rows, whole), (width, 8))
        actions = np.empty(rows, np.int64)
        for row in range(rows):
            total = seen = passed = np.uint64(0)
            for word in range(whole):
                total += words[row, word]
            total = total * EACH_BYTE >> LAST_BYTE
            for action in range(8 * whole, width):
                total += cells[row, np.uint64(action)]
            place = np.uint64(int(draws[row] * np.int64(total)))
            for word in range(whole):
                totals = (words[row, word] + seen) * EACH_BYTE
                passed += ((place * EACH_BYTE | EACH_BYTE << TOP_BIT) - totals) >> TOP_BIT & EACH_BYTE
                seen = totals >> LAST_BYTE
            passed = passed * EACH_BYTE >> LAST_BYTE
            for action in range(8 * whole, width):
                seen += cells[row, np.uint64(action)]
                passed += np.uint64(seen <= place)
            actions[row] = passed
        return actions

    return picker


def batch(game: str, size: int = BATCH, threads: int = 0, settling: int = SETTLING_STEPS, **options: Any) -> Loop:
    """With `threads`, the clock is the wall time inside `step`, since picking moves runs on one thread."""
    envs = gym.make_vec(registered(game), size, num_threads=threads or 1, **options)
    draws = np.random.default_rng(0).random(size + SPARE_DRAWS)
    ended = np.zeros(size, np.bool_)
    stepping = 0.0
    observations, info = envs.reset(seed=0)

    def play() -> int:
        nonlocal info, ended, stepping
        decisions = size - int(np.count_nonzero(ended))  # The step that only deals again is no decision.
        actions = pick_rows(info["action_mask"], draws[int(random() * SPARE_DRAWS) :])
        start = time.perf_counter()
        _, _, ended, _, info = envs.step(actions)
        stepping += time.perf_counter() - start
        return decisions

    for _ in range(settling):
        play()
    return Loop(play, observations.shape[1], (lambda: stepping) if threads else time.process_time)


def single(game: str, unwrapped: bool = False, **options: Any) -> Loop:
    env = gym.make(registered(game), **options)
    env = env.unwrapped if unwrapped else env

    def play() -> int:
        (_, info) = env.reset()
        decisions = 0
        ended = False
        while not ended:
            _, _, ended, _, info = env.step(pick(info["action_mask"].nonzero()[0]))
            decisions += 1
        return decisions

    return Loop(play, env.reset(seed=0)[0].size)


def pettingzoo(game: str, unwrapped: bool = False) -> Loop:
    return peers.pettingzoo(registered(game), unwrapped)


def playouts(game: str) -> Loop:
    games = ludogym.envs.Batch(ludogym.make_setup(game), BATCH, num_threads=1)
    games.deal(np.arange(BATCH))

    def play() -> int:
        games.deal()
        return int(games.play_out().sum())

    return Loop(play)


def match(game: str) -> Loop:
    """`learned` against `expert`, on the same deals each time."""
    setup = ludogym.make_setup(game)
    bots = [ludogym.load_policy(name, game) for name in ("learned", *["expert"] * (setup.num_players - 1))]
    decisions = len(ludogym.collect(game, bots, MATCH_GAMES, 0, paired=True))

    def play() -> int:
        ludogym.match(game, bots, MATCH_GAMES, 0)
        return decisions

    return Loop(play)


def program(game: str) -> Loop:
    """A program that plays its first legal action, against `random`. It is timed by the wall clock."""
    others = ["random"] * (ludogym.make_setup(game).num_players - 1)
    bots = [f"exec:{shlex.join([sys.executable, '-c', FIRST_LEGAL])}", *others]
    games = ludogym.collect(game, bots, PROGRAM_GAMES, 0, paired=True)
    moves = int(np.count_nonzero(games.bots[games.games, games.seats] == 0))

    def play() -> int:
        ludogym.match(game, bots, PROGRAM_GAMES, 0)
        return moves

    return Loop(play, clock=time.perf_counter)


def master(game: str) -> Loop:
    return _searching(game, f"master:{SIMULATIONS}")


def search(game: str) -> Loop:
    return _searching(game, f"search:{SIMULATIONS}")


def _searching(game: str, name: str) -> Loop:
    """The bot's moves in the first positions of one game that leave a choice."""
    bot = ludogym.load_policy(name, game)
    current = ludogym.new_game(game, 0)
    positions = []
    while len(positions) < POSITIONS:
        if len(current.legal_actions()) > 1:
            positions.append(current.clone())
        current.step(current.legal_actions()[0])
    return Loop(lambda: len([ludogym.choose_action(bot, position) for position in positions]))
