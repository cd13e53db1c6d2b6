"""`ludogym tournament`."""

import argparse
import os
from typing import Any

from ludogym.cli.contest import add_contest_arguments, run_contest
from ludogym.envs.errors import LudogymError


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "tournament",
        help="rate several bots",
        description="A match at every table that the bots can form, then ratings and a cross-table.",
    )
    add_contest_arguments(parser, "games at each table")
    parser.add_argument("--csv", metavar="FILE", help="write the ratings and the cross-table for a spreadsheet")
    parser.add_argument("--chart", metavar="FILE", help="draw them, as .png, .svg or .pdf")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena.exports import chart_type, check_output, write_chart, write_csv
    from ludogym.arena.tournament import TournamentResult, tournament

    outputs = [path for path in (arguments.csv, arguments.chart) if path is not None]
    files = [os.path.realpath(path) for path in (*outputs, arguments.record, arguments.deck) if path]
    if len(set(files)) < len(files):
        raise LudogymError("--csv, --chart, --record and --deck must name different files")
    for path in outputs:
        check_output(path)
    if arguments.chart:
        chart_type(arguments.chart)

    def save(result: TournamentResult) -> None:
        if arguments.csv:
            write_csv(result, arguments.csv)
        if arguments.chart:
            write_chart(result, arguments.chart)

    run_contest(tournament, arguments, save)
