"""How much memory a result may take."""

import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

_MEMORY_INFO = Path("/proc/meminfo")
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


class TooLargeError(MemoryError):
    """Not a `LudogymError`, which would stop a run with a part of its result."""


def free_memory() -> float:
    """The least of the limits that this system shows. Linux promises any amount, and kills whoever then uses it."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError):
        limits += [1024 * int(found) for found in re.findall(r"MemAvailable: +(\d+) kB", _MEMORY_INFO.read_text())]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return min(limits)


def require_memory(size: float, free: float) -> None:
    """Raise `TooLargeError` unless so many bytes can be had. Asking for them finds the limits that `free` lacks."""
    if size > free:
        raise TooLargeError(f"at least {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free")
    try:
        np.empty(int(size), np.uint8)
    except (MemoryError, ValueError):
        raise TooLargeError(f"at least {size / 1e9:,.1f} GB, which is more than this process may take") from None
