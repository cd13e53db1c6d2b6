"""Makes a kernel a handler of XLA's foreign function interface (FFI), so that XLA calls it with no Python between.

A handler is a C function of one pointer, to a call frame. Its layout is XLA's stable C API, which jaxlib ships as
`include/xla/ffi/api/c_api.h`; the records below declare the fields that we use, as of version 0.1 of that API. Writing
the handler with numba and llvmlite means that installing Ludogym needs no C compiler.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import binding, ir

from ludogym.envs._engine.native import address_of, call
from ludogym.envs.adapters._jax.host import Host, Kernel
from ludogym.envs.adapters._jax.kernels import Buffers
from ludogym.envs.adapters._jax.memory import array_at
from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array, Record, field

API_MAJOR, API_MINOR = 0, 1
METADATA_EXTENSION = 1
INTERNAL_ERROR = 13
ERROR_CREATE_AT = 48  # Where `XLA_FFI_Api` keeps the address of the function that makes an error.


class Struct(Record):
    """How each of XLA's structs begins."""

    struct_size: int = field(np.int64)
    extension: int = field(np.int64)


class BufferList(Struct):
    """`XLA_FFI_Args` and `XLA_FFI_Rets`."""

    length: int = field(np.int64)
    kinds: int = field(np.int64)
    buffers: int = field(np.int64)


class CallFrame(Struct):
    """`XLA_FFI_CallFrame`."""

    api: int = field(np.int64)
    context: int = field(np.int64)
    stage: int = field(np.int32)
    inputs: BufferList = field(BufferList.dtype())
    outputs: BufferList = field(BufferList.dtype())


class Buffer(Struct):
    """`XLA_FFI_Buffer`."""

    element_type: int = field(np.int32)
    address: int = field(np.int64)
    rank: int = field(np.int64)
    dimensions: int = field(np.int64)


class Extension(Record):
    """`XLA_FFI_Metadata_Extension`, with which XLA asks a newly registered handler to describe itself."""

    struct_size: int = field(np.int64)
    extension_type: int = field(np.int32)
    following: int = field(np.int64)
    metadata: int = field(np.int64)


class Metadata(Record):
    """`XLA_FFI_Metadata`."""

    struct_size: int = field(np.int64)
    version_header: Struct = field(Struct.dtype())
    major: int = field(np.int32)
    minor: int = field(np.int32)
    traits: int = field(np.uint32)


class ErrorArguments(Struct):
    """`XLA_FFI_Error_Create_Args`."""

    message: int = field(np.int64)
    code: int = field(np.int32)


BUFFER = Buffer.dtype()
EXTENSION = Extension.dtype()
METADATA = Metadata.dtype()
Handler = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)


@rule
def buffer_at(listed: BufferList, index: int) -> Buffer:
    return array_at(array_at(listed.buffers, listed.length, np.int64)[index], 1, BUFFER)[0]


@rule
def list_addresses(listed: BufferList, addresses: Array) -> None:
    for index in range(listed.length):
        addresses[index] = buffer_at(listed, index).address


def serve(frame: CallFrame, buffers: Buffers, settings: Any, kernel: int) -> int:
    """Answer one call from XLA with the kernel at this address. `buffers` is working memory."""
    for extension in array_at(frame.extension, 1 if frame.extension else 0, EXTENSION):
        if extension.extension_type == METADATA_EXTENSION:
            metadata = array_at(extension.metadata, 1, METADATA)[0]
            metadata.major = API_MAJOR
            metadata.minor = API_MINOR
            metadata.traits = 0
            return 0
    first = buffer_at(frame.inputs, 0)  # Its last axis is a game's own, and each `vmap` has put one before that.
    buffers.count = 1
    for length in array_at(first.dimensions, first.rank - 1, np.int64):
        buffers.count *= length
    buffers.num_inputs = frame.inputs.length
    list_addresses(frame.inputs, buffers.inputs)
    list_addresses(frame.outputs, buffers.outputs)
    return call(kernel, (settings, buffers))


def make_handler(host: Host, kernel: Kernel) -> Any:
    """A ctypes function for XLA to call. Its code and the host are never freed, as XLA never forgets a handler."""
    kernels = host.setup.kernels
    settings = host.settings
    buffers = Buffers.zeros()
    kernel_address = address_of(kernels.bound(kernel), settings[0], buffers[0])
    serve_address = address_of(kernels.bound(serve), CallFrame.zeros()[0], buffers[0], settings[0], kernel_address)
    game = host.setup.game
    message = np.frombuffer(f"the rules of {game} failed: `ludogym check {game}` can show how\0".encode(), np.uint8)
    on_error = Handler(lambda frame: _make_error(frame, message))
    engine = _trampoline(
        serve_address, settings.ctypes.data, kernel_address, ctypes.cast(on_error, ctypes.c_void_p).value or 0
    )
    # A reference that is never given up: XLA's threads may still be in the handler while Python shuts down.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((host, engine, on_error)))
    return Handler(engine.get_function_address("handler"))


def _make_error(frame: int, message: Array) -> int:
    """A new `XLA_FFI_Error`, which JAX raises in the caller."""
    api = int(np.frombuffer(ctypes.string_at(frame, CallFrame.dtype().itemsize), CallFrame.dtype())["api"][0])
    create = Handler(ctypes.c_int64.from_address(api + ERROR_CREATE_AT).value)
    arguments = ErrorArguments.zeros()
    arguments[0] = arguments.itemsize, 0, message.ctypes.data, INTERNAL_ERROR
    return create(arguments.ctypes.data)


def _trampoline(serve_address: int, settings_address: int, kernel_address: int, on_error_address: int) -> Any:
    """An LLVM engine whose function `handler(frame)` calls `serve` with these addresses, and `on_error` if that raises.

    XLA gives a handler no argument of its own, so the addresses are compiled in. numba's functions take two pointers
    first, for their result and their exception, and return 0 unless they raised. A record is passed by its address.
    """
    word = ir.IntType(64)
    status = ir.IntType(32)
    module = ir.Module()
    module.triple = binding.get_process_triple()
    handler = ir.Function(module, ir.FunctionType(word, [word]), "handler")
    builder = ir.IRBuilder(handler.append_basic_block())

    def call_at(address: int, returns: Any, arguments: list[Any]) -> Any:
        pointer = ir.FunctionType(returns, [each.type for each in arguments]).as_pointer()
        return builder.call(builder.inttoptr(word(address), pointer), arguments)

    (frame,) = handler.args
    result = builder.alloca(word)
    exception = builder.alloca(word)
    buffers = builder.alloca(word, Buffers.dtype().itemsize // 8)
    arguments = [result, exception, frame, buffers, word(settings_address), word(kernel_address)]
    with builder.if_then(builder.icmp_signed("!=", call_at(serve_address, status, arguments), status(0))):
        builder.ret(call_at(on_error_address, word, [frame]))
    builder.ret(word(0))

    machine = binding.Target.from_triple(module.triple).create_target_machine(jit=True)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    return engine
