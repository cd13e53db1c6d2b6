"""Our trainer and `exploit` against Leduc's exact answers. `python -m benchmarks.leduc` rewrites docs/own-game.md.

It needs examples/leduc installed, and takes up to 20 minutes of one core.
"""

import argparse
import runpy
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyspiel

import ludogym
from benchmarks.pages import DOCS, rewrite_page, table
from ludogym.training import Report
from ludogym.training._settings.config_file import read_config

EXAMPLE = DOCS.parent / "examples" / "leduc"
EXACT = runpy.run_path(str(EXAMPLE / "exact.py"))
NFSP = runpy.run_path(str(EXAMPLE / "nfsp.py"))
MARKS = (0.1, 0.2, 0.5, 1.0)  # Shares of the run.


def ours(folder: Path, steps: int, **settings: Any) -> list[tuple[float, Path]]:
    """The CPU seconds and the policy at each mark. Steps set the run, so that a busy machine changes nothing."""
    spent: dict[int, float] = {}

    def clock(report: Report) -> None:
        spent[report.steps] = time.process_time() - began

    ludogym.train("leduc", folder / "warm", steps=1, eval_games=12, threads=1)
    began = time.process_time()
    quiet = {"threads": 1, "eval_games": 12, "checkpoint_seconds": 1e6, "keep_every": max(steps // 10, 1)}
    ludogym.train("leduc", folder / "run", steps=steps, callback=clock, **settings | quiet)
    kept = {int(path.stem): path for path in (folder / "run" / "policies").iterdir()}
    nearest = [min(kept, key=lambda step: abs(step - mark * steps)) for mark in MARKS]
    return [(spent[step], kept[step]) for step in nearest]


def row(label: str, points: Iterable[tuple[float, float]]) -> list[str]:
    return [label, *(f"{nash_conv:.3f} ({seconds:.0f} s)" for seconds, nash_conv in points)]


def mccfr(seconds: list[float]) -> list[float]:
    solver = pyspiel.OutcomeSamplingMCCFRSolver(EXACT["THEIRS"], seed=0)
    spent = 0.0
    results = []
    for limit in seconds:
        while spent < limit:
            began = time.process_time()
            for _ in range(1000):
                solver.run_iteration()
            spent += time.process_time() - began
        results.append(pyspiel.nash_conv(EXACT["THEIRS"], solver.average_policy(), True))
    return results


def exploited(label: str, bot: Any, minutes: float) -> list[str]:
    found = ludogym.exploit("leduc", bot, minutes)
    interval = f"{found.payoff:.3f} ({found.payoff_low:.3f} to {found.payoff_high:.3f})"
    return [label, interval, f"{EXACT['nash_conv'](bot) / 2:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60_000_000, help="of PPO's run")
    parser.add_argument("--nfsp-steps", type=int, default=18_000_000, help="of NFSP's run")
    parser.add_argument("--minutes", type=float, default=1, help="for each exploit")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        marks = ours(Path(folder, "ppo"), arguments.steps, **read_config(EXAMPLE / "train.toml")[0])
        nfsp = ours(Path(folder, "nfsp"), arguments.nfsp_steps, algorithm=NFSP["NFSP"], **NFSP["SETTINGS"])
        seconds = [spent for spent, _ in marks]
        curves = [
            row(label, ((spent, EXACT["nash_conv"](policy)) for spent, policy in run))
            for label, run in (("PPO", marks), ("NFSP", nfsp))
        ]
        curves.append(row("OpenSpiel's outcome-sampling MCCFR, in C++", zip(seconds, mccfr(seconds), strict=True)))
        print(curves, flush=True)
        bots = {"`random`": "random", "PPO's first policy above": marks[0][1], "its last": marks[-1][1]}
        found = [exploited(label, bot, arguments.minutes) for label, bot in bots.items()]
    texts = {
        "nash": table(["NashConv (CPU time)", *(f"{mark:.0%} of the run" for mark in MARKS)], curves),
        "exploit": table(["Chips a game won from", "`exploit` finds", "Exact best response"], found),
    }
    rewrite_page(DOCS / "own-game.md", texts)


if __name__ == "__main__":
    main()
