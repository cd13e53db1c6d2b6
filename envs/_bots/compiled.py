"""Built-in bots as the engine's kernels call them, with no return to Python between moves."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from ludogym.envs._engine.kernels import Kernels
from ludogym.envs._engine.native import address_of
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs._engine.turns import NO_NETWORK, decide_rows
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.setup import Setup


class CompiledBot:
    """A policy whose class has `_decider()`. That gives a kernel `(network, best, state, kit, seen, mask)`, which
    returns the move that `act` would make, and the stubs to bind in it. `seen` and `mask` are its working memory.
    """

    def __init__(self, policy: Any) -> None:
        self.policy, self.has_network = policy, hasattr(policy, "network")
        self.games_a_thread = 256 if self.has_network else 1024

    @classmethod
    def of(cls, policy: Any, setup: Setup) -> CompiledBot | None:
        """None for a user's bot, which a subclass, a wrapper or a built-in bot with another `act` is too."""
        if "_decider" not in vars(type(policy)) or "act" in vars(policy):
            return None
        own = policy.setup
        fits = own is setup or (own.game == setup.game and own.kit.tobytes() == setup.kit.tobytes())
        return cls(policy) if fits else None

    def argument(self) -> tuple[int, Any, bool]:
        if self.has_network:
            return self._address, self.policy.network, bool(self.policy.deterministic)
        return self._address, NO_NETWORK, False

    def decide(self, batch: Batch, rows: Array) -> Array:
        setup, rows = batch.setup, batch._rows(rows)
        scratch = (
            np.empty((len(rows), setup.layout.size), np.float32),
            np.empty((len(rows), setup.num_actions), np.int8),
        )
        actions, kernel = np.empty(len(rows), np.int64), setup.kernels.bound(decide_rows)
        with batch.lock:
            arguments = (batch.states, setup.kit, self.argument(), rows, *scratch, actions)
            run_sliced(kernel, len(rows), self.games_a_thread, batch.num_threads, *arguments)
        return actions

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledBot, (self.policy,)  # An address holds in one process alone.

    @cached_property
    def _address(self) -> int:
        function, bindings = self.policy._decider()
        return _compiled(self.policy.setup.kernels, function, tuple(bindings.items()))[0]


@cache
def _compiled(kernels: Kernels, function: Callable[..., int], bindings: Any) -> tuple[int, Any]:
    """The address, and the kernel that keeps its code alive."""
    kernel, scratch = kernels.compile(function, bindings), (np.zeros(1, np.float32), np.zeros(1, np.int8))
    state, kit = np.zeros(1, kernels.state)[0], np.zeros(1, kernels.kit)[0]
    return address_of(kernel, NO_NETWORK, False, state, kit, *scratch), kernel
