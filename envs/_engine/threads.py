"""Threads over slices of a batch.

The kernels release the GIL, so plain threads scale. numba's own `prange` would use OpenMP, which kills forked workers.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

from ludogym.envs.errors import whole_number

MAX_THREADS = 256


def usable_cpus() -> int:
    """The cores that this process may use, given its affinity and its container's limit."""
    from loky import cpu_count

    return int(cpu_count())


@cache
def _usable_cpus_once(process: int) -> int:
    """Finding out reads files, which is too slow for every step."""
    return usable_cpus()


def default_threads() -> int:
    """LUDOGYM_NUM_THREADS, or the cores that this process may use."""
    if text := os.environ.get("LUDOGYM_NUM_THREADS"):
        return whole_number("LUDOGYM_NUM_THREADS", int(text) if text.isdecimal() else text, 1, MAX_THREADS)
    return min(_usable_cpus_once(os.getpid()), MAX_THREADS)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits its parent's pool but none of the threads."""
    return ThreadPoolExecutor(MAX_THREADS, "ludogym")


class _Slice:
    """A call that the first thread to reach it makes. Any later one waits for it to end."""

    def __init__(self, kernel: Callable[..., Any], *arguments: Any) -> None:
        self._call: tuple[Callable[..., Any], tuple[Any, ...]] | None = kernel, arguments
        self._lock = threading.Lock()
        self.error: Exception | None = None

    def run(self) -> None:
        with self._lock:
            call, self._call = self._call, None
            try:
                if call:
                    call[0](*call[1])
            except Exception as error:
                self.error = error

    def cancel(self) -> None:
        """Return only when no thread can be writing any more, however often Ctrl-C is pressed."""
        while True:
            with suppress(KeyboardInterrupt), self._lock:
                self._call = None
                return


def run_sliced(kernel: Callable[..., Any], count: int, grain: int, threads: int | None, *arguments: Any) -> None:
    """Call `kernel(first, last, *arguments)` to cover `count` rows, with at least `grain` rows a thread."""
    slices = 1 if count < 2 * grain else min(threads or default_threads(), count // grain)
    if slices == 1:
        kernel(0, count, *arguments)
        return
    parts = [_Slice(kernel, count * at // slices, count * (at + 1) // slices, *arguments) for at in range(slices)]
    try:
        with suppress(RuntimeError):  # The main thread has returned, or no thread can start: this one does the rest.
            for part in parts[1:]:
                _pool(os.getpid()).submit(part.run)
        for part in parts:
            part.run()
            if part.error:
                raise part.error
    except BaseException:
        for part in parts:
            part.cancel()
        raise
