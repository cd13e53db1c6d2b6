"""A match on this machine, then on 1 and 2 Ray workers: its speed, its bytes, and where more workers stop helping."""

import argparse
import pickle
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.pages import DOCS, rewrite_page, table
from ludogym.arena._contests.match import MatchResult, match
from ludogym.arena._contests.shards import MAX_BATCH, Lineup, Plan, Shard, play_shard
from ludogym.arena._ray.cluster import connect
from ludogym.arena._records.records import today
from ludogym.envs.setup import make_setup
from ludogym.policies.loading import load_policies

GAME = "facestamp"
BOTS = ["expert", "greedy"]
GIGABIT = 125e6  # Bytes a second.


def timed(games: int, **arguments: Any) -> tuple[MatchResult, float, float]:
    """The result, the seconds that it took, and the processor seconds of this process, which is the driver."""
    started = time.perf_counter()
    used = time.process_time()
    result = match(GAME, BOTS, games, **arguments)
    return result, time.perf_counter() - started, time.process_time() - used


def bytes_back(recorded: bool) -> float:
    """What a worker returns for a game."""
    setup = make_setup(GAME)
    plan = Plan(setup, load_policies(BOTS, setup), BOTS, [Lineup((0, 1))], MAX_BATCH, 0, today() if recorded else None)
    return len(pickle.dumps(play_shard(plan, Shard(0, range(plan.deals))))) / MAX_BATCH


def measure(games: int, record: Path | None) -> list[str]:
    local, here, _ = timed(games, record=record)
    first, one, _ = timed(games, record=record, ray="auto", workers=1)
    second, two, driver = timed(games, record=record, ray="auto", workers=2)
    if not local == first == second:
        raise SystemExit("the cluster's results differ from this machine's")
    returned = bytes_back(record is not None)
    return [
        *(f"{games / seconds:,.0f}" for seconds in (here, one, two)),
        f"{returned:,.2f}",
        f"{one / driver:,.0f}",
        f"{GIGABIT / (returned * games / one):,.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=200_000, help="a quarter as many are played with records")
    games = parser.parse_args().games
    timed(100)  # Compiles, so that the workers need not.
    started = time.perf_counter()
    with connect("local", 2), tempfile.TemporaryDirectory() as folder:
        timed(40_000, ray="auto")
        print(f"{GAME}, {' against '.join(BOTS)}. Starting Ray and warming up: {time.perf_counter() - started:.1f} s\n")
        columns = [measure(games, None), measure(games // 4, Path(folder, "games.jsonl"))]
    labels = [
        "Games a second, without Ray",
        "Games a second, 1 worker",
        "Games a second, 2 workers",
        "Bytes back, a game",
        "Workers that fill the driver's core",
        "Workers that fill 1 Gbit/s",
    ]
    speeds = table(["", f"{games:,} games", f"{games // 4:,} with records"], zip(labels, *columns, strict=True))
    rewrite_page(DOCS / "cluster.md", {"speed": speeds})


if __name__ == "__main__":
    main()
