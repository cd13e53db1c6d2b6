"""How memory grows with a batch's size, and with its age. Each function needs a process of its own."""

import resource
import sys

from benchmarks.speed.ours import batch

SAMPLES = 10
MEBIBYTE = 2**20


def peak_memory() -> float:
    """The most that this process has held so far, in MiB."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MEBIBYTE


def growth(game: str, size: int) -> float:
    """The MiB that a batch adds to the peak."""
    batch(game, 2, opponents="random")  # So that loading the code is not counted as the games' memory.
    before = peak_memory()
    batch(game, size, settling=10, opponents="random")
    return peak_memory() - before


def endurance(game: str, steps: int) -> list[float]:
    """Peak memory after each tenth of the steps."""
    play = batch(game, settling=0, opponents="random").play
    done = 0
    samples = []
    for sample in range(1, SAMPLES + 1):
        while done < steps * sample // SAMPLES:
            done += play()
        samples.append(peak_memory())
    return samples
