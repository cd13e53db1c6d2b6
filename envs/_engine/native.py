"""The few machine operations that numba does not reach from plain Python."""

from typing import Any

from llvmlite import ir
from numba import typeof, types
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


@intrinsic
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the kernel at an address from `address_of`. It must take a tuple of these very types, and return an int."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, tuple(arguments)
        function = builder.inttoptr(values[0], convention.get_function_type(types.int64, kinds).as_pointer())
        unpacked = cgutils.unpack_tuple(builder, values[1])
        status, result = convention.call_function(builder, function, types.int64, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, arguments), build


def signature_of(*examples: Any) -> tuple[Any, ...]:
    return tuple(map(typeof, examples))


def address_of(kernel: Any, *examples: Any) -> int:
    """Where a kernel's code for such arguments lies, in this process."""
    kernel.compile(signature := signature_of(*examples))
    compiled = kernel.overloads[signature]
    assert compiled.signature.return_type == types.int64
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
