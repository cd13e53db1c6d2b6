"""`ludogym evaluate`: score a bot on a numbered suite."""

import argparse
from typing import Any

from ludogym.cli._process import output_to_stderr
from ludogym.cli.common import add_game_argument, progress_bar
from ludogym.cli.contest import BOTS, add_json_flag, show


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="score a bot on the standard suite",
        description="Play fixed deals with 2, 3 and 4 players, against greedy, expert and learned-v3, and print one "
        "score with its 95% interval. random scores 0, and learned-v3 100.",
        epilog="examples:\n  ludogym evaluate facestamp runs/facestamp\n"
        "  ludogym evaluate facestamp master --games 120",
    )
    add_game_argument(parser)
    parser.add_argument("bot", metavar="BOT", help=f"a training run's folder, {BOTS}")
    add_suite_flags(parser)
    parser.add_argument("--no-decks", action="store_true", help="leave out the unseen decks, which are scored apart")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def add_suite_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--suite", default="v1", metavar="NAME", help="a numbered suite never changes (default v1)")
    parser.add_argument(
        "--games", type=int, metavar="N", help="for a slow or costly bot: play only the first N games of each task"
    )


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._contests.running import Interrupted, Stopped
    from ludogym.arena._evaluation.evaluate import evaluate

    settings = {"suite": arguments.suite, "games": arguments.games, "decks": not arguments.no_decks}
    try:
        with progress_bar("Evaluating") as progress, output_to_stderr():
            result = evaluate(arguments.game, arguments.bot, progress=progress, **settings)
    except (Stopped, Interrupted) as stop:
        if stop.result.tasks:
            show(stop.result, arguments)
        raise
    show(result, arguments)
