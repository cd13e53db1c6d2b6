"""How time and memory grow with a batch's size, and with its age."""

import resource
import sys

from benchmarks.speed.ours import batch_loop, fill, settled
from benchmarks.speed.timing import BATCH, Result, rate

SAMPLES = 10
MEBIBYTE = 2**20


def peak_memory() -> float:
    """The most that this process has held so far, in MiB."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MEBIBYTE


def scaling(seconds: float, game: str, size: int) -> Result:
    settled(batch_loop(game, 2))  # So that loading the code is not counted as the games' memory.
    before = peak_memory()
    speed = rate(settled(batch_loop(game, size), 30), seconds)
    return {"rate": speed, "mebibytes": peak_memory() - before, "fill": fill(seconds / 3, game, size)["rate"]}


def endurance(seconds: float, game: str, steps: int) -> Result:
    """Peak memory after each tenth of the steps."""
    loop, done, samples = batch_loop(game, BATCH), 0, []
    for sample in range(1, SAMPLES + 1):
        while done < steps * sample // SAMPLES:
            done += loop()
        samples.append(peak_memory())
    return {"steps": steps, "mebibytes": samples}
