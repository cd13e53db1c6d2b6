"""`ludogym match`."""

import argparse
from typing import Any

from ludogym.cli._outputs import check_outputs, input_files
from ludogym.cli.common import game_options
from ludogym.cli.contest import add_contest_arguments, run_contest


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "match",
        help="play bots against each other",
        description="One bot a seat. Each deal is replayed with the bots moved on by a seat, which cancels its luck.",
    )
    add_contest_arguments(parser, "games to play")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena.match import match

    inputs = input_files(arguments.bots, game_options(arguments))
    check_outputs({"--record": arguments.record}, inputs, {"--record": "record"})
    run_contest(match, arguments)
