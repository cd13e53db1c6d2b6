"""`ludogym ranking`."""

import argparse
from typing import Any

from ludogym.cli.contest import add_json_flag, note, show


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "ranking",
        help="rank BeffaBabbo's characters over recorded games",
        description="The yearly ranking of BeffaBabbo's four characters, by their wins in recorded games.",
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="records, as written by --record")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena.ranking import ranking

    show(ranking(arguments.files, on_cut=note), arguments)
