"""The driver's side of data-parallel training. Ray Train places the workers, and restarts them when one dies."""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

import ray
from ray.train import FailureConfig, RunConfig, ScalingConfig, collective, get_context
from ray.train.v2._internal.callbacks.placement_group_callback import PlacementGroupCleanerCallback
from ray.train.v2._internal.execution.callback import ControllerCallback
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from ludogym.arena.cluster import connect, pack
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.registry import GAMES
from ludogym.training._ray.mailbox import Mailbox
from ludogym.training.checkpoint import Checkpoint
from ludogym.training.config import TrainConfig
from ludogym.training.loop import Learn, Report

POLL_SECONDS = 0.1
GRACE_SECONDS = 10
MAX_FAILURES = 100  # In a whole run. The mailbox gives up sooner on those that come with no checkpoint between.
MAX_WAITS = 10  # Ray Train waits a minute at a time for room for the workers.
RAY_TRAIN_SETTINGS = {
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",  # A process whose warnings our workers would not read.
}


@contextmanager
def on_cluster(start: Checkpoint, opponents: Sequence[Any], address: str, workers: int | None) -> Iterator[Learn]:
    """Connect, and yield the counterpart of the local loop: `learn(report, stop_asked)`."""
    for name, bot in zip(start.plan.opponents, opponents, strict=True):
        try:
            pack(bot)
        except Exception as error:
            raise LudogymError(f"bot '{name}' cannot be sent to Ray's workers: {printable(str(error))}") from None
    parcel = version("ludogym"), GAMES[start.plan.game], pack((start, opponents))
    with connect(address, workers):
        yield partial(_learn, parcel, _scaling(start.plan.config, address, workers))


def open_mailbox(parcel: Any) -> Any:
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    return ray.remote(num_cpus=0, label_selector=here)(Mailbox).remote(parcel)


def _scaling(config: TrainConfig, address: str, workers: int | None) -> ScalingConfig:
    """Refuses what the cluster cannot hold, since Ray would wait for it in silence."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    cpus = 1 if address == "local" else config.threads or 1  # A local Ray was made with one CPU for each worker.
    room = sum(int(node.get("CPU", 0) // cpus) for node in nodes)
    with_gpu = sum(int(min(node.get("CPU", 0) // cpus, node.get("GPU", 0))) for node in nodes)
    needs = count_of(cpus, "CPU")
    if config.device == "cuda":
        room, needs = with_gpu, f"{needs} and a GPU"
    workers = workers or max(room, 1)
    if workers > room:
        raise LudogymError(f"the cluster has room for {count_of(room, 'worker')} with {needs} each, not {workers}")
    use_gpu = config.device != "cpu" and with_gpu >= workers
    return ScalingConfig(num_workers=workers, use_gpu=use_gpu, resources_per_worker={"CPU": cpus})


def _learn(parcel: Any, scaling: Any, report: Callable[[Report], None], stop_asked: Callable[[], bool]) -> None:
    mailbox = open_mailbox(parcel)
    try:
        with _running(mailbox, scaling) as run:
            while True:
                ended = bool(wait([run], POLL_SECONDS).done)  # Before the mail is read, so that none is missed.
                mail = ray.get(mailbox.collect.remote(stop_asked()))
                for received in map(pickle.loads, filter(None, (mail.saved, mail.progress))):
                    report(received)
                    if received.last:
                        return
                if mail.fault:
                    raise mail.fault
                if ended:
                    raise LudogymError(f"Ray Train gave up; --resume goes on from the checkpoint: {run.exception()}")
    except ray.exceptions.RayError as error:
        raise LudogymError(f"the Ray cluster failed; --resume goes on from the checkpoint: {error}") from None
    finally:
        ray.kill(mailbox)


@contextmanager
def _running(mailbox: Any, scaling: Any) -> Iterator[Future[Any]]:
    """Ray Train's run, ended with the block. In the main thread, `fit` would take over Ctrl-C and exit on it."""
    with (
        tempfile.TemporaryDirectory(prefix="ludogym") as unused,  # Ray Train insists on a folder of its own.
        patch.dict(os.environ, {**RAY_TRAIN_SETTINGS, **os.environ}),
        ThreadPoolExecutor(1) as thread,
    ):
        failures = FailureConfig(max_failures=MAX_FAILURES, controller_failure_limit=MAX_WAITS)
        settings = RunConfig("run", unused, failure_config=failures, callbacks=[_Introduction(mailbox)])
        arguments = {"mailbox": mailbox, "use_gpu": scaling.use_gpu}
        trainer = _Trainer(_enter, train_loop_config=arguments, scaling_config=scaling, run_config=settings)
        run, controller = thread.submit(trainer.fit), None
        try:
            controller = _find_controller(run, mailbox)  # At once, since the mailbox may be what fails.
            yield run
        finally:
            # This frees the workers' CPUs, which matters on a connection that stays open.
            if (controller := controller or _find_controller(run, mailbox)) and not run.done():
                controller.abort.remote()
                if not wait([run], GRACE_SECONDS).done:  # It hears nothing while it waits for room.
                    ray.kill(controller)


def _find_controller(run: Future[Any], mailbox: Any) -> Any:
    """None if the run has ended."""
    while not wait([run], POLL_SECONDS).done:
        if controller := ray.get(mailbox.controller.remote()):
            return controller
    return None


def _enter(arguments: dict[str, Any]) -> None:
    os.environ["LUDOGYM_NUM_THREADS"] = "1"  # Ray gave this worker one CPU, unless `threads` is set.
    if not arguments["use_gpu"]:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The node may have one that is not ours.
    mailbox, rank = arguments["mailbox"], get_context().get_world_rank()
    attempt = collective.broadcast_from_rank_zero(None if rank else ray.get(mailbox.begin_attempt.remote()))
    try:
        from ludogym.training._ray.worker import work  # Here, so that only the workers load torch.
    except ImportError as error:
        ray.get(mailbox.fail.remote(LudogymError(f"every node needs 'ludogym[train,ray]': {error}")))
    else:
        work(mailbox, rank, get_context().get_world_size(), attempt)


class _Trainer(DataParallelTrainer):
    """Not TorchTrainer, whose process group would not keep to the nodes' own addresses: the workers make theirs."""

    def _create_default_callbacks(self) -> list[Any]:
        # The cleaner needs Ray's dashboard. Without one it delays the end, and may stay on the cluster for good.
        callbacks = super()._create_default_callbacks()
        return [callback for callback in callbacks if not isinstance(callback, PlacementGroupCleanerCallback)]


class _Introduction(ControllerCallback):
    """Gives the driver a handle on Ray Train's controller, which `fit` keeps to itself."""

    def __init__(self, mailbox: Any) -> None:
        self.mailbox = mailbox

    def after_controller_start(self, train_run_context: Any) -> None:
        self.mailbox.set_controller.remote(ray.get_runtime_context().current_actor)
