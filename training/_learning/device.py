"""Where and how torch runs: the device, the number format, the CPU's threads and the global generators."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ludogym.envs._engine.threads import default_threads
from ludogym.envs.errors import LudogymError, printable
from ludogym.training._networks.model import Trainable
from ludogym.training._networks.own import OwnNetwork
from ludogym.training._settings.config import TrainConfig

MAX_THREADS = 8


def choose_device(wanted: str) -> str:
    """Resolve the `device` setting. torch also reports GPUs that its build has no kernels for, so one is tried."""
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return "cpu"
    if not torch.cuda.is_available():
        raise LudogymError("device is 'cuda', but this torch finds no GPU", subject="device")
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        cause = f"this torch cannot run on the GPU ({printable(str(error).strip().partition(chr(10))[0])})"
        if wanted == "cuda":
            raise LudogymError(f"device is 'cuda', but {cause}", subject="device") from None
        warnings.warn(f"{cause}; training on the CPU", stacklevel=2)
        return "cpu"
    return "cuda"


def choose_dtype(precision: str, device: Any) -> Any:
    """Resolve the `precision` setting: "auto" takes bfloat16 where the hardware computes in it."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() else torch.float32


def place_network(network: Trainable, config: TrainConfig) -> Trainable:
    """Move a network to the run's device and set its number format. A user's network stays float32 unless asked."""
    device = torch.device(choose_device(config.device))
    if config.precision != "auto" or not isinstance(network, OwnNetwork):
        network.compute_dtype = choose_dtype(config.precision, device)
    return network.to(device)


def choose_threads(wanted: int | None) -> int:
    """Resolve the `threads` setting. The default follows OMP_NUM_THREADS and the caller's `torch.set_num_threads`."""
    return wanted or min(torch.get_num_threads(), default_threads(), MAX_THREADS)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Run a block with this many torch threads, and restore the caller's count afterwards."""
    before = torch.get_num_threads()
    if count != before:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if count != before:
            torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed torch's global generators, as weights and dropout need, and give the caller's back afterwards."""
    with torch.random.fork_rng(devices=[torch.cuda.current_device()] if device == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device == "cuda":
            torch.cuda.manual_seed(seed)
        yield
