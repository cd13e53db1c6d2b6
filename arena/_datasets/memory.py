"""Checking that a dataset will fit in memory before it is allocated."""

import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

_MEMORY_INFO = Path("/proc/meminfo")
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


class TooLargeError(MemoryError):
    """A dataset would not fit. This is no `LudogymError`, since on one of those a run still builds a partial result."""


def free_memory() -> float:
    """The bytes available: the least of the physical memory, the free memory and a container's limit.

    A trial allocation is not enough, since Linux grants any request and kills the process that then uses too much.
    """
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
    """Raise `TooLargeError` unless `size` bytes are free. A trial allocation also finds limits such as `ulimit -v`."""
    if size > free:
        raise TooLargeError(f"at least {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free")
    try:
        np.empty(int(size), np.uint8)
    except (MemoryError, ValueError):
        raise TooLargeError(f"at least {size / 1e9:,.1f} GB, which is more than this process may take") from None
