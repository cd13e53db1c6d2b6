"""What `match` and `tournament` share: their flags, and reporting the finished games whatever stops them."""

import argparse
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from ludogym.cli.cluster import add_cluster_options, cluster_options
from ludogym.cli.common import add_game_argument, add_game_options, game_options, progress_bar
from ludogym.envs.errors import printable

BOTS = "random, greedy, expert, search, search:N, learned, master, a .safetensors file or module:name"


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


def run_contest(
    play: Callable[..., Any], arguments: argparse.Namespace, save: Callable[[Any], None] | None = None
) -> None:
    from ludogym.arena.running import Interrupted, Stopped
    from ludogym.arena.text import games_in_words

    def report(result: Any) -> None:
        if not result.games:
            return
        try:
            show(result, arguments)
        finally:  # The files are wanted even if the reader of the table has left.
            if arguments.record:
                note(f"Added {games_in_words(result.games)} to {arguments.record}.")
            if save:
                save(result)

    options = game_options(arguments) | cluster_options(arguments)
    try:
        # What a bot prints must not end up in the JSON.
        with progress_bar("Playing") as progress, redirect_stdout(sys.stderr):
            result = play(
                arguments.game, arguments.bots, arguments.games, arguments.seed, arguments.record, progress, **options
            )
    except (Stopped, Interrupted) as stop:
        report(stop.result)
        raise
    report(result)
