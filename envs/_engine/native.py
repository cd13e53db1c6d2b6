"""A few low-level operations that numba does not offer, written as intrinsics: functions that emit LLVM code."""

from typing import Any

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64


@intrinsic
def clear(typing: Any, array: Any) -> Any:
    """Zero a contiguous array with one memset. A loop over its entries would compile to three separate loops."""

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


@intrinsic(prefer_literal=True)
def warn(typing: Any, message: Any) -> Any:
    """`warnings.warn` with a constant message. It takes the GIL, and raises if the user's filters ask for that."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        kind = ir.FunctionType(cgutils.int32_t, [python.pyobj, python.cstring, python.py_ssize_t])
        function = cgutils.get_or_insert_function(builder.module, kind, "PyErr_WarnEx")
        category = python.get_c_object("PyExc_UserWarning")
        text = context.insert_const_string(builder.module, message.literal_value)
        gil = python.gil_ensure()
        failed = builder.call(function, [category, text, python.py_ssize_t(1)])
        python.gil_release(gil)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, failed)):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return (types.void(message), build) if isinstance(message, types.StringLiteral) else None


@intrinsic
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the kernel at an address from `address_of`. It must take a tuple of these very types, and return an int."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention = context.call_conv
        kinds = tuple(arguments)
        function = builder.inttoptr(values[0], convention.get_function_type(types.int64, kinds).as_pointer())
        unpacked = cgutils.unpack_tuple(builder, values[1])
        status, result = convention.call_function(builder, function, types.int64, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, arguments), build


def signature_of(*examples: Any) -> tuple[Any, ...]:
    """The numba types of these arguments."""
    return tuple(map(typeof, examples))


def address_of(kernel: Any, *examples: Any) -> int:
    """The address, in this process, of a kernel's machine code for arguments of the same types as these."""
    kernel.compile(signature := signature_of(*examples))
    compiled = kernel.overloads[signature]
    assert compiled.signature.return_type == types.int64
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
