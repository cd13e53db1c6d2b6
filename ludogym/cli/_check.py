"""The command `ludogym check`, which looks for mistakes in a game's rules."""

import argparse
import sys
from typing import Any

from ludogym.cli.common import add_game_argument, add_game_options, game_options
from ludogym.envs.errors import GameError

FAULT_FOUND = 1


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "check",
        help="look for mistakes in a game's rules",
        description="Play random games with bounds checks on, and hold every rule to its contract. The exit status is "
        "0 if no fault is found, and 1 with the rule, seed and moves of the first fault. With no game options, the "
        "default options and each of the game's tables are checked.",
        epilog="example:\n  ludogym check leduc\n  ludogym check beffababbo --players 3 --games 500",
    )
    add_game_argument(parser)
    parser.add_argument("--games", type=int, default=50, metavar="N", help="games at each table (default 50)")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="one seed gives the same games (default 0)")
    add_game_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.envs._check.check import run_check

    print(f"Checking {arguments.game}. The first check compiles it with bounds checks.", file=sys.stderr)
    try:
        print(run_check(arguments.game, arguments.games, arguments.seed, None, game_options(arguments)))
    except GameError as fault:
        print(fault)
        sys.exit(FAULT_FOUND)
