"""Ctrl-C while the `ludogym` command still imports the package, before `main` can catch it."""

import os
import signal
import sys

INTERRUPTED = 130


def leave(*_: object) -> None:
    """Nothing has been done yet, so nothing is left half done."""
    print("ludogym: interrupted", file=sys.stderr, flush=True)
    os._exit(INTERRUPTED)


def guard_the_command() -> None:
    program = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else os.path.basename("".join(sys.argv[:1]))
    if program in ("ludogym", "ludogym.exe") and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, leave)


guard_the_command()
