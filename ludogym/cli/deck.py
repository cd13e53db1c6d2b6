"""`ludogym deck`: print a game's deck as CSV, or simulate games with a user's deck."""

import argparse
import json
from typing import Any

from ludogym.cli._process import output_to_stderr
from ludogym.cli.common import add_game_argument, add_game_options, game_options, progress_bar
from ludogym.cli.contest import add_json_flag, show
from ludogym.envs.errors import LudogymError

_SIMULATION = ("games", "seed", "bot")


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "deck",
        help="print a game's deck as CSV, or check your own",
        description="With no file, print the game's default deck as CSV, for you to edit. With a file, read that deck "
        "(English or French card names) and play games with it, then report how long they last and which seats they "
        "favour.",
        epilog="example:\n  ludogym deck beffababbo > mine.csv\n  ludogym deck beffababbo mine.csv --players 3",
    )
    add_game_argument(parser)
    # With nargs="?", argparse would refuse a file that comes after a flag.
    parser.add_argument("file", metavar="[FILE]", help="a deck to check; the same as --deck FILE").required = False
    parser.add_argument(
        "--check", nargs="?", const=True, metavar="FILE", help="play games with the default deck, or with FILE"
    )
    parser.add_argument("--games", type=int, metavar="N", help="how many games to play (default 4000)")
    parser.add_argument("--seed", type=int, metavar="S", help="the same seed gives the same report (default 0)")
    parser.add_argument(
        "--bot", metavar="BOT", help="who plays every seat: any bot that a match takes (default expert)"
    )
    add_json_flag(parser)
    add_game_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._analysis.deck_check import check_deck, deck_of
    from ludogym.envs._io.deck_file import deck_csv
    from ludogym.envs.setup import make_setup

    options = game_options(arguments)
    simulation = {name: value for name in _SIMULATION if (value := getattr(arguments, name)) is not None}
    files = [file for file in (arguments.file, arguments.check, options.pop("deck", None)) if isinstance(file, str)]
    if len(files) > 1:
        raise LudogymError("name one deck to check")
    if not (files or arguments.check or simulation):
        setup = make_setup(arguments.game, **options)
        if not (counts := deck_of(setup)):
            raise LudogymError(f"{setup.game} has no deck to print; --check plays games of it all the same")
        print(json.dumps({"game": setup.game, "deck": counts}) if arguments.json else deck_csv(counts).rstrip("\n"))
        return
    with progress_bar("Simulating") as progress, output_to_stderr():
        report = check_deck(arguments.game, files[0] if files else None, progress=progress, **simulation, **options)
    show(report, arguments)
