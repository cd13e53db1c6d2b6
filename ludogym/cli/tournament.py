"""`ludogym tournament`."""

import argparse
from functools import partial
from typing import Any

from ludogym.cli._outputs import check_outputs, input_files, write_each
from ludogym.cli.common import game_options
from ludogym.cli.contest import add_contest_arguments, add_unpaired_flag, run_contest


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "tournament",
        help="rate several bots",
        description="A match at every table that the bots can form, then ratings and a cross-table.",
        epilog="example:\n  ludogym tournament facestamp mine=sb3:model.zip expert greedy --anchor expert --csv r.csv",
    )
    add_contest_arguments(parser, "games at each table")
    parser.add_argument("--anchor", metavar="BOT", help="the bot whose rating is 0 (default: the ratings average 0)")
    add_unpaired_flag(parser)
    parser.add_argument("--csv", metavar="FILE", help="write the ratings and the cross-table for a spreadsheet")
    parser.add_argument("--chart", metavar="FILE", help="draw them, as .png, .svg or .pdf")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._contests.tournament import TournamentResult, tournament
    from ludogym.arena._reports.exports import chart_type, write_chart, write_csv

    outputs = {"--csv": arguments.csv, "--chart": arguments.chart, "--record": arguments.record}
    check_outputs(outputs, input_files(arguments.bots, game_options(arguments)), {"--record": "record"})
    if arguments.chart:
        chart_type(arguments.chart)

    def save(result: TournamentResult) -> None:
        wanted = ((write_csv, arguments.csv), (write_chart, arguments.chart))
        write_each(partial(write, result, path) for write, path in wanted if path)

    run_contest(tournament, arguments, save, anchor=arguments.anchor, paired=not arguments.unpaired)
