"""Threads over slices of a batch.

The kernels release the GIL, so plain threads scale. numba's own `prange` would use OpenMP, which kills forked workers.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

from ludogym.envs.errors import whole_number

MAX_THREADS = 256


def default_threads() -> int:
    """LUDOGYM_NUM_THREADS, or the cores that this process may use."""
    if text := os.environ.get("LUDOGYM_NUM_THREADS"):
        return whole_number("LUDOGYM_NUM_THREADS", int(text) if text.isdecimal() else text, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits its parent's pool but none of the threads."""
    return ThreadPoolExecutor(MAX_THREADS, "ludogym")


def run_sliced(kernel: Callable[..., Any], count: int, grain: int, threads: int | None, *arguments: Any) -> None:
    """Call `kernel(first, last, *arguments)` to cover `count` rows, with at least `grain` rows a thread."""
    slices = 1 if count < 2 * grain else min(threads or default_threads(), count // grain)
    if slices == 1:
        kernel(0, count, *arguments)
        return
    edges = [count * index // slices for index in range(slices + 1)]
    pool = _pool(os.getpid())
    others = [pool.submit(kernel, edges[index], edges[index + 1], *arguments) for index in range(1, slices)]
    try:
        kernel(0, edges[1], *arguments)
    finally:
        wait(others)
    for other in others:
        other.result()
