"""Lets compiled code use memory that it knows only by address, which is how XLA hands over its buffers."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def array_at(typing: Any, address: Any, length: Any, like: Any) -> Any:
    """The flat array of `length` items at an address. `like` is their NumPy type, or a record of that type."""
    item = like if isinstance(like, types.Record) else like.dtype
    array_type = types.Array(item, 1, "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = context.get_data_type(item)
        array = context.make_array(array_type)(context, builder)
        width = context.get_constant(types.intp, context.get_abi_sizeof(stored))
        data = builder.inttoptr(arguments[0], stored.as_pointer())
        context.populate_array(array, data=data, shape=[arguments[1]], strides=[width], itemsize=width, meminfo=None)
        return array._getvalue()

    return array_type(types.int64, types.int64, like), build
