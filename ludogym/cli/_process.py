"""What a command needs of its process: streams that take any text, and a Ctrl-C that always arrives as one."""

import _thread
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ludogym._startup import leave


def prepare_streams() -> None:
    """A closed stream swallows its text, and a letter that the encoding lacks is spelled out."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8", errors="backslashreplace"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def drop_unwritten() -> None:
    """If stdout takes no more, Python would complain of it again when it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def sure_interrupt() -> Iterator[None]:
    """An extension that is being imported turns Ctrl-C into another error, and a callback of numba's swallows it."""
    handler, hook, heard = signal.getsignal(signal.SIGINT), sys.unraisablehook, threading.Event()
    if threading.current_thread() is not threading.main_thread() or handler not in (leave, signal.default_int_handler):
        yield
        return

    def hear(*_: Any) -> None:
        heard.set()
        raise KeyboardInterrupt

    def repeat(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main).start()
        else:
            hook(unraisable)

    signal.signal(signal.SIGINT, hear)
    sys.unraisablehook = repeat
    try:
        yield
    except Exception:
        if heard.is_set():
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, handler)
        sys.unraisablehook = hook
