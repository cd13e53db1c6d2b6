"""Long calls of compiled code that Ctrl-C can end."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from ludogym.envs._engine.threads import run_sliced

_POLL_SECONDS = 0.2  # On Windows, a wait with no limit hears no Ctrl-C.


def run_stoppably(kernel: Callable[..., None], count: int, grain: int, *arguments: Any) -> None:
    """`run_sliced` for a kernel that takes `stop` last, and returns once `stop[0]` is set.

    Only the main thread hears Ctrl-C, and only outside compiled code, so it leaves the work to another.
    """
    stop = np.zeros(1, np.bool_)
    if threading.current_thread() is not threading.main_thread() or not threading.main_thread().is_alive():
        run_sliced(kernel, count, grain, None, *arguments, stop)
        return
    kernel(0, 0, *arguments, stop)  # Compiles here, where that too can be interrupted.
    with ThreadPoolExecutor(1, "ludogym") as worker:
        try:
            work = worker.submit(run_sliced, kernel, count, grain, None, *arguments, stop)
            while not wait([work], _POLL_SECONDS).done:
                pass
        finally:
            stop[0] = True
    work.result()
