"""Carrying out a plan: shard after shard, keeping every finished game whatever stops it."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any, TypeAlias, TypeVar

from ludogym.arena._contests.defaults import DEFAULT_GAMES as DEFAULT_GAMES
from ludogym.arena._contests.remote import play_on_ray
from ludogym.arena._contests.shards import Cutter, Plan, Played, play_shard
from ludogym.arena._ray.cluster import check_cluster, connect
from ludogym.arena._records.lines import add_lines
from ludogym.arena._records.records import MAX_NAME, FilePath, open_for_records
from ludogym.arena._stats.tally import Tally
from ludogym.envs._io.interrupts import deferred_interrupt
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import MAX_SEED, LudogymError, PolicyError, shown, whole_number
from ludogym.envs.setup import Setup, make_setup, option_names
from ludogym.policies.loading import bot_list, bot_name, load_policies

Progress: TypeAlias = Callable[[int, int], object]
Result = TypeVar("Result")

MAX_GAMES = 1_000_000_000


class Stopped(LudogymError):
    """The games could not go on, as when a cluster failed or the disk filled up.

    Attributes:
        result: The result of the games that were finished.
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class BotFault(Stopped, PolicyError):
    """A bot raised, answered nonsense or picked a masked move. Its own exception is the `__cause__`.

    Attributes:
        result: The result of the games that were finished.
    """


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the games.

    Attributes:
        result: The result of the games that were finished.
    """

    def __init__(self, result: Any = None) -> None:
        super().__init__()
        self.result = result


def check_bots(bots: Any) -> list[Any]:
    return bot_list(bots)


def pick_seed(seed: Any) -> int:
    """None draws one that no bot can guess, and that any JSON tool keeps exactly."""
    return secrets.randbits(53) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def setup_for_seats(game: str, seats: int, options: Mapping[str, Any]) -> Setup:
    """The setup with one seat for each bot."""
    options = dict(options)
    if (asked := options.pop("num_players", None)) not in (None, seats):
        raise LudogymError(f"a match takes one bot a seat: {count_of(seats, 'bot')} for {shown(asked)} players")
    try:
        if "num_players" in option_names(game):
            return make_setup(game, num_players=seats, **options)
        if (setup := make_setup(game, **options)).num_players != seats:
            raise LudogymError(f"{setup.game} has {count_of(setup.num_players, 'seat')}", subject="num_players")
        return setup
    except LudogymError as error:
        hint = f"; a match takes one bot a seat, and got {seats}" if error.subject == "num_players" else ""
        raise LudogymError(f"{error}{hint}", subject=error.subject) from None


def load_bots(bots: Sequence[Any], setup: Setup) -> tuple[list[Any], list[str]]:
    """The policies, and what to call them."""
    policies = load_policies(bots, setup)
    return policies, [bot_name(bot, policy)[:MAX_NAME] for bot, policy in zip(bots, policies, strict=True)]


def run(
    plan: Plan,
    summarise: Callable[[list[Tally]], Result],
    record: FilePath | None,
    progress: Progress | None,
    ray: str | None,
    workers: int | None,
    *,
    enough: Callable[[Played, Tally], bool] | None = None,
) -> Result:
    """Play the plan, and summarise its tallies, one a lineup.

    `enough` sees each shard, with its lineup's tally so far, and may end the run there.
    """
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
                    last = enough is not None and enough(played, tallies[played.shard.lineup])
                done += played.tally.games
                if progress:
                    progress(done, done if last else total)
                if last:
                    break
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
