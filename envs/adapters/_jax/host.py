"""One JAX environment's kernels and settings, called on NumPy arrays. Nothing here needs JAX."""

import hashlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ludogym.envs._bots.blame import policy_name
from ludogym.envs._bots.compiled import CompiledBot
from ludogym.envs.adapters._jax.kernels import (
    Buffers,
    Opponent,
    deal_games,
    observe_games,
    resample_games,
    settings_dtype,
    step_games,
)
from ludogym.envs.adapters.seating import make_seating
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NOBODY
from ludogym.envs.batch import Batch
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.setup import Setup

Kernel = Callable[[Any, Any], int]
Output = tuple[tuple[int, ...], type]  # The shape and type of one game's row of an output.


class Host:
    """The CPU's side of one JAX environment. It owns all the memory whose addresses the kernels are given.

    `opponents` is None, one policy for all the other seats, or one for each, in play order from the caller.

    Attributes:
        settings: An array of the one record that every kernel is given.
        words: The length of a sealed game, in 32-bit words, which JAX has even when its 64-bit types are off.
        outputs: What each kernel writes.
        fingerprint: A hash of the setup, from which the checksum's key follows.
        identity: Equal for two hosts whose kernels give the same results.
    """

    def __init__(self, setup: Setup, opponents: Any, seat: int | None, auto_reset: bool) -> None:
        self.setup = setup
        self._bots = [bot.argument() for bot in _compiled_bots(setup, opponents, seat)]
        described = f"{setup.game} {setup.blank.dtype.descr}".encode()
        self.fingerprint = hashlib.sha256(described + setup.kit.tobytes() + setup.blank.tobytes()).hexdigest()
        bots = [(address, best, *(array.tobytes() for array in network)) for address, network, best in self._bots]
        self.identity = (setup.kernels, self.fingerprint, seat, auto_reset, *bots)

        self._opponents = Opponent.zeros(len(self._bots))
        for place, (address, (weights, widths), best) in enumerate(self._bots):
            self._opponents[place] = address, best, weights.ctypes.data, len(weights), widths.ctypes.data, len(widths)

        self.settings = settings = np.zeros(1, settings_dtype(setup.blank.dtype, setup.kit.dtype))
        key = hashlib.shake_256(self.fingerprint.encode()).digest(settings["key"].nbytes)
        settings["kit"] = setup.kit
        settings["blank"] = setup.blank
        settings["blank_address"] = setup.blank.ctypes.data
        settings["key"] = np.frombuffer(key, np.uint64)
        settings["observation_size"] = setup.layout.size
        settings["auto_reset"] = auto_reset
        settings["num_opponents"] = len(self._bots)
        settings["opponents_address"] = self._opponents.ctypes.data
        settings["fixed_seat"] = NOBODY if seat is None else seat

        self.words = len(key) // 4
        game = ((self.words,), np.uint32)
        observation = ((setup.layout.size,), np.float32)
        mask = ((setup.num_actions,), np.bool_)
        rewards = ((setup.num_players,), np.float32)
        state: list[Output] = [game, observation, mask, ((), np.int32), rewards, ((), np.bool_), ((), np.int32)]
        self.outputs: dict[Kernel, Sequence[Output]] = {
            deal_games: state,
            step_games: state,
            observe_games: [observation],
            resample_games: [game],
        }

    def run(self, kernel: Kernel, *inputs: Any) -> list[Array]:
        """Call a kernel. The first input has one axis a game, and all have the same batch axes before a game's own.

        Shapes and types are not checked here: they must be those that the kernel reads.
        """
        arrays = [np.require(each, requirements=("C", "A")) for each in inputs]
        batch = arrays[0].shape[:-1]
        outputs: list[Array] = [np.empty(batch + shape, dtype) for shape, dtype in self.outputs[kernel]]
        buffers = Buffers.zeros()
        buffers["count"] = math.prod(batch)
        buffers["num_inputs"] = len(arrays)
        buffers["inputs"][0, : len(arrays)] = [each.ctypes.data for each in arrays]
        buffers["outputs"][0, : len(outputs)] = [each.ctypes.data for each in outputs]
        self.setup.kernels.bound(kernel)(self.settings[0], buffers[0])
        return outputs


def _compiled_bots(setup: Setup, opponents: Any, seat: int | None) -> list[CompiledBot]:
    """A bot for each other seat. A `Seating` checks the opponents and the seat, as in every other environment."""
    seating = make_seating(Batch(setup, 1), opponents, seat)
    bots = []
    for policy in seating._lineups[0].policies if seating else ():
        if not (bot := CompiledBot.of(policy, setup)):
            name = None if policy is None else policy_name(policy)
            raise LudogymError(
                f"opponents must run inside the compiled step, and {shown(name)} does not: name 'random', 'greedy', "
                "'expert', 'learned' or a policy file, or leave opponents out and play every seat from JAX",
                subject="opponents",
            )
        bots.append(bot)
    return bots
