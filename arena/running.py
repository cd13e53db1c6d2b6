"""Carrying out a plan: shard after shard, keeping every finished game whatever stops it."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeAlias, TypeVar

from ludogym.arena.records import MAX_NAME, FilePath, open_for_records
from ludogym.arena.shards import Plan, Played, Shard, play_shard
from ludogym.arena.tally import Tally
from ludogym.envs.errors import LudogymError, PolicyError, shown
from ludogym.envs.players import check_policy, policy_name
from ludogym.envs.setup import Setup

Progress: TypeAlias = Callable[[int, int], object]
Result = TypeVar("Result")

MAX_GAMES = 1_000_000_000
MAX_BATCH = 4096  # More games at once fall out of the processor's cache.
SECONDS_A_SHARD = 1.0


class BotFault(PolicyError):
    """A bot raised, answered nonsense or picked a masked move. `result` covers the games that were finished."""

    result: Any


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `result` covers the games that were finished."""

    result: Any


def check_bots(bots: Any) -> list[Any]:
    if not isinstance(bots, list | tuple):
        raise LudogymError(f"bots must be a list of names, files or policies, not {shown(bots)}")
    return list(bots)


def load_bots(bots: Sequence[Any], setup: Setup) -> tuple[list[Any], list[str]]:
    """The policies, and what to call them."""
    named = [bot for bot in bots if isinstance(bot, str | os.PathLike)]
    if named:
        from ludogym.policies.loading import load_policies

        policies = load_policies(bots, setup)
    else:
        policies = [check_policy(bot, setup) for bot in bots]
    return policies, [policy_name(policy)[:MAX_NAME] for policy in policies]


def run(
    plan: Plan, summarise: Callable[[list[Tally]], Result], record: FilePath | None, progress: Progress | None
) -> Result:
    """Play the plan, and summarise its tallies, one a lineup."""
    tallies, done, total = [Tally() for _ in plan.lineups], 0, plan.games * len(plan.lineups)
    try:
        with ExitStack() as stack:
            file = None if record is None else stack.enter_context(open_for_records(record))
            for played in stack.enter_context(closing(_play_here(plan))):
                with _uninterrupted():
                    if file:
                        file.write(played.records)
                        file.flush()
                    tallies[played.shard.lineup].add(played.tally)
                if played.stop:
                    raise played.stop
                done += played.tally.games
                if progress:
                    progress(done, total)
    except (PolicyError, KeyboardInterrupt) as error:
        stop = BotFault(str(error)) if isinstance(error, PolicyError) else Interrupted()
        stop.result = summarise(tallies)
        raise stop from error.__cause__
    return summarise(tallies)


def _play_here(plan: Plan) -> Generator[Played, None, None]:
    for lineup in range(len(plan.lineups)):
        first, size = 0, 4
        while first < plan.deals:
            started, deals = time.perf_counter(), range(first, min(first + size, plan.deals))
            played = play_shard(plan, Shard(lineup, deals))
            quick = time.perf_counter() - started < SECONDS_A_SHARD
            yield played
            first, size = deals.stop, min(size * 4 if quick else size, MAX_BATCH // plan.setup.num_players)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back, so that the file and the tally always have the same games."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    held: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        handler(*held[0])
