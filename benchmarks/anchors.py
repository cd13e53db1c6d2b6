"""Play the anchors' matches of the evaluation suite again: `python -m benchmarks.anchors`.

The suite's file stores how `random` and `learned-v3` did in each task, since those shares define the scores 0 and 100.
This checks every one of them, and exits with status 1 if any differs. `--write` stores the new shares instead, which is
only for a suite that has not been released.
"""

import argparse
import json
import math
import sys

import ludogym
from ludogym.arena._evaluation.suites import HUNDRED, SUITES, ZERO, suite_path
from ludogym.envs._io.writing import write_atomically


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--suite", choices=SUITES, default=SUITES[-1])
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    suite = json.loads(suite_path(arguments.suite).read_bytes())
    differences = 0
    for game, tasks in suite["games"].items():
        for task in tasks:
            for anchor in (ZERO, HUNDRED):
                seats = [anchor, *[task["opponent"]] * (task["players"] - 1)]
                score = ludogym.match(game, seats, task["games"], task["seed"], deck=task.get("deck")).bots[0]
                measured = [score.win_share, score.low, score.high]
                stored = task["anchors"].get(anchor, [math.nan] * 3)
                same = all(map(math.isclose, measured, stored))
                print(
                    f"{game}, seed {task['seed']}, {anchor}: {score.win_share:.4f}, stored {stored[0]:.4f}", flush=True
                )
                differences += not same
                task["anchors"][anchor] = measured
    if arguments.write:
        write_atomically(suite_path(arguments.suite), one_task_a_line(suite).encode())
    elif differences:
        sys.exit(f"{differences} of the stored shares differ.")
    else:
        print("Every stored share is reproduced.")


def one_task_a_line(suite: dict) -> str:
    return json.dumps(suite).replace('{"players"', '\n  {"players"') + "\n"


if __name__ == "__main__":
    main()
