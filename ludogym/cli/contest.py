"""What `match` and `tournament` share: their flags, and reporting the finished games whatever stops them."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from ludogym.cli._outputs import write_each
from ludogym.cli.cluster import add_cluster_options, cluster_options
from ludogym.cli.common import add_game_argument, add_game_options, game_options, progress_bar
from ludogym.envs.errors import LudogymError, printable

BOTS = "random, greedy, expert, search, search:N, learned, master, a .safetensors file or module:name"
_NAMED_LINES = 10


def add_contest_arguments(parser: argparse.ArgumentParser, games_help: str) -> None:
    add_game_argument(parser)
    parser.add_argument("bots", nargs="+", metavar="BOT", help=BOTS)
    parser.add_argument("--games", type=int, default=1200, metavar="N", help=f"{games_help} (default %(default)s)")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="one seed gives one result (default 0)")
    parser.add_argument("--record", metavar="FILE", help="add every game to this JSON Lines file")
    add_json_flag(parser)
    add_game_options(parser)
    add_cluster_options(parser)


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def show(result: Any, arguments: argparse.Namespace) -> None:
    print(json.dumps(result.to_dict()) if arguments.json else result, flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def bad_lines() -> Iterator[Callable[[str], None]]:
    """Yields what to call for each line of a record file that is left out. The first few are named."""
    count = 0

    def left_out(text: str) -> None:
        nonlocal count
        if (count := count + 1) <= _NAMED_LINES:
            note(text)

    yield left_out
    if count > _NAMED_LINES:
        note(f"In all, {count:,} lines are left out.")


def run_contest(
    play: Callable[..., Any], arguments: argparse.Namespace, save: Callable[[Any], None] | None = None
) -> None:
    from ludogym.arena.running import Interrupted, Stopped
    from ludogym.arena.text import games_in_words

    def report(result: Any) -> None:
        if not result.games:
            return
        writers = [lambda: show(result, arguments)]
        if arguments.record:
            writers.append(lambda: note(f"Added {games_in_words(result.games)} to {arguments.record}."))
        if save:
            writers.append(lambda: save(result))
        write_each(writers)

    options = game_options(arguments) | cluster_options(arguments)
    try:
        # What a bot prints must not end up in the JSON.
        with progress_bar("Playing") as progress, redirect_stdout(sys.stderr):
            result = play(
                arguments.game, arguments.bots, arguments.games, arguments.seed, arguments.record, progress, **options
            )
    except (Stopped, Interrupted) as stop:
        try:
            report(stop.result)
        except LudogymError as error:  # It must not hide why the games stopped.
            note(str(error))
        raise
    report(result)
