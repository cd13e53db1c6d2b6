"""Playing a plan's shards as Ray tasks. Ray places them on workers, and runs again those whose worker dies."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Generator
from functools import lru_cache
from typing import Any

from ludogym.arena._contests.shards import Cutter, Plan, Played, Shard, play_shard
from ludogym.arena._ray.cluster import PATIENCE_SECONDS, import_ray
from ludogym.arena._ray.payload import Payload, make_payload, named_bots, open_payload, worker_failure
from ludogym.envs.errors import LudogymError

RETRIES = 5  # Not endless: a bot that crashes its process would do so on every worker.
_LEAD = 16  # Shards a worker that may wait for an earlier one, which bounds the records held in memory.


def play_on_ray(plan: Plan, workers: int) -> Generator[Played, None, None]:
    """The shards in order, as one machine would play them. After a stop come the later ones that were finished."""
    ray = import_ray()
    task = ray.remote(num_cpus=1, max_retries=RETRIES)(_play)
    payload = ray.put(pack_plan(plan))
    cutter = Cutter(plan, workers)
    shards = iter(cutter)
    order: deque[Any] = deque()
    running: list[Any] = []
    arrived: dict[Any, Played] = {}
    crowded = ray.available_resources().get("CPU", 0) < 1
    try:
        while True:
            while len(running) < workers and len(order) < _LEAD * workers and (shard := next(shards, None)):
                running.append(task.remote(payload, shard))
                order.append(running[-1])
            if not running:
                return
            if crowded and not ray.wait(running, timeout=PATIENCE_SECONDS)[0]:
                logging.getLogger(__name__).warning("Waiting for Ray: none of the cluster's CPUs was free.")
            crowded = False
            (ready,), running = ray.wait(running)
            arrived[ready] = played = _fetch(ready)
            if played.stop:
                raise played.stop
            cutter.learn(played)
            while order and order[0] in arrived:
                played = arrived.pop(order.popleft())
                if (shard := cutter.updated(played.shard)) != played.shard:
                    # An earlier shard retired a bot after this one was sent, so this one must be played again.
                    running.append(task.remote(payload, shard))
                    order.appendleft(running[-1])
                else:
                    cutter.accept(played)
                    yield played
    except (LudogymError, KeyboardInterrupt):
        finished = (arrived[reference] for reference in order if reference in arrived)
        yield from (played for played in finished if cutter.updated(played.shard) == played.shard)
        raise
    finally:
        for reference in running:
            ray.cancel(reference, force=True)


def pack_plan(plan: Plan) -> Payload:
    """All that a worker needs, sent once."""
    return make_payload(plan.setup.game, plan, named_bots(plan.names, plan.policies))


def _fetch(reference: Any) -> Played:
    ray = import_ray()
    try:
        played: Played = ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        raise worker_failure(error.cause) from None
    except ray.exceptions.WorkerCrashedError:
        raise LudogymError(f"{RETRIES + 1} Ray workers died on the same games: a bot may be crashing them") from None
    except ray.exceptions.RayError as error:
        raise LudogymError(f"the Ray cluster failed: {error}") from None
    return played


def _play(payload: Payload, shard: Shard) -> Played:
    return play_shard(_open_once(payload), shard, closes=True)  # The table's next shard may go to another worker.


_open_once = lru_cache(maxsize=1)(open_payload)
