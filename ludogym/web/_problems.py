"""What the page cannot show by itself: a bot's fault, which may hold secrets, and the wait for the compiler."""

import sys
from typing import Any

from numba.core import event

from ludogym.envs.errors import printable

SEE_TERMINAL = "The window in which Ludogym was started says why"


def report(error: Exception) -> None:
    print(*map(printable, f"ludogym: {error}".split("\n")), sep="\n", file=sys.stderr)


class _Compiling(event.Listener):
    """numba compiles under one lock, so the count needs none."""

    depth = 0

    def on_start(self, _: Any) -> None:
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1


COMPILING = _Compiling()
event.register("numba:compile", COMPILING)
