"""An algorithm's own attributes in a checkpoint, without a pickle: an outline in JSON, and the tensors that it names.

In the outline, None, booleans, whole numbers and text stand for themselves. Any other value is a list that begins with
its kind, such as `["tensor", NAME, DTYPE]` or `["list", ITEM, ...]`.
"""

import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.policies.files import is_storable
from ludogym.training._learning.algorithm import Algorithm
from ludogym.training._learning.decisions import Decisions
from ludogym.training._run.checkpoint import ALGORITHM_PREFIX


class _UnstorableError(Exception):
    """A value has no form in the outline."""


def save_state(algorithm: Algorithm) -> tuple[dict[str, Any], dict[str, Array]]:
    """The outline of each attribute by name, and copies of their tensors. Warns of one that cannot be stored."""
    outlines: dict[str, Any] = {}
    tensors: dict[str, Array] = {}
    for name, value in vars(algorithm).items():
        if _is_own(algorithm, name) and (_has_state(value) or not callable(value)):
            own: dict[str, Array] = {}
            try:
                outlines[name] = _outline(value, f"{ALGORITHM_PREFIX}{name}", own)
                tensors |= own
            except _UnstorableError as error:
                warnings.warn(
                    f"checkpoints cannot hold the algorithm's {shown(name)}, which has {error} in it, so a resumed run "
                    "starts it afresh. Give it state_dict and load_state_dict, or begin its name with an underscore",
                    stacklevel=2,
                )
    return outlines, tensors


def restore_state(algorithm: Algorithm, outlines: Mapping[str, Any], tensors: Mapping[str, Array]) -> None:
    """Put what `save_state` gave into an algorithm whose `build` has run."""
    for name, value in vars(algorithm).items():
        if _is_own(algorithm, name) and _has_state(value) and name not in outlines:
            raise _misfit(name, "the checkpoint lacks it")
    for name, outline in outlines.items():
        if not _is_own(algorithm, name) or callable(getattr(type(algorithm), name, None)):
            raise _misfit(name, "it is no attribute that an algorithm saves")
        try:
            setattr(algorithm, name, _restored(outline, getattr(algorithm, name, None), tensors, algorithm.device))
        except Exception as error:
            raise _misfit(name, f"{type(error).__name__}: {printable(str(error))[:300]}") from error


def parameters_in(value: Any) -> Iterator[nn.Parameter]:
    """The parameters of all the torch modules in a value, which may be nested in lists, tuples and dicts."""
    if isinstance(value, nn.Parameter):
        yield value
    elif isinstance(value, nn.Module):
        yield from value.parameters()
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parameters_in(item)


def _is_own(algorithm: Algorithm, name: str) -> bool:
    return not name.startswith("_") and name not in algorithm._provided


def _has_state(value: Any) -> bool:
    return not isinstance(value, type) and hasattr(value, "state_dict") and hasattr(value, "load_state_dict")


def _outline(value: Any, prefix: str, tensors: dict[str, Array]) -> Any:
    def store(array: Array) -> str:
        if not is_storable(array):
            raise _UnstorableError(f"an array of {array.dtype} with {array.ndim} axes")
        name = f"{prefix}.{len(tensors)}"
        tensors[name] = array.copy()
        return name

    def each(items: Any) -> list[Any]:
        return [_outline(item, prefix, tensors) for item in items]

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, float):
        return ["float", repr(float(value))]
    if isinstance(value, Tensor):
        plain = value.detach().cpu()
        array = (plain.float() if value.dtype == torch.bfloat16 else plain).numpy()
        return ["tensor", store(array), str(value.dtype).removeprefix("torch.")]
    if isinstance(value, np.ndarray):
        return ["array", store(value)]
    if isinstance(value, Decisions):
        return ["decisions", *each([value._columns()])]
    if _has_state(value):
        return ["state_dict", *each([value.state_dict()])]
    if isinstance(value, dict):
        return ["dict", each(value), each(value.values())]
    if type(value) in (list, tuple):
        return [type(value).__name__, *each(value)]
    if type(value) is deque:
        return ["deque", value.maxlen, *each(value)]
    raise _UnstorableError(f"a {type(value).__name__}")


def _restored(outline: Any, built: Any, tensors: Mapping[str, Array], device: Any) -> Any:
    """The value of an outline. `built` is what `build` put in its place: modules and parameters are filled in place."""

    def restore(part: Any, old: Any = None) -> Any:
        return _restored(part, old, tensors, device)

    def each(parts: list[Any]) -> list[Any]:
        olds = list(built) if isinstance(built, list | tuple | deque) else []
        return [restore(part, olds[index] if index < len(olds) else None) for index, part in enumerate(parts)]

    match outline:
        case None | int() | str():
            return outline
        case ["float", str(text)]:
            return float(text)
        case ["tensor", str(name), str(dtype)]:
            tensor = torch.tensor(tensors[name], device=built.device if isinstance(built, Tensor) else device)
            tensor = tensor.bfloat16() if dtype == "bfloat16" else tensor
            if isinstance(built, Tensor) and built.requires_grad:  # An optimiser may refer to this very tensor.
                built.data.copy_(tensor)
                return built
            return tensor
        case ["array", str(name)]:
            return tensors[name].copy()
        case ["decisions", columns]:
            return Decisions(**restore(columns))
        case ["state_dict", state]:
            if not _has_state(built):
                raise TypeError("build() must make it, so that its state_dict can be loaded")
            built.load_state_dict(restore(state))
            return built
        case ["dict", list(keys), list(values)]:
            old = built if isinstance(built, dict) else {}
            new = {
                (key := restore(part)): restore(value, old.get(key)) for part, value in zip(keys, values, strict=True)
            }
            kept = copy(old)  # So that a defaultdict or a Counter stays one.
            kept.clear()
            kept.update(new)
            return kept
        case ["list", *parts]:
            return each(parts)
        case ["tuple", *parts]:
            return tuple(each(parts))
        case ["deque", maxlen, *parts]:
            return deque(each(parts), maxlen)
    raise ValueError(f"its outline is damaged: {shown(outline)}")


def _misfit(name: str, cause: str) -> LudogymError:
    message = f"cannot restore the algorithm's {shown(name)} ({cause}): give the class that the run began with"
    return LudogymError(message, subject="algorithm")
