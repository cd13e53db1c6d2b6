"""Trained networks, played without torch: a ReLU perceptron whose last layer gives the logits and a value."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ludogym.envs.compiler import compile_kernel, rule
from ludogym.envs.record import Array
from ludogym.envs.setup import Setup
from ludogym.envs.threads import run_sliced
from ludogym.policies.base import BuiltInPolicy, pick_best, pick_by_softmax
from ludogym.policies.stack import stack_floats, stack_ints

MAX_WIDTH = 2048
MAX_LAYERS = 9
ROWS_A_THREAD = 256
LANES = 16  # Layers are padded to whole vector registers.

Layers = Sequence[tuple[Array, Array]]  # Each a weight (outputs, inputs) and a bias, as torch has them.
Packed = tuple[Array, Array]  # All weights and biases in one flat array, and the widths between the layers.


def pack(layers: Layers) -> Packed:
    widths = [layers[0][0].shape[1], *(-(-len(bias) // LANES) * LANES for _, bias in layers)]
    blocks = []
    for (weight, bias), inputs, outputs in zip(layers, widths, widths[1:], strict=False):
        block = np.zeros((inputs + 1, outputs), np.float32)
        block[: weight.shape[1], : len(bias)], block[inputs, : len(bias)] = weight.T, bias
        blocks.append(block.ravel())
    flat = np.concatenate(blocks)
    room = np.empty(len(flat) + LANES, np.float32)
    start = -room.ctypes.data // room.itemsize % LANES  # So that no vector load straddles two cache lines.
    room[start : start + len(flat)] = flat
    return room[start : start + len(flat)], np.array(widths, np.int64)


@rule
def forward(network: Packed, seen: Array, out: Array) -> None:
    """Write the logits, then the value. `out` has MAX_WIDTH places.

    Most inputs and activations are zero, and skipping them beats a matrix product. Unlike one, this also rounds the
    same way whatever the size of the batch.
    """
    weights, widths = network
    places, values, start = stack_ints(MAX_WIDTH), stack_floats(MAX_WIDTH), 0
    for layer in range(len(widths) - 1):
        inputs, outputs, count = widths[layer], widths[layer + 1], 0
        for index in range(inputs):
            value = out[index] if layer else seen[index]
            places[count], values[count] = start + index * outputs, value
            count += value > 0 if layer else value != 0
        start += inputs * outputs
        bias = weights[start:]
        for unit in range(outputs):
            out[unit] = bias[unit]
        for at in range(0, count - 3, 4):
            a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
            row_a, row_b = weights[places[at] :], weights[places[at + 1] :]
            row_c, row_d = weights[places[at + 2] :], weights[places[at + 3] :]
            for unit in range(outputs):
                out[unit] += (a * row_a[unit] + b * row_b[unit]) + (c * row_c[unit] + d * row_d[unit])
        for at in range(count - count % 4, count):
            a, row_a = values[at], weights[places[at] :]
            for unit in range(outputs):
                out[unit] += a * row_a[unit]
        start += outputs


@rule
def only_action(mask: Array) -> int:
    """The one legal action, or -1 if there is a choice."""
    count = found = 0
    for action in range(len(mask)):
        count += mask[action]
        found += mask[action] * action
    return found if count == 1 else -1


def run_rows(first: int, last: int, network: Packed, observations: Array, outputs: Array) -> None:
    out = stack_floats(MAX_WIDTH)
    for row in range(first, last):
        forward(network, observations[row], out)
        for index in range(outputs.shape[1]):
            outputs[row, index] = out[index]


def act_rows(
    first: int, last: int, network: Packed, observations: Array, masks: Array, seeds: Array, best: bool, actions: Array
) -> None:
    out = stack_floats(MAX_WIDTH)
    for row in range(first, last):
        actions[row] = only_action(masks[row])
        if actions[row] < 0:
            forward(network, observations[row], out)
            mask, seed = masks[row], seeds[row]
            actions[row] = pick_best(out, mask, seed) if best else pick_by_softmax(out, mask, seed)


_kernel = cache(compile_kernel)


class NetworkPolicy(BuiltInPolicy):
    """It samples its moves, as a bluffing game needs, unless it is deterministic."""

    def __init__(
        self, name: str, setup: Setup, layers: Layers, deterministic: bool = False, training: Any = ()
    ) -> None:
        super().__init__(name, setup)
        self.layers, self.deterministic, self.training = layers, deterministic, list(training)
        self.network = pack(layers)

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        batch = self._checked(observations, masks, seeds)
        actions = np.empty(len(batch[0]), np.int64)
        arguments = (self.network, *batch, bool(self.deterministic), actions)
        run_sliced(_kernel(act_rows), len(actions), ROWS_A_THREAD, None, *arguments)
        return self._answered(actions)

    def outputs(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """The logits, minus infinity where masked, and the expected rewards."""
        observations, masks, _ = self._checked(observations, masks)
        outputs = np.empty((len(observations), self.setup.num_actions + 1), np.float32)
        run_sliced(_kernel(run_rows), len(outputs), ROWS_A_THREAD, None, self.network, observations, outputs)
        return np.where(masks, outputs[:, :-1], -np.inf), outputs[:, -1]

    def evaluate(self, observations: Array, masks: Array, sides: int | None = None) -> tuple[Array, Array]:
        """Each action's probability, and the estimated chance of winning among `sides` (by default, as loaded)."""
        logits, values = self.outputs(observations, masks)
        odds, sides = np.exp(logits - logits.max(axis=1, keepdims=True)), sides or len(self.setup.sides)
        return odds / odds.sum(axis=1, keepdims=True), np.clip((values * (sides - 1) + 1) / sides, 0, 1)
