"""Carrying out a plan: shard after shard, keeping every finished game whatever stops it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from typing import Any, TypeAlias, TypeVar

from ludogym.arena._record_lines import add_lines
from ludogym.arena.cluster import check_cluster, connect
from ludogym.arena.records import MAX_NAME, FilePath, open_for_records
from ludogym.arena.remote import play_on_ray
from ludogym.arena.shards import Cutter, Plan, Played, play_shard
from ludogym.arena.tally import Tally
from ludogym.envs._io.interrupts import deferred_interrupt
from ludogym.envs.errors import LudogymError, PolicyError, printable, shown
from ludogym.envs.players import policy_name
from ludogym.envs.setup import Setup
from ludogym.policies.loading import load_policies

Progress: TypeAlias = Callable[[int, int], object]
Result = TypeVar("Result")

MAX_GAMES = 1_000_000_000
DEFAULT_GAMES = 1200  # Whole rotations at every table size.


class Stopped(LudogymError):
    """The games could not go on. `result` covers those that were finished."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class BotFault(Stopped, PolicyError):
    """A bot raised, answered nonsense or picked a masked move."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `result` covers the games that were finished."""

    def __init__(self, result: Any = None) -> None:
        super().__init__()
        self.result = result


def check_bots(bots: Any) -> list[Any]:
    if not isinstance(bots, list | tuple):
        raise LudogymError(f"bots must be a list of names, files or policies, not {shown(bots)}")
    return list(bots)


def load_bots(bots: Sequence[Any], setup: Setup) -> tuple[list[Any], list[str]]:
    """The policies, and what to call them. A user's "module:name" goes by that, whatever its object is called."""
    policies = load_policies(bots, setup)
    names = [
        printable(bot) if isinstance(bot, str) and ":" in bot else policy_name(policy)
        for bot, policy in zip(bots, policies, strict=True)
    ]
    return policies, [name[:MAX_NAME] for name in names]


def run(
    plan: Plan,
    summarise: Callable[[list[Tally]], Result],
    record: FilePath | None,
    progress: Progress | None,
    ray: str | None,
    workers: int | None,
) -> Result:
    """Play the plan, and summarise its tallies, one a lineup."""
    check_cluster(ray, workers)
    tallies, done, total = [Tally() for _ in plan.lineups], 0, plan.games * len(plan.lineups)
    with ExitStack() as stack:
        file = None if record is None else stack.enter_context(open_for_records(record))
        shards = _play_here(plan) if ray is None else play_on_ray(plan, stack.enter_context(connect(ray, workers)))
        try:
            for played in stack.enter_context(closing(shards)):
                with deferred_interrupt():  # The file and the tally always have the same games.
                    if file:
                        add_lines(file, played.records)
                    tallies[played.shard.lineup].add(played.tally)
                done += played.tally.games
                if progress:
                    progress(done, total)
        except KeyboardInterrupt:
            raise Interrupted(summarise(tallies)) from None
        except LudogymError as error:
            stop = BotFault if isinstance(error, PolicyError) else Stopped
            raise stop(str(error), summarise(tallies)) from error.__cause__
    return summarise(tallies)


def _play_here(plan: Plan) -> Generator[Played, None, None]:
    cutter = Cutter(plan)
    for shard in cutter:
        yield (played := play_shard(plan, shard))
        if played.stop:
            raise played.stop
        cutter.learn(played)
