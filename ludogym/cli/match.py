"""The `ludogym match` command, which plays one bot a seat against the others."""

import argparse
from typing import Any

from ludogym.cli._outputs import check_outputs, input_files
from ludogym.cli.common import game_options
from ludogym.cli.contest import add_contest_arguments, add_fault_flags, add_unpaired_flag, fault_options, run_contest


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "match",
        help="play bots against each other",
        description="One bot a seat. Each deal is replayed with the bots moved on by a seat, which cancels its luck.",
        epilog="examples:\n  ludogym match facestamp expert greedy\n"
        "  ludogym match facestamp new=runs/facestamp/policy.safetensors expert --until-decided --games 100000",
    )
    add_contest_arguments(parser, "games to play; with --until-decided, the most")
    parser.add_argument(
        "--until-decided",
        action="store_true",
        help="stop once the first bot is shown better or worse than the mean of the seated bots, or level with it",
    )
    parser.add_argument(
        "--margin",
        type=float,
        default=0.01,
        metavar="X",
        help="how near counts as level, in win share or in the game's own payoff (default %(default)s)",
    )
    add_unpaired_flag(parser)
    add_fault_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._contests.match import match

    inputs = input_files(arguments.bots, game_options(arguments))
    check_outputs({"--record": arguments.record}, inputs, {"--record": "record"})
    verdict = {"until_decided": arguments.until_decided, "margin": arguments.margin}
    run_contest(match, arguments, paired=not arguments.unpaired, **verdict, **fault_options(arguments))
