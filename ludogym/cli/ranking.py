"""The `ludogym ranking` command, which ranks BeffaBabbo's characters over recorded games."""

import argparse
from typing import Any

from ludogym.cli.contest import add_json_flag, bad_lines, show


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "ranking",
        help="rank BeffaBabbo's characters over recorded games",
        description="The yearly ranking of BeffaBabbo's four characters, by their wins in recorded games.",
        epilog="example:\n  ludogym ranking games.jsonl",
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="records, as written by --record")
    parser.add_argument(
        "--people", action="store_true", help="count only games in which a person played, as the browser table does"
    )
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._records.ranking import ranking

    with bad_lines() as left_out:
        result = ranking(arguments.files, on_cut=left_out, on_bad=left_out, people=arguments.people)
    show(result, arguments)
