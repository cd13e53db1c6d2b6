"""Training on 1 and 2 Ray workers: its speed, its gradient, and where more workers stop helping.

It rewrites the training figures in docs/cluster.md. Run it on a machine with two idle cores.
"""

import argparse
import os
import statistics
import textwrap
import time
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.pages import DOCS, rewrite_page, table
from ludogym.arena._ray.cluster import connect, import_ray
from ludogym.policies.loading import load_policies
from ludogym.training._ray.cluster import on_cluster, open_mailbox
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.loop import Report
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.plan import Plan

GAME = "facestamp"
PAGE = DOCS / "cluster.md"
LINKS = {"1 Gbit/s, 100 µs": (125e6, 100e-6), "10 Gbit/s, 50 µs": (1.25e9, 50e-6)}


@dataclass(frozen=True)
class Minibatch:
    """What one gradient step costs a worker, in bytes and seconds."""

    size: int
    games: float
    computing: float
    averaging: float
    precision: str

    def efficiency(self, workers: int, bandwidth: float, latency: float) -> float:
        """The share of a worker's time that is not spent in a ring all-reduce."""
        averaging = 2 * (workers - 1) * (self.size / workers / bandwidth + latency)
        return (self.games + self.computing) / (self.games + self.computing + averaging)


def time_training(plan: Plan, workers: int) -> tuple[float, float]:
    """Steps a second after the first update, which warms up, and the seconds before that one ended."""
    reports: list[Report] = []
    times = [time.perf_counter()]

    def receive(report: Report) -> None:
        times.append(time.perf_counter())
        reports.append(report)

    with on_cluster(Checkpoint(plan), load_policies(plan.opponents, plan.setup), "auto", workers) as learn:
        learn(receive, lambda: False)
    saved = [report.checkpoint for report in reports if report.checkpoint]
    if len(saved) < 2:
        raise SystemExit("too few updates to time: give more --seconds")
    speed = (saved[-1].steps - saved[0].steps) / (saved[-1].seconds - saved[0].seconds)
    return speed, times[1] - times[0]


def time_minibatch(plan: Plan, mailbox: Any, rank: int) -> Minibatch:
    """A task for each of two workers. Each learns alone, and then they average a gradient's worth of numbers."""
    import torch

    from ludogym.training._ray.worker import process_group
    from ludogym.training._run.learner import Learner

    os.environ["LUDOGYM_NUM_THREADS"] = "1"
    config = plan.config
    learner = Learner(Checkpoint(plan), load_policies(plan.opponents, plan.setup))
    learner.update()
    learner.timings = dict.fromkeys(learner.timings, 0.0)
    for _ in range(updates := 3):
        learner.update()
    steps = updates * config.epochs * config.rollout // config.batch_size
    times = []
    gradient = torch.zeros(sum(parameter.numel() for parameter in learner.network.parameters()))
    with process_group(mailbox, rank, 2, attempt=0):
        for _ in range(100):
            began = time.perf_counter()
            torch.distributed.all_reduce(gradient)
            times.append(time.perf_counter() - began)
    games, computing = (learner.timings[name] / steps for name in ("time/games", "time/gradients"))
    precision = str(learner.network.compute_dtype).removeprefix("torch.")
    return Minibatch(gradient.nbytes, games, computing, statistics.median(times), precision)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4, help="how long each run trains (default 4)")
    parser.add_argument("--page", type=Path, default=PAGE, help="the page whose tables are rewritten")
    arguments = parser.parse_args()
    plan = Plan.make(GAME, {}, TrainConfig(device="cpu"))
    timed = replace(plan.config, minutes=arguments.seconds / 60, checkpoint_seconds=arguments.seconds / 10)
    with connect("local", 2):
        ray = import_ray()
        mailbox = open_mailbox(None)
        step = ray.get([ray.remote(time_minibatch).remote(plan, mailbox, rank) for rank in range(2)])[0]
        (one, _), (two, start) = (time_training(replace(plan, config=timed), workers) for workers in (1, 2))
    sizes = (8, 32, 128)
    worked_out = table(
        ["Speed-up, worked out", *(f"{size} workers" for size in sizes)],
        ([name, *(f"{size * step.efficiency(size, *link):.1f}" for size in sizes)] for name, link in LINKS.items()),
    )
    measured = (
        f"In {step.precision}, with torch {version('torch')}, 1 worker makes {one:,.0f} steps a second and 2 make "
        f"{two:,.0f}; their first update ends after {start:.0f} s. A minibatch takes `T` = "
        f"{(step.games + step.computing) * 1e3:.1f} ms to play and learn from. Its gradient has `B` = {step.size:,} "
        f"bytes, which 2 workers average in {step.averaging * 1e3:.1f} ms on loopback."
    )
    text = f"{textwrap.fill(measured, 120)}\n\n{worked_out}"
    rewrite_page(arguments.page, {"scaling": text})


if __name__ == "__main__":
    main()
