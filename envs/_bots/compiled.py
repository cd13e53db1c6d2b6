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
    """A built-in policy that kernels can call by its address.

    The policy's class has `_decider()`, which gives a kernel and the stubs to bind in it. That kernel takes `(network,
    best, state, kit, seen, mask)`, and returns the move that `act` would make. `seen` and `mask` are its working
    memory.
    """

    def __init__(self, policy: Any) -> None:
        self.policy = policy
        self.has_network = hasattr(policy, "network")
        self.games_a_thread = 256 if self.has_network else 1024

    @classmethod
    def of(cls, policy: Any, setup: Setup) -> CompiledBot | None:
        """None for a user's bot. A subclass, a wrapper or a built-in bot with a replaced `act` counts as one."""
        if "_decider" not in vars(type(policy)) or "act" in vars(policy):
            return None
        own = policy.setup
        fits = own is setup or (own.game == setup.game and own.kit.tobytes() == setup.kit.tobytes())
        return cls(policy) if fits else None

    def argument(self) -> tuple[int, Any, bool]:
        """The bot as the kernels of `turns` take it."""
        if self.has_network:
            return self._address, self.policy.network, bool(self.policy.deterministic)
        return self._address, NO_NETWORK, False

    def decide(self, batch: Batch, rows: Array) -> Array:
        """The bot's move in each of these games."""
        setup = batch.setup
        rows = batch._rows(rows)
        scratch = (
            np.empty((len(rows), setup.layout.size), np.float32),
            np.empty((len(rows), setup.num_actions), np.int8),
        )
        actions = np.empty(len(rows), np.int64)
        kernel = setup.kernels.bound(decide_rows)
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
    kernel = kernels.compile(function, bindings)
    scratch = (np.zeros(1, np.float32), np.zeros(1, np.int8))
    state = np.zeros(1, kernels.state)[0]
    kit = np.zeros(1, kernels.kit)[0]
    return address_of(kernel, NO_NETWORK, False, state, kit, *scratch), kernel
