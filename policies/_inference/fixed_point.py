"""The forward pass of a network with a lens in 16-bit fixed-point numbers, which processors multiply in pairs.

Integers add up alike in any order, so every processor gives the same sums. Each hidden unit is scaled by a power of two
until its weights have a norm from 1 to 2, and the next layer undoes that scaling. Activations then stay about as large
as the features, whatever the size of the weights. So one format serves for all of them: fixed-point numbers with 9
fractional bits, clipped to ±64.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.policies._inference.layers import LANES, Layers, Packed, _addresses, _aligned

INPUT_BITS, WEIGHT_BITS = 9, 13  # Fractional bits.
LARGEST = (1 << 15) - 1
CHAINS = 8  # Independent accumulators, so that no addition has to wait for the one before it.


@rule
def padded(count: int) -> int:
    """Round a count up to a whole number of vector registers."""
    return (count + LANES - 1) & -LANES


def pack_integers(layers: Layers, position_notes: int) -> Packed:
    """Quantize a network. Each 32-bit word holds a unit's weights for two inputs, and the output scales come last."""
    (weight, bias), *later = layers
    widths = [weight.shape[1]]
    blocks = []
    weight = np.insert(weight, [position_notes] * (padded(position_notes) - position_notes), 0, axis=1)
    scales = np.ones(weight.shape[1])
    for layer in [(weight, bias), *later]:
        rows = np.column_stack([layer[0] * scales, layer[1]])
        inputs = len(scales)
        scales = np.ldexp(0.5, np.frexp(np.linalg.norm(rows, axis=1))[1])
        rows = np.pad(rows / scales[:, None] * (1 << WEIGHT_BITS), ((0, padded(len(rows)) - len(rows)), (0, 0)))
        pairs = np.pad(rows[:, :-1].round(), ((0, 0), (0, padded(inputs) - inputs))).astype(np.int16, order="C")
        blocks += [pairs.view(np.int32).T.ravel(), (rows[:, -1] * (1 << INPUT_BITS)).round().astype(np.int32)]
        widths.append(len(rows))
    blocks.append(np.ldexp(scales, -INPUT_BITS - WEIGHT_BITS).astype(np.float32).view(np.int32))
    return _aligned(np.concatenate(blocks)).view(np.float32), np.array(widths, np.int64)


def _at(builder: Any, data: Any, index: Any, kind: Any) -> Any:
    """A pointer of this type to `data[index]`."""
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def _all(kind: Any, number: float) -> Any:
    """A constant vector with this number in every lane."""
    return ir.VectorType(kind, LANES)([number] * LANES)


def _summing(vectors: int) -> Any:
    """Make an intrinsic for `out = base + inputs @ weights`, over this many vectors of units from `unit` on."""
    number = cgutils.intp_t
    ways = CHAINS // vectors
    sums, products = (ir.VectorType(cgutils.int32_t, size) for size in (LANES, 2 * LANES))
    halves = ir.VectorType(ir.IntType(16), 2 * LANES)

    def paired(builder: Any, pair: Any, row: Any) -> Any:
        """Multiply pairs of 16-bit numbers and add each pair's products. LLVM makes one instruction of this."""
        one = builder.insert_element(sums(None), pair, number(0))
        pairs = builder.bitcast(builder.shuffle_vector(one, one, sums(None)), halves)
        both = builder.mul(builder.sext(pairs, products), builder.sext(row, products))
        return builder.add(*(builder.shuffle_vector(both, both, sums(list(range(n, 2 * LANES, 2)))) for n in (0, 1)))

    def add(typing: Any, weights: Any, width: Any, inputs: Any, count: Any, base: Any, out: Any, unit: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            weights, width, inputs, count, base, out, unit = _addresses(context, builder, signature, arguments)
            units = [builder.add(unit, number(LANES * vector)) for vector in range(vectors)]
            totals = [[cgutils.alloca_once_value(builder, sums(None)) for _ in range(ways)] for _ in units]
            with cgutils.for_range_slice(builder, number(0), count, number(2 * ways)) as (first, _):
                for way in range(ways):
                    index = builder.add(first, number(2 * way))
                    pair = builder.load(_at(builder, inputs, index, cgutils.int32_t), align=2)
                    start = builder.mul(builder.lshr(index, number(1)), width)
                    for at, total in zip(units, totals, strict=True):
                        row = builder.load(_at(builder, weights, builder.add(start, at), halves), align=4)
                        builder.store(builder.add(builder.load(total[way]), paired(builder, pair, row)), total[way])
            for at, total in zip(units, totals, strict=True):
                parts = map(builder.load, total)
                whole = reduce(builder.add, parts, builder.load(_at(builder, base, at, sums), align=4))
                builder.store(whole, _at(builder, out, at, sums), align=4)
            return context.get_dummy_value()

        return types.void(weights, types.intp, inputs, types.intp, base, out, types.intp), build

    return intrinsic(add)


def _narrowing(convert: Any) -> Any:
    """Make an intrinsic that converts LANES numbers to 16-bit inputs, clipping those that are too large."""

    def narrow(typing: Any, numbers: Any, out: Any, at: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kind = context.get_data_type(signature.args[0].dtype)
            short = ir.VectorType(ir.IntType(16), LANES)
            numbers, out, at = _addresses(context, builder, signature, arguments)
            words = convert(builder, builder.load(_at(builder, numbers, at, ir.VectorType(kind, LANES)), align=4))
            builder.store(builder.trunc(words, short), _at(builder, out, at, short), align=2)
            return context.get_dummy_value()

        return types.void(numbers, out, types.intp), build

    return intrinsic(narrow)


def _clipped(builder: Any, compare: Any, vector: Any, low: int) -> Any:
    for relation, limit in ((">", low), ("<", LARGEST)):
        limits = _all(vector.type.element, limit)
        vector = builder.select(compare(relation, vector, limits), vector, limits)
    return vector


def _from_features(builder: Any, features: Any) -> Any:
    """Quantize features. The conversion truncates toward zero, so they are shifted above zero for it."""
    scale, lift = (_all(ir.FloatType(), number) for number in (1 << INPUT_BITS, LARGEST + 0.5))
    scaled = _clipped(builder, builder.fcmp_ordered, builder.fmul(features, scale), -LARGEST)
    back = _all(cgutils.int32_t, LARGEST)
    return builder.sub(builder.fptosi(builder.fadd(scaled, lift), back.type), back)


def _from_sums(builder: Any, sums: Any) -> Any:
    """Rescale a layer's sums, and apply the ReLU."""
    half, shift = (_all(cgutils.int32_t, number) for number in (1 << WEIGHT_BITS - 1, WEIGHT_BITS))
    return _clipped(builder, builder.icmp_signed, builder.ashr(builder.add(sums, half), shift), 0)


_add_1, _add_2, _add_4, _add_8 = map(_summing, (1, 2, 4, 8))
_scale = _narrowing(_from_features)
_rectify = _narrowing(_from_sums)


@rule
def add_pairs(weights: Array, inputs: Array, count: int, base: Array, out: Array) -> None:
    """`out = base + inputs[:count] @ weights`. The sums are int32, whatever the types of `weights` and `base`."""
    width = len(out)
    for unit in range(0, width & -8 * LANES, 8 * LANES):
        _add_8(weights, width, inputs, count, base, out, unit)
    if width & 4 * LANES:
        _add_4(weights, width, inputs, count, base, out, width & -8 * LANES)
    if width & 2 * LANES:
        _add_2(weights, width, inputs, count, base, out, width & -4 * LANES)
    if width & LANES:
        _add_1(weights, width, inputs, count, base, out, width - LANES)


@rule
def add_features(weights: Array, features: Array, count: int, inputs: Array, base: Array, out: Array) -> None:
    """`add_pairs` for floating-point features. `inputs` is working memory.

    It reads past `count` up to a whole vector, where the weights are zero.
    """
    for at in range(0, count, LANES):
        _scale(features, inputs, at)
    add_pairs(weights, inputs, padded(count), base, out)


@rule
def finish_integers(network: Packed, start: int, sums: Array, inputs: Array) -> tuple[float, float]:
    """Take the first layer's sums through the other layers, whose weights begin at `start`, to the two outputs."""
    weights, widths = network
    for layer in range(1, len(widths) - 1):
        count = widths[layer]
        outputs = widths[layer + 1]
        for unit in range(0, count, LANES):
            _rectify(sums, inputs, unit)
        add_pairs(weights[start:], inputs, count, weights[start + count // 2 * outputs :], sums[:outputs])
        start += (count // 2 + 1) * outputs
    return np.float32(sums[0]) * weights[start], np.float32(sums[1]) * weights[start + 1]
