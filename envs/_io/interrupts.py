"""Holding Ctrl-C back until what is being written is whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, and takes effect when the block ends. A second one takes effect at once."""
    asked, handler = threading.Event(), signal.getsignal(signal.SIGINT)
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
