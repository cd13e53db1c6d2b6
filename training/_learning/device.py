"""Where torch runs: the device, and the CPU's threads."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ludogym.envs._engine.threads import default_threads
from ludogym.envs.errors import LudogymError, printable

MAX_THREADS = 8


def choose_device(wanted: str) -> str:
    """torch reports a GPU that its build has no kernels for, and finds that out only when one is to run."""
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


def choose_threads(wanted: int | None) -> int:
    """torch's own count follows OMP_NUM_THREADS and the caller's `torch.set_num_threads`."""
    return wanted or min(torch.get_num_threads(), default_threads(), MAX_THREADS)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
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
