"""Reads, adds and writes up to eight small counts at once (SIMD within a register), to make observations fast.

A *word* is an unsigned 64-bit number with a count in each byte, the first count lowest. Adding or subtracting words
does so to each count, as long as every result is from 0 to 255. With bounds checks on, both ends are checked.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_item_pointer, int32_t
from numba.extending import intrinsic

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array

LANES = 8
_BITS = 8
_FOUR_ONES = np.uint64(0x01010101)


def _is_flat(array: Any, dtype: Any) -> bool:
    return isinstance(array, types.Array) and (array.dtype, array.ndim, array.layout) == (dtype, 1, "C")


def _reader(lanes: int) -> Any:
    @intrinsic
    def read(typing: Any, counts: Any, start: Any) -> Any:
        """The word of the int8 counts from `start` on."""

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            view = context.make_array(counts)(context, builder, arguments[0])
            start = arguments[1]
            for index in (builder.add(start, start.type(lanes - 1)), start):
                at = get_item_pointer(context, builder, counts, view, [index], boundscheck=context.enable_boundscheck)
            word = builder.load(builder.bitcast(at, ir.IntType(_BITS * lanes).as_pointer()), align=1)
            return builder.zext(word, ir.IntType(64))

        return (types.uint64(counts, types.intp), build) if _is_flat(counts, types.int8) else None

    return read


def _writer(lanes: int) -> Any:
    @intrinsic
    def write(typing: Any, out: Any, start: Any, word: Any, scale: Any) -> Any:
        """Store a word's first counts, scaled, in the float32 array from `start` on."""

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array, start, word, scale = arguments
            view = context.make_array(out)(context, builder, array)
            floats = ir.VectorType(ir.FloatType(), lanes)
            for index in (builder.add(start, start.type(lanes - 1)), start):
                at = get_item_pointer(context, builder, out, view, [index], boundscheck=context.enable_boundscheck)
            first = builder.trunc(word, ir.IntType(_BITS * lanes))
            counts = builder.bitcast(first, ir.VectorType(ir.IntType(_BITS), lanes))
            scales = floats(ir.Undefined)
            for lane in range(lanes):
                scales = builder.insert_element(scales, scale, int32_t(lane))
            values = builder.fmul(builder.uitofp(counts, floats), scales)
            builder.store(values, builder.bitcast(at, floats.as_pointer()), align=4)
            return context.get_dummy_value()

        signature = types.void(out, types.intp, types.uint64, types.float32)
        return (signature, build) if _is_flat(out, types.float32) else None

    return write


read_two = _reader(2)
read_four = _reader(4)
read_eight = _reader(LANES)
write_two = _writer(2)
write_four = _writer(4)
write_eight = _writer(LANES)


@rule
def block_start(at: int, length: int) -> int:
    """The start of the block of eight counts at `at`. The last block overlaps the one before, to end at `length`."""
    return max(min(at, length - LANES), 0)


@rule
def write_block(out: Array, start: int, word: Any, scale: float, length: int) -> None:
    """Like `write_eight`, for a block of a section whose whole length may be less than that."""
    if length >= LANES:
        write_eight(out, start, word, scale)
    else:
        for lane in range(length):
            out[start + lane] = np.float32(np.uint8(word >> np.uint64(_BITS * lane))) * np.float32(scale)


@rule
def rotated(word: Any, places: int) -> Any:
    """Rotate a word of four counts, so that it begins with the count at index `places`."""
    return np.uint64(np.uint32((word | word << np.uint64(4 * _BITS)) >> np.uint64(_BITS * places)))


@rule
def not_negative(word: Any) -> Any:
    """For a word of four int8 values, 1 in place of each that is 0 or more."""
    return ~word >> np.uint64(_BITS - 1) & _FOUR_ONES


@rule
def sum_of_first(word: Any, count: int) -> Any:
    """The sum of the first `count` of a word's four counts."""
    first = word & ((np.uint64(1) << np.uint64(_BITS * count)) - np.uint64(1))
    return np.int64(np.uint8(first * _FOUR_ONES >> np.uint64(3 * _BITS)))
