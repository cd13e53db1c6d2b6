"""Running and copying a user's torch module without changing it. Only a bot that holds a module imports this."""

import copy
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

_RECORDED = (torch.jit.ScriptModule, torch.fx.GraphModule)  # What tracing, scripting and exporting make.
# The arguments through which torch's operators are told the mode, with the values that they have after `eval()`.
_AFTER_EVAL = {"train": False, "training": False, "dropout_p": 0.0}


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Run the module as after `eval()`, with no gradients. It may be in training, so each part gets its mode back."""
    parts = list(module.modules())
    recorded = [part for part in parts if isinstance(part, _RECORDED)]
    learning = [part for part in parts if getattr(part, "training", False)]  # A frozen module has no mode.
    with ExitStack() as stack:
        stack.enter_context(torch.no_grad())
        if recorded:
            stack.enter_context(torch.inference_mode())  # Or else dropout is taken apart before the next line sees it.
            stack.enter_context(_OperatorsAfterEval())
        stack.callback(_set_flags, [part for part in parts if not getattr(part, "training", True)], False)
        for part in learning:
            if part not in recorded and type(part).train is not nn.Module.train:  # It does more than set the flag.
                stack.callback(part.train, True)
                part.train(False)
        stack.callback(_set_flags, learning, True)
        _set_flags(learning, False)
        yield


def _set_flags(parts: list[nn.Module], training: bool) -> None:
    for part in parts:
        part.training = training


class _OperatorsAfterEval(TorchDispatchMode):
    """Turns off dropout and batch statistics in a graph that was recorded in training mode, where `eval()` cannot."""

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        names = [argument.name for argument in operator._schema.arguments]
        given = dict(zip(names, args, strict=False))
        if given.get("running_mean", True) is not None:  # A batch norm that keeps no statistics has only one mode.
            args = [_AFTER_EVAL.get(name, value) for name, value in given.items()]
        return operator(*args, **(kwargs or {}))


def copy_detached(value: Any, memo: dict[int, Any]) -> Any:
    """A deep copy of something that holds a module.

    A module in training may still hold its last outputs, as Stable-Baselines3's policies do. torch refuses to copy such
    a tensor, since it is part of an autograd graph, so here the copy gets its values alone.
    """
    with _DetachingCopies():
        return copy.deepcopy(value, memo)


class _DetachingCopies(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return function(*args, **(kwargs or {}))


def picklable(module: nn.Module) -> Any:
    """The module, or for a scripted or exported one, which pickle refuses, a stand-in that plays alike once loaded."""
    if isinstance(module, torch.jit.ScriptModule):
        return _SavedScript(module)
    return _plain_graph(module) if _is_exported(module) else module


def _is_exported(module: nn.Module) -> bool:
    return isinstance(module, torch.fx.GraphModule) and hasattr(module, "_in_spec")


def _plain_graph(module: Any) -> nn.Module:
    """An exported module's operations, without the checks on its input, which are local functions."""
    graph = torch.fx.Graph()
    graph.output(graph.graph_copy(module.graph, {}))
    for node in graph.find_nodes(op="call_module", target="_guards_fn"):
        graph.erase_node(node)
    return torch.fx.GraphModule(module, graph)


def rows_a_block(module: nn.Module, wanted: int) -> int:
    """The batch size nearest to `wanted` that the module takes. An exported one may have fixed or bounded it."""
    inputs = module.graph.find_nodes(op="placeholder") if _is_exported(module) else []
    if not inputs or not (shape := getattr(inputs[0].meta.get("val"), "shape", ())):
        return wanted
    if isinstance(shape[0], int):
        return shape[0]
    bounds = dict(getattr(module, "range_constraints", {})).get(shape[0].node.expr)
    return wanted if bounds is None else int(min(max(wanted, bounds.lower), bounds.upper))


class _SavedScript:
    def __init__(self, module: Any) -> None:
        self._module = module

    def __reduce__(self) -> tuple[Any, ...]:
        saved = io.BytesIO()
        torch.jit.save(self._module, saved)
        return _load_script, (saved.getvalue(),)


def _load_script(saved: bytes) -> Any:
    return torch.jit.load(io.BytesIO(saved))


def as_input(values: Any, module: nn.Module) -> torch.Tensor:
    """An array as a tensor on the module's device, and of its floating-point type."""
    weight = next((each for each in module.parameters() if each.is_floating_point()), torch.empty(0))
    return torch.as_tensor(values).to(weight)


def as_output(value: Any) -> Any:
    """A tensor as a float32 array. Anything else is returned as it is, for the caller to refuse."""
    return value.float().cpu().numpy() if isinstance(value, torch.Tensor) else value


def generator_states() -> list[bytes]:
    """The states of torch's global generators, which change whenever a module draws a random number."""
    on_gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
    return [generator.get_state().numpy().tobytes() for generator in (torch.default_generator, *on_gpus)]
