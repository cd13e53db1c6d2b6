"""What each of Ray Train's workers runs. After a death they all start here again, from the latest checkpoint."""

import os
import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any

import ray
from torch import distributed

from ludogym.envs.errors import LudogymError
from ludogym.envs.registry import GAMES
from ludogym.training._ray.parallel import ParallelLearner
from ludogym.training.loop import Report, learn

POLL_SECONDS = 0.02


def work(mailbox: Any, rank: int, workers: int, attempt: int) -> None:
    def post(report: Report) -> None:
        ray.get(mailbox.post.remote(pickle.dumps(report), report.checkpoint is not None, report.last))

    try:
        (release, game, packed), saved = ray.get(mailbox.starting_point.remote())
        if release != version("ludogym"):
            raise LudogymError(f"a Ray worker has ludogym {version('ludogym')}, and the run was started with {release}")
        GAMES.setdefault(game.name, game)  # The driver may have registered a game of its own.
        start, opponents = pickle.loads(packed)
        with process_group(mailbox, rank, workers, attempt):
            learner = ParallelLearner(pickle.loads(saved).checkpoint if saved else start, opponents)
            learn(learner, post, lambda: ray.get(mailbox.stop_asked.remote()))
    except LudogymError as fault:
        ray.get(mailbox.fail.remote(fault))
    except Exception as error:
        ray.get(mailbox.note_trouble.remote(f"{type(error).__name__}: {error}"))
        raise


@contextmanager
def process_group(mailbox: Any, rank: int, workers: int, attempt: int) -> Iterator[None]:
    """Connect the workers by gloo, on the addresses that Ray uses for their nodes and no others."""
    import psutil  # Ray brings its own.

    # Left alone, gloo would ask DNS for the host's name, and take whichever interface that gives.
    address = ray.util.get_node_ip_address()
    if ip_address(address).is_loopback or "GLOO_SOCKET_IFNAME" not in os.environ:
        for interface, entries in psutil.net_if_addrs().items():
            if any(entry.address == address for entry in entries):
                os.environ["GLOO_SOCKET_IFNAME"] = interface
    store = _MailboxStore(mailbox, attempt)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=workers)
    try:
        yield
    finally:
        distributed.destroy_process_group()


class _MailboxStore(distributed.Store):
    """Where workers learn each other's addresses. torch's TCPStore listens on every interface, and asks DNS."""

    def __init__(self, mailbox: Any, attempt: int) -> None:
        super().__init__()
        self.mailbox, self.attempt = mailbox, attempt

    def set(self, key: str, value: bytes) -> None:
        ray.get(self.mailbox.publish.remote(f"{self.attempt}/{key}", value))

    def get(self, key: str) -> bytes:
        # No timeout: if a worker never comes, Ray Train ends the others.
        while (value := ray.get(self.mailbox.look_up.remote(f"{self.attempt}/{key}"))) is None:
            time.sleep(POLL_SECONDS)
        return bytes(value)

    def wait(self, keys: list[str], timeout: Any = None) -> None:
        for key in keys:
            self.get(key)
