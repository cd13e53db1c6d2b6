"""Connecting to Ray, and sending it objects that its workers could not import."""

from __future__ import annotations

import logging
import os
import signal
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from ludogym.arena._ray.own_code import dumps_with_own_code
from ludogym.envs._engine.threads import usable_cpus
from ludogym.envs.errors import LudogymError, printable, shown, whole_number

MAX_WORKERS = 4096
MAX_LOCAL_WORKERS = 256
NO_TPU = {"TPU": 0}  # On finding one, Ray would ask Google's metadata server about it.
PATIENCE_SECONDS = 3  # A cluster that has room gives it well within this.
_CONNECT_SECONDS = 5


def check_cluster(address: Any, workers: Any) -> None:
    """Refuse a bad `ray` or `workers` before any work is done. Both may be None."""
    if workers is not None:
        whole_number("workers", workers, 1, MAX_LOCAL_WORKERS if address == "local" else MAX_WORKERS)
        if address is None:
            raise LudogymError("workers are Ray's: add --ray local or --ray ADDRESS (ray=... in Python)")
    if address not in (None, "local", "auto"):
        _host_and_port(address)


@contextmanager
def connect(address: str, workers: int | None = None) -> Iterator[int]:
    """Use Ray inside a `with` block. Runs in it that are given `ray="auto"` share the connection.

    Args:
        address: "local" starts Ray on loopback, and stops it afterwards. "HOST:PORT" joins a running cluster, and
            "auto" the one that this machine is part of. With "auto", an open connection is used, and left open.
        workers: How many CPUs a local Ray gets. By default, all that this process may use.

    Returns:
        A context manager that gives the number of workers: those asked for, or else one for each CPU.
    """
    check_cluster(address, workers)
    changes: dict[str, str | None] = {}
    with ExitStack() as stack:
        stack.callback(_set_variables, changes)  # This runs last, once the variables that Ray set have been undone.
        ray = import_ray()
        if not ray.is_initialized():
            _start(stack, address, workers)
        elif address not in ("auto", ray.get_runtime_context().gcs_address):
            raise LudogymError('this process is already connected to Ray: use that connection with ray="auto"')
        workers = workers or max(1, int(ray.cluster_resources().get("CPU", 0)))
        before = dict(os.environ)
        try:
            yield workers
        finally:
            changes.update({name: os.environ.get(name) for name, _ in before.items() ^ os.environ.items()})


def import_ray() -> Any:
    try:
        import ray
    except ImportError:
        advice = "pip install 'ludogym[ray]', or for training: pip install 'ludogym[train,ray]'"
        raise LudogymError(f"Ray is not installed: {advice}") from None
    return ray


@contextmanager
def loopback_only() -> Iterator[None]:
    """Ray nodes that start inside this block use loopback alone, and a driver contacts only its own cluster."""
    import_ray()
    from ray._private import node, ray_constants

    # The second makes Ray take the loopback address, where it would look for its own by a route to a public server.
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        _environment(settings),
        _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False),  # It was read when Ray was imported.
        # Under `uv run`, Ray would copy the working folder to every node, and download a second environment there.
        _replaced(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # Even with the dashboard and usage reports off, this server starts and probes three clouds' metadata
        # addresses. Ray has no switch for it.
        _replaced(node.Node, "start_api_server", lambda *_, **__: None),
    ):
        yield


def pack(value: Any, *, importable: Collection[str] = ()) -> bytes:
    """Pickle for a worker. A user's own code travels with it, unless its package is one of the `importable`."""
    return dumps_with_own_code(import_ray().cloudpickle, value, importable)


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Should Ray rename the member, this fails before Ray can start unguarded."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    """What Ray sets inside the block is undone too: it would apply to the next cluster."""
    before = dict(os.environ)
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _set_variables(values: dict[str, str | None]) -> None:
    """Set each environment variable, or remove it if its value is None."""
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _start(stack: ExitStack, address: str, workers: int | None) -> None:
    ray = import_ray()
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        # Ray's own count misses an affinity mask, such as Slurm's, and takes half a CPU for none.
        cpus = workers or min(usable_cpus(), MAX_LOCAL_WORKERS)
        options |= {"num_cpus": cpus, "resources": dict(NO_TPU), "include_dashboard": False}
    elif address != "auto":
        _knock(address)
    stack.enter_context(loopback_only())
    if (
        threading.current_thread() is threading.main_thread()
        and (handler := signal.getsignal(signal.SIGTERM)) is not None
    ):
        stack.callback(signal.signal, signal.SIGTERM, handler)  # Ray puts in its own, and leaves it there.
    stack.callback(ray.shutdown)
    try:
        ray.init(address, **options)
    except Exception as error:
        raise LudogymError(f"cannot use Ray at {shown(address)}: {printable(str(error))}") from None


def _host_and_port(address: Any) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if isinstance(address, str) and parts.netloc == address and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise LudogymError(f"a Ray address is 'local', 'auto' or HOST:PORT, not {shown(address)}")


def _knock(address: str) -> None:
    """Ray itself goes on trying a dead address for minutes."""
    try:
        socket.create_connection(_host_and_port(address), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise LudogymError(f"no Ray cluster answers at {shown(address)}: {error}") from None
