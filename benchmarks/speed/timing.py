"""How a loop is timed, and how it picks its moves. Every library goes through these."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from pkgutil import resolve_name
from random import random
from typing import Any, NamedTuple

Result = dict[str, Any]

BATCH = 1024


class Loop(NamedTuple):
    play: Callable[[], int]  # Plays for a moment, and returns how many decisions that took.
    observed: int = 0  # How many numbers a seat observes.
    clock: Callable[[], float] = time.process_time


def pick(legal: Sequence[Any]) -> Any:
    """A uniformly random legal move."""
    return legal[int(random() * len(legal))]


@cache
def _kept(maker: str, **arguments: Any) -> Loop:
    loop = resolve_name(f"benchmarks.speed.{maker}")(**arguments)
    loop.play()  # Compiles.
    return loop


def spell(seconds: float, maker: str, **arguments: Any) -> Result:
    """Decisions a second over one spell. The loop is made once, and goes on where its last spell stopped."""
    play, observed, clock = _kept(maker, **arguments)
    decisions = 0
    start = clock()
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline or not decisions:  # The CPU clock is too slow to read after each game.
        decisions += play()
    return {"rate": decisions / (clock() - start), "observed": observed}
