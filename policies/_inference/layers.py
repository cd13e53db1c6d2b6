"""The forward pass of a multilayer perceptron with ReLU activations, in compiled code.

Most inputs and activations are zero, and skipping them beats a matrix product. Unlike a matrix product, it also rounds
the same way whatever the size of the batch, and on every processor.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.policies._inference.stack import stack_floats, stack_ints

MAX_WIDTH = 2048
LANES = 16  # Layers are padded to whole vector registers.

Layers = Sequence[tuple[Array, Array]]  # Each a weight (outputs, inputs) and a bias, as torch has them.
Packed = tuple[Array, Array]  # All weights and biases in one flat array, and the widths between the layers.


def pack(layers: Layers) -> Packed:
    """Lay the weights out as `add_inputs` reads them: for each layer a row for each input, and then the biases."""
    widths = [layers[0][0].shape[1], *(-(-len(bias) // LANES) * LANES for _, bias in layers)]
    blocks = []
    for (weight, bias), inputs, outputs in zip(layers, widths, widths[1:], strict=False):
        block = np.zeros((inputs + 1, outputs), np.float32)
        block[: weight.shape[1], : len(bias)] = weight.T
        block[inputs, : len(bias)] = bias
        blocks.append(block.ravel())
    return _aligned(np.concatenate(blocks)), np.array(widths, np.int64)


def _aligned(flat: Array) -> Array:
    """A copy in which no vector load straddles two cache lines."""
    room = np.empty(len(flat) + LANES, flat.dtype)
    start = -room.ctypes.data // room.itemsize % LANES
    room[start : start + len(flat)] = flat
    return room[start : start + len(flat)]


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """An intrinsic's arguments, with each array as a pointer to its data."""
    return [
        context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


def _summing(lanes: int) -> Any:
    """Make an intrinsic for `out = base + sum(values[i] * weights[places[i]:])`, over `lanes` units from `unit` on.

    The sums stay in registers, which a loop over arrays does not manage. The rows are added four at a time: released
    policies' moves depend on that order, down to the last bit.
    """

    def add(typing: Any, weights: Any, places: Any, values: Any, count: Any, base: Any, out: Any, unit: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = ir.VectorType(ir.FloatType(), lanes)
            number = cgutils.intp_t
            weights, places, values, count, base, out, unit = _addresses(context, builder, signature, arguments)

            def units(data: Any) -> Any:
                return builder.bitcast(builder.gep(data, [unit]), vector.as_pointer())

            def term(index: Any) -> Any:
                row = builder.load(units(builder.gep(weights, [builder.load(builder.gep(places, [index]))])), align=4)
                one = builder.insert_element(vector(None), builder.load(builder.gep(values, [index])), number(0))
                return builder.fmul(builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, lanes)(None)), row)

            total = cgutils.alloca_once_value(builder, builder.load(units(base), align=4))
            whole = builder.and_(count, number(-4))
            with cgutils.for_range_slice(builder, number(0), whole, number(4)) as (index, _):
                a, b, c, d = (term(builder.add(index, number(offset))) for offset in range(4))
                four = builder.fadd(builder.fadd(a, b), builder.fadd(c, d))
                builder.store(builder.fadd(builder.load(total), four), total)
            with cgutils.for_range_slice(builder, whole, count, number(1)) as (index, _):
                builder.store(builder.fadd(builder.load(total), term(index)), total)
            builder.store(builder.load(total), units(out), align=4)
            return context.get_dummy_value()

        return types.void(weights, places, values, types.intp, base, out, types.intp), build

    return intrinsic(add)


_add_narrow = _summing(LANES)
_add_wide = _summing(2 * LANES)


@rule
def add_inputs(weights: Array, inputs: Array, rectify: bool, base: Array, out: Array) -> None:
    """`out = base + inputs @ weights`, with the rows of `weights` as wide as `out`, which may overlap the inputs."""
    places = stack_ints(MAX_WIDTH)
    values = stack_floats(MAX_WIDTH)
    count = np.uint64(0)
    width = len(out)
    for index in range(len(inputs)):
        places[count] = index * width
        values[count] = inputs[index]
        count += np.uint64(inputs[index] > 0 if rectify else inputs[index] != 0)
    for unit in range(0, width - LANES, 2 * LANES):
        _add_wide(weights, places, values, count, base, out, unit)
    if width % (2 * LANES):
        _add_narrow(weights, places, values, count, base, out, width - LANES)


@rule
def finish_layers(network: Packed, out: Array) -> None:
    """Take the first layer's sums in `out` through the other layers."""
    weights, widths = network
    start = (widths[0] + 1) * widths[1]
    for layer in range(1, len(widths) - 1):
        inputs = widths[layer]
        outputs = widths[layer + 1]
        add_inputs(weights[start:], out[:inputs], True, weights[start + inputs * outputs :], out[:outputs])
        start += (inputs + 1) * outputs
