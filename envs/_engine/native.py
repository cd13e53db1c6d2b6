"""The few machine operations that numba does not reach from plain Python."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64


@intrinsic
def clear(typing: Any, array: Any) -> Any:
    """Zero a contiguous array with one memset. A loop that does the same compiles to three."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0)
        return context.get_dummy_value()

    return (types.void(array), build) if array.layout == "C" else None


@intrinsic
def prefetch(typing: Any, record: Any) -> Any:
    """Start loading a record into the processor's cache."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.bitcast(arguments[0], cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, record.size, CACHE_LINE):
            builder.call(hint, [builder.gep(start, [cgutils.intp_t(offset)]), *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return types.void(record), build
