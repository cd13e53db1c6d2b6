"""Preparing the process in which a command runs: its output streams, and its handling of Ctrl-C."""

import _thread
import ctypes
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from ludogym._startup import leave


def prepare_streams() -> None:
    """Make printing safe: a closed stream discards its text, and a character that the encoding lacks is escaped."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8", errors="backslashreplace"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def drop_unwritten() -> None:
    """Discard output that standard output cannot take, or Python would report the same error again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Send to standard error whatever is printed inside the block, so that a bot cannot spoil a command's JSON.

    Child processes and C libraries write to the file descriptor and not to `sys.stdout`, so both are redirected.
    """
    _flush_stdout()
    saved = None
    with suppress(OSError):  # Either descriptor may be closed.
        saved = os.dup(1)
        os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _flush_stdout()
        if saved is not None:
            os.dup2(saved, 1)
            os.close(saved)


def _flush_stdout() -> None:
    """Empty Python's buffer and the C library's, whose text would otherwise go wherever the descriptor points later."""
    with suppress(OSError):
        sys.stdout.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)


@contextmanager
def sure_interrupt() -> Iterator[None]:
    """Make sure that Ctrl-C inside the block comes out of it as `KeyboardInterrupt`.

    Left alone, an extension module that is being imported turns Ctrl-C into another error, and a callback of numba's
    swallows it.
    """
    handler = signal.getsignal(signal.SIGINT)
    hook = sys.unraisablehook
    heard = threading.Event()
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
