"""Shards as Ray tasks. Ray places them, and runs again those whose worker dies."""

from __future__ import annotations

import os
import pickle
from collections import deque
from collections.abc import Generator
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from ludogym.arena.cluster import import_ray, pack
from ludogym.arena.shards import Cutter, Plan, Played, Shard, play_shard
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.registry import GAMES, Entry

RETRIES = 5  # Not endless: a bot that crashes its process would do so on every worker.
_LEAD = 16  # Shards a worker that may wait for an earlier one, which bounds the records held in memory.


def play_on_ray(plan: Plan, workers: int) -> Generator[Played, None, None]:
    """The shards in order, as one machine would play them. After a stop come the later ones that were finished."""
    ray = import_ray()
    task = ray.remote(num_cpus=1, max_retries=RETRIES)(_play)
    parcel = ray.put(pack_plan(plan))
    cutter = Cutter(plan, workers)
    shards = iter(cutter)
    order: deque[Any] = deque()
    running: list[Any] = []
    arrived: dict[Any, Played] = {}
    try:
        while True:
            while len(running) < workers and len(order) < _LEAD * workers and (shard := next(shards, None)):
                running.append(task.remote(parcel, shard))
                order.append(running[-1])
            if not running:
                return
            (ready,), running = ray.wait(running)
            arrived[ready] = played = _fetch(ready)
            if played.stop:
                raise played.stop
            cutter.learn(played)
            while order and order[0] in arrived:
                yield arrived.pop(order.popleft())
    except (LudogymError, KeyboardInterrupt):
        yield from (arrived[reference] for reference in order if reference in arrived)
        raise
    finally:
        for reference in running:
            ray.cancel(reference, force=True)


def pack_plan(plan: Plan) -> tuple[str, Entry, bytes]:
    """All that a worker needs, sent once."""
    for policy, name in zip(plan.policies, plan.names, strict=True):
        try:
            pack(policy)
        except Exception as error:
            raise LudogymError(f"bot '{name}' cannot be sent to Ray's workers: {printable(str(error))}") from None
    return version("ludogym"), GAMES[plan.setup.game], pack(plan)


def _fetch(reference: Any) -> Played:
    ray = import_ray()
    try:
        played: Played = ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        raise LudogymError(f"a Ray worker failed: {type(error.cause).__name__}: {error.cause}") from None
    except ray.exceptions.WorkerCrashedError:
        raise LudogymError(f"{RETRIES + 1} Ray workers died on the same games: a bot may be crashing them") from None
    except ray.exceptions.RayError as error:
        raise LudogymError(f"the Ray cluster failed: {error}") from None
    return played


def _play(parcel: tuple[str, Entry, bytes], shard: Shard) -> Played:
    return play_shard(_unpack(*parcel), shard)


@lru_cache(maxsize=1)
def _unpack(release: str, game: Entry, packed: bytes) -> Plan:
    if release != version("ludogym"):
        raise LudogymError(f"it has ludogym {version('ludogym')}, and the run was started with {release}")
    os.environ["LUDOGYM_NUM_THREADS"] = "1"  # Ray gave this task one CPU.
    GAMES.setdefault(game.name, game)  # The driver may have registered a game of its own.
    plan: Plan = pickle.loads(packed)
    return plan
