"""Reading and writing policy files, and the container that checkpoints share with them.

Both are safetensors files with one JSON description in the header. Nothing in them is ever run. The writer applies the
reader's checks first, so that it never replaces a good file by one that cannot be opened.
"""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ludogym.envs._io.documents import check_depth, parse_document
from ludogym.envs._io.text_files import check_file, shown_path
from ludogym.envs._io.writing import write_atomically
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.setup import Setup, load_setup
from ludogym.policies._adapters.torch_modules import TorchPolicy, module_policy
from ludogym.policies._inference.layers import MAX_WIDTH, Layers
from ludogym.policies._inference.network import MAX_LAYERS, NetworkPolicy
from ludogym.policies.lens import MAX_NOTE, Lens
from ludogym.policies.scripted import find_lens, lens_number

FORMAT = "ludogym-policy"
VERSION = 1
MAX_BYTES = 256 << 20
MAX_HEADER = 16 << 20
MAX_TENSORS = 10_000
ARCHITECTURE = "relu-mlp"
MOVE_ARCHITECTURE = "relu-move-mlp"
MODULE_ARCHITECTURE = "torch-module"
_NUMBERS = {  # The types that a user's tensors may have: safetensors' names for them, by NumPy's.
    "float64": "F64",
    "float32": "F32",
    "float16": "F16",
    "int64": "I64",
    "int32": "I32",
    "int16": "I16",
    "int8": "I8",
    "uint8": "U8",
    "bool": "BOOL",
}
_MAX_AXES = 8


class _Limits(NamedTuple):
    """The most that a file may hold. They bound the time and memory that a damaged or hostile file can cost."""

    size: int
    header: int
    tensors: int


def _limits(format: Any, max_bytes: int) -> _Limits:
    """A checkpoint holds each tensor of a policy up to 69 times, so it may have the largest header of safetensors."""
    return _Limits(max_bytes, MAX_HEADER, MAX_TENSORS) if format == FORMAT else _Limits(max_bytes, 10**8, 10**6)


def is_storable(array: Array) -> bool:
    """Whether a file that holds a user's tensors can hold this one."""
    return array.dtype.name in _NUMBERS and array.ndim <= _MAX_AXES


def check_module_tensors(tensors: dict[str, Array]) -> None:
    """Refuse a `state_dict` that no policy file could hold."""
    _serialised(tensors, {"format": FORMAT, "version": VERSION}, MAX_BYTES)


def write_tensors(
    path: Path, tensors: dict[str, Array], description: dict[str, Any], *, max_bytes: int = MAX_BYTES
) -> None:
    """Write a file atomically, unless `read_tensors` would refuse it."""
    try:
        data = _serialised(tensors, description, max_bytes)
    except LudogymError as error:
        raise LudogymError(f"cannot write {shown_path(path)}: {error}") from None
    write_atomically(path, data)


def _serialised(tensors: dict[str, Array], description: dict[str, Any], max_bytes: int) -> bytes:
    limits = _limits(description.get("format"), max_bytes)
    _check_count("it has", len(tensors), "tensors", limits.tensors)
    for name, tensor in tensors.items():
        if not is_storable(tensor):
            raise LudogymError(f"its tensor {shown(name)} is {tensor.dtype} of shape {shown(tensor.shape)}")
    check_depth(description)
    plain = {name: np.require(tensor, requirements="C") for name, tensor in tensors.items()}
    data = save(plain, {"ludogym": json.dumps(description)})
    _check_count("its header has", int.from_bytes(data[:8], "little"), "bytes", limits.header)
    _check_count("it has", len(data), "bytes", limits.size)
    return data


def read_tensors(
    path: Path, format: str, version: int, max_bytes: int, *, any_shape: bool = False
) -> tuple[dict[str, Array], dict[str, Any]]:
    """A file's tensors and description. The tensors must be float32 matrices, unless `any_shape` or the description
    says that they are a user's.
    """
    limits = _limits(format, max_bytes)
    check_file(path, limits.size)
    try:
        _check_header_size(path, limits.header)
        with safe_open(path, "numpy") as file:
            description = parse_document((file.metadata() or {}).get("ludogym", "{}"), format, version, limits.header)
            _check_count("it has", len(names := file.keys()), "tensors", limits.tensors)
            any_shape = any_shape or _is_module(description)
            return {name: _read_tensor(file, name, any_shape) for name in names}, description
    except (SafetensorError, OSError) as error:
        raise LudogymError(f"it is not a readable safetensors file ({printable(str(error))[:200]})") from None


def _check_header_size(path: Path, limit: int) -> None:
    """The library would parse up to 100 MB of header. A size beyond the file's own is left for it to refuse."""
    with path.open("rb") as file:
        size = int.from_bytes(file.read(8), "little")
    if size <= path.stat().st_size:
        _check_count("its header has", size, "bytes", limit)


def _check_count(owner: str, count: int, unit: str, limit: int) -> None:
    if count > limit:
        raise LudogymError(f"{owner} {count:,} {unit}, and the limit is {limit:,}")


def _is_module(description: dict[str, Any]) -> bool:
    return description.get("architecture") == {"type": MODULE_ARCHITECTURE}


def _read_tensor(file: Any, name: str, any_shape: bool) -> Array:
    """A header can describe types and shapes that NumPy cannot hold, so they are checked first."""
    described = file.get_slice(name)
    dtype = described.get_dtype()
    shape = described.get_shape()
    if any_shape:
        if dtype not in _NUMBERS.values() or len(shape) > _MAX_AXES or math.prod(filter(None, shape)) > 1 << 40:
            raise LudogymError(f"its tensor {shown(name)} is {dtype} of shape {shown(shape)}, which cannot be read")
    elif dtype != "F32" or len(shape) > 2 or 0 in shape:
        raise LudogymError(
            f"its tensor {shown(name)} must be a float32 number, vector or matrix, not {dtype} of shape {shown(shape)}"
        )
    return file.get_tensor(name)


def layer_tensors(layers: Layers, prefix: str = "layers") -> dict[str, Array]:
    """A network's layers under the names that they have in a file."""
    return {
        f"{prefix}.{index}.{part}": tensor
        for index, layer in enumerate(layers)
        for part, tensor in zip(("weight", "bias"), layer, strict=True)
    }


def tensor_layers(
    tensors: dict[str, Array], setup: Setup, hidden: Any, prefix: str = "layers", lens: Lens | None = None
) -> Layers:
    """The layers of a network with these hidden widths, checked against the game."""
    if not isinstance(hidden, list) or len(hidden) >= MAX_LAYERS or any(type(width) is not int for width in hidden):
        raise LudogymError(f"its hidden layers must be at most {MAX_LAYERS - 1} widths, not {shown(hidden)}")
    if lens:
        reach = np.full(lens.position_notes + lens.move_notes, MAX_NOTE)
        outputs = 2
    else:
        reach = np.abs(setup.layout.bounds(setup.layout.size)).max(axis=0)
        outputs = setup.num_actions + 1
    widths = [len(reach), *hidden, outputs]
    if not all(1 <= width <= MAX_WIDTH for width in widths):
        raise LudogymError(f"each layer must be 1 to {MAX_WIDTH} wide, not {shown(widths)}")

    def checked(name: str, *shape: int) -> Array:
        tensor = tensors.get(name)
        if tensor is None or tensor.shape != shape or tensor.dtype != np.float32:
            raise LudogymError(f"it needs a float32 tensor '{name}' of shape {shape}")
        if not np.isfinite(tensor).all():
            raise LudogymError(f"its tensor '{name}' holds values that are not finite")
        return tensor

    layers = [
        (checked(f"{prefix}.{index}.weight", outputs, widths[index]), checked(f"{prefix}.{index}.bias", outputs))
        for index, outputs in enumerate(widths[1:])
    ]
    _check_overflow(layers, reach.astype(np.float64))
    return layers


def _check_overflow(layers: Layers, reach: Array) -> None:
    """Finite weights can still give infinite logits. This bounds each unit, from the largest size of each input."""
    for weight, bias in layers:
        reach = (np.abs(weight) * reach).sum(axis=1) + np.abs(bias)
        if reach.max() > np.finfo(np.float32).max / 8:  # Room to subtract two logits, or to scale a value.
            raise LudogymError("its weights are so large that the network could overflow")


def write_policy(path: Path, policy: NetworkPolicy) -> None:
    """Write one of our own networks. How this object was loaded, `deterministic` or not, is no part of the file."""
    setup = policy.setup
    hidden = [len(bias) for _, bias in policy.layers[:-1]]
    architecture: dict[str, Any] = {"type": ARCHITECTURE, "hidden": hidden}
    if policy.lens:
        architecture |= {"type": MOVE_ARCHITECTURE, "lens": lens_number(setup.game, policy.lens)}
    tensors = layer_tensors(policy.layers)
    try:
        tensor_layers(tensors, setup, hidden, lens=policy.lens)
    except LudogymError as error:
        raise LudogymError(f"cannot write {shown_path(path)}: {error}") from None
    _write(path, setup, tensors, architecture, policy.training)


def write_module_policy(path: Path, setup: Setup, tensors: dict[str, Array], training: list[Any]) -> None:
    """Write a user's network. The file holds only its `state_dict`: the user gives the code again to load it."""
    _write(path, setup, tensors, {"type": MODULE_ARCHITECTURE}, training)


def plays_best_move(training: list[Any]) -> bool:
    """Whether the last run in a policy's history was by an algorithm whose policy does not sample, such as DMC."""
    return any(isinstance(entry, dict) and entry.get("deterministic") is True for entry in training[-1:])


def _write(path: Path, setup: Setup, tensors: dict[str, Array], architecture: dict[str, Any], training: Any) -> None:
    description = {
        "format": FORMAT,
        "version": VERSION,
        "game": setup.game,
        "options": setup.options,
        "observation_version": setup.spec.observation_version,
        "architecture": architecture,
        "training": training,
    }
    write_tensors(path, tensors, description)


def read_policy(path: Path, name: str | None = None, deterministic: bool = False) -> NetworkPolicy:
    """Read one of our own networks. It samples its moves, unless `deterministic` or its training says otherwise."""
    with _naming(path):
        tensors, description, setup = _read(path)
        if _is_module(description):
            raise LudogymError(
                "it holds the weights of a network of your own: seat it with ludogym.load_policy(FILE, network=...), "
                "or on the command line with a module:factory:FILE that calls that"
            )
        architecture = description.get("architecture")
        if not isinstance(architecture, dict) or architecture.get("type") not in (ARCHITECTURE, MOVE_ARCHITECTURE):
            raise LudogymError(
                f"its architecture must be of type '{ARCHITECTURE}' or '{MOVE_ARCHITECTURE}', not {shown(architecture)}"
            )
        lens = find_lens(setup.game, architecture.get("lens")) if architecture["type"] == MOVE_ARCHITECTURE else None
        layers = tensor_layers(tensors, setup, architecture.get("hidden"), lens=lens)
    deterministic = deterministic or plays_best_move(description["training"])
    return NetworkPolicy(name or str(path), setup, layers, deterministic, description["training"], lens)


def read_any_policy(
    path: Path, deterministic: bool, network: Callable[[Setup], Any] | None
) -> NetworkPolicy | TorchPolicy:
    """Read a user's network if its `network` function is given, and otherwise one of our own."""
    if network is None:
        return read_policy(path, deterministic=deterministic)
    with _naming(path):
        tensors, description, setup = _read(path)
        if not _is_module(description):
            raise LudogymError("it holds one of Ludogym's own networks, so leave network= out")
        deterministic = deterministic or plays_best_move(description["training"])
        policy = module_policy(network, setup, tensors, str(path), deterministic)
    policy.training = description["training"]
    return policy


def _read(path: Path) -> tuple[dict[str, Array], dict[str, Any], Setup]:
    tensors, description = read_tensors(path, FORMAT, VERSION, MAX_BYTES)
    setup = load_setup(description.get("game"), description.get("options"))
    found = description.get("observation_version")
    wanted = setup.spec.observation_version
    if type(found) is not int or found != wanted:
        raise LudogymError(f"it reads observations of version {shown(found)}, and the game gives version {wanted}")
    if not isinstance(training := description.get("training"), list):
        raise LudogymError(f"its training history must be a list, not {shown(training)}")
    return tensors, description, setup


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except LudogymError as error:
        raise LudogymError(f"cannot load the policy {shown_path(path)}: {error}") from error.__cause__
