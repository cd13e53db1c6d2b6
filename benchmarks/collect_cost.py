"""What collecting a dataset costs beside playing the same games as a match."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import ludogym
from benchmarks.pages import table

TABLES = (("facestamp", 2, 20_000), ("beffababbo", 4, 3000))  # Under a gigabyte each.


def seconds(play: Callable[..., Any], game: str, seats: int, games: int) -> tuple[float, float]:
    """By the clock, and on all processors together."""
    started = time.perf_counter()
    used = time.process_time()
    play(game, ["expert"] * seats, games, paired=False)
    return time.perf_counter() - started, time.process_time() - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="the median is given")
    repeats = parser.parse_args().repeats
    rows = []
    for game, seats, games in TABLES:
        seconds(ludogym.collect, game, seats, 10)  # Compiles.
        pairs = [
            [seconds(play, game, seats, games) for play in (ludogym.match, ludogym.collect)] for _ in range(repeats)
        ]
        matched, collected = np.array(pairs).transpose(1, 0, 2)
        figures = [np.median(matched[:, 0]), np.median(collected[:, 0]), *np.median(collected / matched, 0)]
        rows.append([f"{games:,} of {game}, {seats} seats", *(f"{figure:.2f}" for figure in figures)])
    print(table(["Games of expert", "match, s", "collect, s", "Ratio", "Ratio of processor time"], rows))


if __name__ == "__main__":
    main()
