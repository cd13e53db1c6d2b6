"""Runs a kernel on several threads, each with a slice of a batch.

The kernels release the GIL, so plain threads scale. numba's own `prange` would use OpenMP, which kills forked workers.
`ThreadPoolExecutor` is no use either: a Ctrl-C inside its `submit` can leave a thread that the exit waits for for ever.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from typing import Any

from ludogym.envs.errors import whole_number

MAX_THREADS = 256


def usable_cpus() -> int:
    """The cores that this process may use, given its affinity and its container's limit."""
    from loky import cpu_count

    return int(cpu_count())


@cache
def _usable_cpus_once(process: int) -> int:
    """`usable_cpus` reads files, which is too slow for every step."""
    return usable_cpus()


def default_threads() -> int:
    """LUDOGYM_NUM_THREADS, or the cores that this process may use."""
    if text := os.environ.get("LUDOGYM_NUM_THREADS"):
        return whole_number("LUDOGYM_NUM_THREADS", int(text) if text.isdecimal() else text, 1, MAX_THREADS)
    return min(_usable_cpus_once(os.getpid()), MAX_THREADS)


class Task:
    """A call that is made once, by the first thread to `run` it. Any later thread waits for that call to end."""

    def __init__(self, kernel: Callable[..., Any], *arguments: Any) -> None:
        self._call: tuple[Callable[..., Any], tuple[Any, ...]] | None = kernel, arguments
        self._lock = threading.Lock()
        self.error: Exception | None = None

    def run(self) -> None:
        with self._lock:
            call = self._call
            self._call = None
            try:
                if call:
                    call[0](*call[1])
            except Exception as error:
                self.error = error

    def cancel(self) -> None:
        """Prevent the call, or wait for its end however often Ctrl-C is pressed, since it writes to shared arrays."""
        while True:
            with suppress(KeyboardInterrupt), self._lock:
                self._call = None
                return


class _Pool:
    """Daemon threads that run tasks. They are idle at exit, since whoever hands over a task waits for it."""

    def __init__(self) -> None:
        self._tasks: SimpleQueue[Task] = SimpleQueue()
        self._threads = 0

    def offer(self, tasks: list[Task]) -> None:
        """Let other threads begin on these tasks. The caller must still run each, in case no thread is free."""
        with suppress(RuntimeError):  # No thread can start, as when Python is exiting.
            while self._threads < len(tasks):
                threading.Thread(target=self._serve, name="ludogym", daemon=True).start()
                self._threads += 1
        for task in tasks if self._threads else ():
            self._tasks.put(task)

    def _serve(self) -> None:
        while True:
            self._tasks.get().run()


@cache
def _pool(process: int) -> _Pool:
    """One pool for each process, since a forked child inherits its parent's pool but none of the threads."""
    return _Pool()


def run_sliced(kernel: Callable[..., Any], count: int, grain: int, threads: int | None, *arguments: Any) -> None:
    """Call `kernel(first, last, *arguments)` to cover `count` rows, with at least `grain` rows a thread."""
    slices = 1 if count < 2 * grain else min(threads or default_threads(), count // grain)
    if slices == 1:
        kernel(0, count, *arguments)
        return
    parts = [Task(kernel, count * at // slices, count * (at + 1) // slices, *arguments) for at in range(slices)]
    try:
        _pool(os.getpid()).offer(parts[1:])
        for part in parts:
            part.run()
            if part.error:
                raise part.error
    except BaseException:
        for part in parts:
            part.cancel()
        raise
