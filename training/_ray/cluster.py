"""The driver's side of data-parallel training. Each worker is a Ray actor. When one dies, all are restarted."""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import ray

from ludogym.arena._ray.cluster import connect
from ludogym.arena._ray.payload import Payload, make_payload, named_bots, worker_failure
from ludogym.envs.errors import LudogymError
from ludogym.training._ray.mailbox import Mailbox
from ludogym.training._ray.room import Room
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.loop import Learn, Report
from ludogym.training._settings.hooks import Hooks

POLL_SECONDS = 0.1
LOCKSTEP_POLL_SECONDS = 0.01  # With a callback, the workers wait for the driver after every update.
GRACE_SECONDS = 10


@contextmanager
def on_cluster(
    start: Checkpoint, opponents: Sequence[Any], address: str, workers: int | None, *, hooks: Hooks | None = None
) -> Iterator[Learn]:
    """Connect, reserve the workers' CPUs, and yield the counterpart of the local loop: `learn(report, stop_asked)`."""
    plan = start.plan
    parts = [*named_bots(plan.opponents, opponents), *(vars(hooks).items() if hooks else ())]
    payload = make_payload(plan.game, (start, opponents, hooks), parts)
    cpus = 1 if address == "local" else plan.config.threads or 1  # A local Ray is made with one CPU for each worker.
    with connect(address, workers), closing(Room(cpus, plan.config.device, workers)) as room:
        room.take()
        yield partial(_learn, payload, room, LOCKSTEP_POLL_SECONDS if hooks and hooks.lockstep else POLL_SECONDS)


def open_mailbox(parcel: Any) -> Any:
    """A `Mailbox` actor on this node. `parcel` is the payload for the workers: the run's start, bots and hooks."""
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    return ray.remote(num_cpus=0, label_selector=here)(Mailbox).remote(parcel)


def _learn(
    payload: Payload, room: Room, pause: float, report: Callable[[Report], None], stop_asked: Callable[[], bool]
) -> None:
    mailbox = open_mailbox(payload)
    try:
        while not _attempt(mailbox, room, pause, report, stop_asked):
            pass
    except ray.exceptions.RayTaskError as error:
        raise worker_failure(error.cause) from None
    except ray.exceptions.RayError as error:
        raise LudogymError(f"the Ray cluster failed; --resume goes on from the checkpoint: {error}") from None
    finally:
        ray.kill(mailbox)


def _attempt(
    mailbox: Any, room: Room, pause: float, report: Callable[[Report], None], stop_asked: Callable[[], bool]
) -> bool:
    """Start the workers from the latest checkpoint, and pass on their reports. Returns False if one died."""
    number = ray.get(mailbox.begin_attempt.remote())
    heard = False
    actors = [ray.remote(**room.place(rank))(_Worker).remote() for rank in range(room.workers)]
    running = [actor.run.remote(mailbox, rank, room.workers, number) for rank, actor in enumerate(actors)]
    try:
        reports: list[bytes] = []
        while True:
            # Look for ended workers before reading the mail, so that their last messages are not missed.
            ended, running = ray.wait(running, timeout=0 if reports else pause)
            mail = ray.get(mailbox.collect.remote(stop_asked()))
            for received in map(pickle.loads, reports := mail.reports()):
                report(received)
                if received.last:
                    return True
            if mail.fault:
                raise mail.fault
            if not all(map(_went_well, ended)):
                break
            heard = heard or bool(reports)
            if not heard and not room.is_whole() and stop_asked():
                return True
    finally:
        for actor in actors:
            ray.kill(actor)
    if running:  # Wait for the killed workers to go, so that none posts to the next attempt.
        ray.wait(running, num_returns=len(running), timeout=GRACE_SECONDS)
    return False


def _went_well(outcome: Any) -> bool:
    with suppress(ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
        return bool(ray.get(outcome))
    return False


class _Worker:
    def run(self, mailbox: Any, rank: int, workers: int, attempt: int) -> bool:
        """Train. Returns False if a restart may help, and raises only if this node cannot load the trainer."""
        if not ray.get_gpu_ids():
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The node may have a GPU that Ray gave to another job.
        from ludogym.training._ray.worker import work  # Here, so that only the workers load torch.

        with suppress(Exception):  # `work` has already reported it to the mailbox.
            work(mailbox, rank, workers, attempt)
            return True
        return False
