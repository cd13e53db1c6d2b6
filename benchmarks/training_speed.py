"""Time to reach a fixed strength at two-player FaceStamp: `ludogym train` beside stock MaskablePPO.

Each has its default settings and the same threads, and they run one after the other. The stock one trains on the single
environment against `greedy`, the bot that both are judged by. Both sample their moves in the same matches. The clock
counts building the model, but neither imports, compiling nor evaluation.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import gymnasium as gym
import torch
from sb3_contrib import MaskablePPO

from ludogym.arena._contests.match import match
from ludogym.arena._stats.text import percent, table
from ludogym.envs._engine.threads import default_threads
from ludogym.envs.authoring.record import Array
from ludogym.policies.loading import load_policies
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.learner import MAX_THREADS, Learner
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.plan import Plan

GAME, ENV_ID, RIVAL = "facestamp", "ludogym/FaceStamp-v0", "greedy"
GROWTH = 1.05  # Each evaluation comes this much later than the last, so both times are known equally well.

Updates = Iterator[tuple[int, Callable[[], Any]]]  # After each: the steps so far, and a way to get the policy.


@dataclass(frozen=True)
class Outcome:
    seconds: float
    steps: int
    win_share: float
    reached: bool


def ours(seed: int, threads: int) -> Updates:
    plan = Plan.make(GAME, {}, TrainConfig(seed=seed, threads=threads, device="cpu"))
    learner = Learner(Checkpoint(plan), load_policies(plan.opponents, plan.setup))
    while learner.progress < 1:
        learner.update()
        yield learner.steps, lambda: learner.checkpoint().policy()


class StockBot:
    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        with torch.random.fork_rng(devices=[]):  # Being evaluated must not change how it trains.
            torch.manual_seed(int(seeds[0]))
            return self.model.predict(observations, action_masks=masks)[0]


def stock(seed: int, threads: int) -> Updates:
    torch.set_num_threads(threads)
    model = MaskablePPO("MlpPolicy", gym.make(ENV_ID, opponents=RIVAL), seed=seed, device="cpu")
    while True:
        model.learn(model.n_steps, reset_num_timesteps=False)
        yield model.num_timesteps, lambda: StockBot(model)


def race(updates: Updates, target: float, cap: float, games: int) -> Outcome:
    """Train until the target, the cap or the run's own end."""
    seconds = due = 0.0
    for number in count():
        began = time.perf_counter()
        if update := next(updates, None):
            steps, policy = update
        seconds += time.perf_counter() - began
        last = update is None or seconds >= cap
        if last or seconds >= due:
            share = match(GAME, [policy(), RIVAL], games, seed=number).bots[0].win_share
            due = GROWTH * seconds
            if last or share >= target:
                break
    return Outcome(seconds, steps, share, share >= target)


def ratio(fast: Outcome, slow: Outcome) -> str:
    if not fast.reached:
        return "ours fell short"
    return f"{'' if slow.reached else 'more than '}{slow.seconds / fast.seconds:.1f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--target", type=float, default=0.6, help="the share of wins against greedy (default 0.6)")
    parser.add_argument("--cap", type=float, default=600, help="seconds allowed to the stock one (default 600)")
    parser.add_argument("--games", type=int, default=4000, help="games in each evaluation (default 4000)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="a race for each (default 0)")
    parser.add_argument("--threads", type=int, default=min(default_threads(), MAX_THREADS), help="torch's, for both")
    arguments = parser.parse_args()
    if not 0 < arguments.target < 1:
        parser.error("--target is a share, between 0 and 1")
    for trainer in (ours, stock):  # Compiles, and loads what torch loads on first use.
        next(trainer(0, arguments.threads))
    rows = [["Trainer", "Seed", "Seconds", "Steps", "Wins", "Reached", "Ours is sooner by"]]
    for seed in arguments.seeds:
        fast = race(ours(seed, arguments.threads), arguments.target, float("inf"), arguments.games)
        slow = race(stock(seed, arguments.threads), arguments.target, arguments.cap, arguments.games)
        for name, outcome, verdict in (("ludogym train", fast, ""), ("stock MaskablePPO", slow, ratio(fast, slow))):
            figures = f"{outcome.seconds:.1f}", f"{outcome.steps:,}", percent(outcome.win_share)
            rows.append([name, str(seed), *figures, "yes" if outcome.reached else "no", verdict])
    print(f"To {percent(arguments.target)} against {RIVAL}; {arguments.games:,} games an evaluation; ", end="")
    print(f"threads: {arguments.threads}\n\n{table(rows)}")


if __name__ == "__main__":
    main()
