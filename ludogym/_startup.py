"""A handler for a Ctrl-C that comes while the `ludogym` command imports the package, before `main` can catch it."""

import os
import signal
import sys

INTERRUPTED = 130


def leave(*_: object) -> None:
    """Exit at once. The command has not begun its work, so there is nothing to clean up."""
    print("ludogym: interrupted", file=sys.stderr, flush=True)
    os._exit(INTERRUPTED)


def guard_the_command() -> None:
    """Install the handler, but only in the command: a program that imports Ludogym keeps its own."""
    program = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else os.path.basename("".join(sys.argv[:1]))
    if program in ("ludogym", "ludogym.exe") and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, leave)


guard_the_command()
