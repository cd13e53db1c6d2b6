"""Delaying Ctrl-C until a file that is being written is complete."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Delay the first Ctrl-C until the block ends. A second Ctrl-C takes effect at once.

    The block is given an event, which is set when the first Ctrl-C arrives, so that it can finish early.
    """
    asked = threading.Event()
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield asked
        return

    def hold(*_: Any) -> None:
        asked.set()
        signal.signal(signal.SIGINT, handler)

    signal.signal(signal.SIGINT, hold)
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, handler)
    if asked.is_set():
        handler(signal.SIGINT, None)
