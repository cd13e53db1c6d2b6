"""The code that each Ray worker runs. When one dies, all start here again from the latest checkpoint."""

import os
import pickle
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from ipaddress import ip_address
from typing import Any

import ray
from torch import distributed

from ludogym.arena._ray.payload import open_payload
from ludogym.envs.errors import LudogymError, printable
from ludogym.training._ray.parallel import ParallelLearner
from ludogym.training._run.loop import Report, learn

POLL_SECONDS = 0.01
MAX_BACKLOG = 4  # Due reports that may wait for the driver. Each can hold a checkpoint.
# The process group's timeout. It is long, since the first worker may wait for a slow driver. Ray notices any death.
TIMEOUT = timedelta(days=7)


def work(mailbox: Any, rank: int, workers: int, attempt: int) -> None:
    """Train as one of the workers. A fault goes to the mailbox; any other error is noted there and raised."""
    # The process group is closed after the handlers, so the cause is posted before the other workers fail too.
    with ExitStack() as stack:
        try:
            payload, saved = ray.get(mailbox.starting_point.remote())
            start, opponents, hooks = open_payload(payload)
            stack.enter_context(process_group(mailbox, rank, workers, attempt))
            learner = ParallelLearner(pickle.loads(saved).checkpoint if saved else start, opponents, hooks=hooks)
            post = partial(_post, mailbox, bool(hooks and hooks.lockstep))
            learn(learner, post, lambda: ray.get(mailbox.stop_asked.remote()))
        except LudogymError as fault:
            ray.get(mailbox.fail.remote(fault))
        except Exception as error:
            ray.get(mailbox.note_trouble.remote(printable(f"{type(error).__name__}: {error}")))
            raise


def _post(mailbox: Any, lockstep: bool, report: Report) -> None:
    """In lockstep the driver deals with each report before the next update, so a stop comes at that update."""
    due = lockstep or report.due
    ray.get(mailbox.post.remote(pickle.dumps(report), report.checkpoint is not None, report.last, due=due))
    while due and not report.last and ray.get(mailbox.backlog.remote()) > (0 if lockstep else MAX_BACKLOG):
        time.sleep(POLL_SECONDS)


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
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=workers, timeout=TIMEOUT)
    try:
        yield
    finally:
        distributed.destroy_process_group()


class _MailboxStore(distributed.Store):
    """Where workers learn each other's addresses. torch's TCPStore listens on every interface, and asks DNS."""

    def __init__(self, mailbox: Any, attempt: int) -> None:
        super().__init__()
        self.mailbox = mailbox
        self.attempt = attempt

    def set(self, key: str, value: bytes) -> None:
        ray.get(self.mailbox.publish.remote(f"{self.attempt}/{key}", value))

    def get(self, key: str) -> bytes:
        # No timeout: if a worker never comes, the driver ends the others.
        while (value := ray.get(self.mailbox.look_up.remote(f"{self.attempt}/{key}"))) is None:
            time.sleep(POLL_SECONDS)
        return bytes(value)

    def wait(self, keys: list[str], timeout: Any = None) -> None:
        for key in keys:
            self.get(key)
