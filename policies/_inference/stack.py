"""Arrays and records on the stack: working memory for compiled bots, which cannot allocate."""

from typing import Any

from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from ludogym.envs.authoring.record import Record


def _on_stack(dtype: Any) -> Any:
    def allocate(typing_context: Any, length: Any) -> Any:
        if not isinstance(length, types.IntegerLiteral):
            return None
        array_type = types.Array(dtype, 1, "C")

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = cgutils.alloca_once(builder, context.get_data_type(dtype), size=length.literal_value)
            data.align = 64
            array = context.make_array(array_type)(context, builder)
            width = context.get_constant(types.intp, dtype.bitwidth // 8)
            shape = [context.get_constant(types.intp, length.literal_value)]
            context.populate_array(array, data=data, shape=shape, strides=[width], itemsize=width, meminfo=None)
            return array._getvalue()

        return array_type(length), generate

    return intrinsic(prefer_literal=True)(allocate)


def stack_record(declaration: type[Record]) -> Any:
    """A function for compiled code that gives one zeroed record, which lasts until the calling function returns."""
    record_type = from_dtype(declaration.dtype())

    def allocate(typing_context: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = cgutils.alloca_once(builder, context.get_data_type(record_type))
            data.align = 64
            cgutils.memset(builder, data, cgutils.intp_t(record_type.size), 0)
            return data

        return record_type(), generate

    return intrinsic(allocate)


# Each takes a constant length, and gives an uninitialised array that lasts until the calling function returns.
stack_floats = _on_stack(types.float32)
stack_ints = _on_stack(types.int64)
_stack_words = _on_stack(types.int32)
_stack_shorts = _on_stack(types.int16)
