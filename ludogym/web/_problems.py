"""Two things that the page only hears of: errors that go to the terminal, and that numba is compiling."""

import sys
import time
from typing import Any

from numba.core import event

from ludogym.envs.errors import printable

SEE_TERMINAL = "The window in which Ludogym was started says why"
_GAP_SECONDS = 0.5  # One compilation often follows another. The page's notice should not blink between them.


def report(error: Exception) -> None:
    """Print an error that is kept from the page, because it may hold the seed, a bot's hand or a secret."""
    print(*map(printable, f"ludogym: {error}".split("\n")), sep="\n", file=sys.stderr)


class _Compiling(event.Listener):
    """Counts the compilations in progress. numba compiles under one global lock, so the count needs none."""

    _depth = 0
    _quiet_from = 0.0

    @property
    def is_active(self) -> bool:
        return self._depth > 0 or time.monotonic() < self._quiet_from

    def on_start(self, _: Any) -> None:
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._quiet_from = time.monotonic() + _GAP_SECONDS
        self._depth -= 1


COMPILING = _Compiling()
event.register("numba:compile", COMPILING)
