"""Running a plan: its shards are played in order, and every finished game is kept, whatever stops the run."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any, TypeAlias, TypeVar

from ludogym.arena._contests.contestants import close_processes
from ludogym.arena._contests.defaults import DEFAULT_GAMES as DEFAULT_GAMES
from ludogym.arena._contests.remote import play_on_ray
from ludogym.arena._contests.shards import Cutter, Plan, Played, Shard, play_shard
from ludogym.arena._league.logs import Logs, StderrLogs
from ludogym.arena._ray.cluster import check_cluster, connect
from ludogym.arena._records.lines import check_path
from ludogym.arena._records.records import MAX_NAME, FilePath, open_for_records
from ludogym.arena._stats.tally import Tally
from ludogym.envs._io.appending import add_lines
from ludogym.envs._io.interrupts import deferred_interrupt
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import MAX_SEED, LudogymError, PolicyError, check_function, shown, whole_number
from ludogym.envs.setup import Setup, make_setup, option_names
from ludogym.policies._adapters._processes.child import launcher
from ludogym.policies.loading import bot_list, bot_name, load_policies

Progress: TypeAlias = Callable[[int, int], object]
Result = TypeVar("Result")

MAX_GAMES = 1_000_000_000


class Stopped(LudogymError):
    """The games could not go on, as when a cluster or a language model's server failed, or the disk filled up.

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
        bot: That bot's name.
    """

    bot: str | None = None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the games.

    Attributes:
        result: The result of the games that were finished.
        bot: The name of the bot whose move was awaited; None between moves, and on Ray.
    """

    bot: str | None = None

    def __init__(self, result: Any = None) -> None:
        super().__init__()
        self.result = result


def check_bots(bots: Any) -> list[Any]:
    """The bots as a list, whether they were given as one or as a dict by label."""
    return bot_list(bots)


def check_run(record: Any, progress: Any, ray: Any, workers: Any) -> None:
    """Refuse wrong values of the arguments that all contests share, before any bot is loaded."""
    if record is not None:
        check_path(record, "record")
    check_function("progress", progress)
    check_cluster(ray, workers)


def pick_seed(seed: Any) -> int:
    """None draws one that no bot can guess, and that any JSON tool keeps exactly."""
    return secrets.randbits(53) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def all_options(options: Mapping[str, Any], game_options: Any) -> dict[str, Any]:
    """The game's options that were given as keywords, and those that were given as a dict."""
    given = {} if game_options is None else game_options
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise LudogymError(f"game_options must be a dict by name, not {shown(given)}", subject="game_options")
    return {**options, **given}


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
    logs: Logs | None = None,
    keep_table: Callable[[int, Tally], None] | None = None,
) -> Result:
    """Play the plan, and summarise its tallies, one a lineup.

    `enough` sees each shard, with its lineup's tally so far, and may end the run there. `logs` takes what the bots'
    logs gain; by default that goes to standard error. `keep_table` is called with each finished lineup and its tally.
    With it, a table that is stopped midway is neither counted nor recorded, since a later run will play all of it.
    """
    check_run(record, progress, ray, workers)
    logs = logs or StderrLogs()
    tallies = [Tally() for _ in plan.lineups]
    total = plan.games * len(plan.lineups)
    done = 0

    def logged(shards: Iterator[Played]) -> Iterator[Played]:
        nonlocal done
        for played in shards:
            for bot, entries in played.logs.items():
                logs.add(
                    plan.names[bot], entries, [plan.names[each] for each in plan.lineups[played.shard.lineup].bots]
                )
            done += played.tally.games
            yield played
            if progress:
                progress(done, total)

    with ExitStack() as stack:
        file = None if record is None else stack.enter_context(open_for_records(record))
        stack.enter_context(launcher.held())
        stack.callback(close_processes, plan.policies)
        if ray is None or not plan.lineups:
            source = _play_here(plan)
        else:
            source = play_on_ray(plan, stack.enter_context(connect(ray, workers)))
        shards = logged(stack.enter_context(closing(source)))
        try:
            for played in _whole_tables(plan, shards) if keep_table else shards:
                tally = tallies[played.shard.lineup]
                with deferred_interrupt():  # The file and the tally always have the same games.
                    if file:
                        add_lines(file, played.records)
                    tally.add(played.tally)
                    if keep_table:
                        keep_table(played.shard.lineup, tally)
                    last = enough is not None and enough(played, tally)
                if last:
                    if progress:
                        progress(done, done)
                    break
        except KeyboardInterrupt as error:
            interrupted = Interrupted(summarise(tallies))
            interrupted.bot = getattr(error, "bot", None)
            raise interrupted from None
        except PolicyError as error:
            fault = BotFault(str(error), summarise(tallies))
            fault.bot = getattr(error, "bot", None)
            raise fault from error.__cause__
        except LudogymError as error:
            raise Stopped(str(error), summarise(tallies)) from error.__cause__
    return summarise(tallies)


def _play_here(plan: Plan) -> Generator[Played, None, None]:
    cutter = Cutter(plan)
    for shard in cutter:
        yield (played := play_shard(plan, shard))
        if played.stop:
            raise played.stop
        cutter.learn(played)
        cutter.accept(played)


def _whole_tables(plan: Plan, shards: Iterator[Played]) -> Iterator[Played]:
    """Join each lineup's shards into one, and leave out a lineup that lacks any game."""
    tally = Tally()
    records: list[bytes] = []
    lineup = None
    for played in shards:
        if played.shard.lineup != lineup:
            lineup = played.shard.lineup
            tally = Tally()
            records = []
        tally.add(played.tally)
        records.append(played.records)
        if tally.games == plan.games and not played.stop:
            yield Played(Shard(lineup, range(plan.deals)), tally, b"".join(records), 0.0, None)
