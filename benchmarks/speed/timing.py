"""How a loop is timed, and how it picks its moves. Every library goes through these."""

import statistics
import time
from collections.abc import Callable, Sequence
from random import random
from typing import Any

Loop = Callable[[], int]  # Plays for a moment, and returns how many decisions that took.
Result = dict[str, Any]

BATCH = 1024
SPELLS = 5


def pick(legal: Sequence[Any]) -> Any:
    """A uniformly random legal move."""
    return legal[int(random() * len(legal))]


def rate(loop: Loop, seconds: float, clock: Callable[[], float] = time.process_time) -> float:
    """Decisions a second: the median of several spells, after one call to compile and one spell to warm up."""
    loop()
    rates = []
    for _ in range(1 + SPELLS):
        decisions, start = 0, clock()
        while (elapsed := clock() - start) < seconds / SPELLS or not decisions:
            decisions += loop()
        rates.append(decisions / elapsed)
    return statistics.median(rates[1:])
