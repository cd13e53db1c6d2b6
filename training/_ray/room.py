"""Reserving the CPUs and GPUs that a run's workers hold on a cluster."""

import logging
import time
from collections.abc import Iterable, Mapping
from typing import Any

import ray
from ray.util import placement_group, placement_group_table, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from ludogym.arena._ray.cluster import PATIENCE_SECONDS
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import LudogymError

MAX_WAIT_MINUTES = 10
_log = logging.getLogger(__name__)


class Room:
    """A Ray placement group: the workers get their places all at once, and keep them when they are restarted.

    Args:
        cpus: For each worker.
        device: "cuda" insists on a GPU for each worker, and "auto" takes them if enough are free.
        workers: None takes as many as the cluster has free room for.
    """

    def __init__(self, cpus: int, device: str, workers: int | None) -> None:
        self._nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        self._needs = {"CPU": cpus, "GPU": 1} if device == "cuda" else {"CPU": cpus}
        self._each = f"with {count_of(cpus, 'CPU')}{' and a GPU' if device == 'cuda' else ''} each"
        self._device = device
        self._flexible = workers is None
        most = _fitting(self._nodes, self._needs)
        self.workers = workers or max(most, 1)
        if self.workers > most:  # Waiting cannot help: even an idle cluster is too small.
            raise LudogymError(f"the cluster has room for {count_of(most, 'worker')} {self._each}, not {self.workers}")
        self._waiting_since: float | None = None
        self._group: Any = None

    def take(self) -> None:
        """Wait until the reservation is granted. Ray's count of free CPUs lags, so all workers are tried first."""
        wanted = self.workers
        while not self._ask():
            self.close()
            free = _fitting([ray.available_resources()], self._needs)
            if self._flexible and (fewer := min(self.workers - 1, free)):
                self.workers = fewer
            else:
                self.workers = wanted
                self._wait("other jobs are using the cluster", 1 if self._flexible else wanted)
        self._waiting_since = None
        if self.workers < wanted:
            _log.warning(f"Other jobs are using the cluster: training with {self.workers} of {wanted} workers.")

    def is_whole(self) -> bool:
        """Whether every worker has a place. Ray must replace a lost node's. Raises if that goes on too long."""
        if placement_group_table(self._group)["state"] == "CREATED":
            self._waiting_since = None
            return True
        self._wait("a node was lost", self.workers, "; --resume goes on from the checkpoint")
        return False

    def place(self, rank: int) -> dict[str, Any]:
        """The options that start an actor in that worker's place."""
        return {
            "num_cpus": self._bundle["CPU"],
            "num_gpus": self._bundle.get("GPU", 0),
            "scheduling_strategy": PlacementGroupSchedulingStrategy(self._group, rank),
        }

    def close(self) -> None:
        """Give the places back. Ray kills the actors in them."""
        if self._group is not None:
            remove_placement_group(self._group)
            self._group = None

    def _ask(self) -> bool:
        with_gpu = {**self._needs, "GPU": 1}
        gpus = min(_fitting(self._nodes, with_gpu), _fitting([ray.available_resources()], {"GPU": 1}))
        self._bundle = with_gpu if self._device == "auto" and gpus >= self.workers else self._needs
        self._group = placement_group([self._bundle] * self.workers)
        while not self._group.wait(PATIENCE_SECONDS):
            described = placement_group_table(self._group)
            if described["stats"]["scheduling_state"] in ("NO_RESOURCES", "INFEASIBLE"):  # Else Ray is only slow.
                return False
        return True

    def _wait(self, cause: str, workers: int, advice: str = "") -> None:
        awaited = f"room for {count_of(workers, 'worker')} {self._each}"
        if self._waiting_since is None:
            self._waiting_since = time.monotonic()
            _log.warning(f"Waiting up to {MAX_WAIT_MINUTES} minutes for {awaited}: {cause}.")
        if time.monotonic() - self._waiting_since >= 60 * MAX_WAIT_MINUTES:
            raise LudogymError(f"{cause}, and no {awaited} came free in {MAX_WAIT_MINUTES} minutes{advice}")


def _fitting(nodes: Iterable[Mapping[str, float]], needs: Mapping[str, int]) -> int:
    return sum(int(min(node.get(name, 0) // amount for name, amount in needs.items())) for node in nodes)
