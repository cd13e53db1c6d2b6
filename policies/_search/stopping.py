"""Long calls of compiled code that Ctrl-C can end."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ludogym.envs._engine.threads import Task, run_sliced

_POLL_SECONDS = 0.2  # On Windows, a wait with no limit hears no Ctrl-C.


def run_stoppably(kernel: Callable[..., None], count: int, grain: int, *arguments: Any) -> None:
    """`run_sliced` for a kernel that takes `stop` last, and returns once `stop[0]` is set.

    Only the main thread hears Ctrl-C, and only outside compiled code, so the main thread leaves the work to another.
    """
    stop = np.zeros(1, np.bool_)
    if threading.current_thread() is not threading.main_thread() or not threading.main_thread().is_alive():
        run_sliced(kernel, count, grain, None, *arguments, stop)
        return
    kernel(0, 0, *arguments, stop)  # Compiles here, where that too can be interrupted.
    search = Task(run_sliced, kernel, count, grain, None, *arguments, stop)
    worker = threading.Thread(target=search.run, name="ludogym", daemon=True)
    try:
        worker.start()
        while worker.is_alive():
            worker.join(_POLL_SECONDS)
    finally:
        stop[0] = True
        search.cancel()
    if search.error:
        raise search.error
