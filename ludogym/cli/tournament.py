"""The `ludogym tournament` command, which rates several bots and can keep them as a league."""

import argparse
import os
from functools import partial
from typing import Any

from ludogym.cli._outputs import check_outputs, input_files, write_each
from ludogym.cli.common import game_options
from ludogym.cli.contest import (
    add_contest_arguments,
    add_fault_flags,
    add_unpaired_flag,
    fault_options,
    note,
    run_contest,
)


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "tournament",
        help="rate several bots",
        description="A match at every table that the bots can form, then ratings and a cross-table.",
        epilog="examples:\n"
        "  ludogym tournament facestamp mine=sb3:model.zip expert greedy --anchor expert --csv r.csv\n"
        "  ludogym tournament facestamp expert --entrants bots/ --out league/",
    )
    add_contest_arguments(parser, "games at each table", needs_bots=False)
    parser.add_argument("--anchor", metavar="BOT", help="the bot whose rating is 0 (default: the ratings average 0)")
    pairing = parser.add_mutually_exclusive_group()
    add_unpaired_flag(pairing)
    pairing.add_argument("--paired", action="store_true", help="replay each deal in every seat, even with --entrants")
    parser.add_argument("--csv", metavar="FILE", help="write the ratings and the cross-table for a spreadsheet")
    parser.add_argument("--chart", metavar="FILE", help="draw them, as .png, .svg or .pdf")
    add_fault_flags(parser)
    group = parser.add_argument_group("leagues")
    group.add_argument(
        "--entrants",
        metavar="DIR",
        help="add each .py, .safetensors, .onnx or executable file there as a bot; the defaults become "
        "--on-fault forfeit --move-seconds 1 --unpaired --seed secret",
    )
    group.add_argument(
        "--out", metavar="DIR", help="keep results, logs and leaderboard.html there, and play only the missing tables"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._contests.tournament import TournamentResult, tournament
    from ludogym.arena._league.folder import LEADERBOARD
    from ludogym.arena._reports.exports import chart_type, write_chart, write_csv
    from ludogym.envs._io.outputs import same_file

    outputs = {"--csv": arguments.csv, "--chart": arguments.chart, "--record": arguments.record}
    if arguments.out and any(
        same_file(os.path.dirname(path) or ".", arguments.out) for path in outputs.values() if path
    ):
        os.makedirs(arguments.out, exist_ok=True)
    check_outputs(outputs, input_files(arguments.bots, game_options(arguments)), {"--record": "record"})
    if arguments.chart:
        chart_type(arguments.chart)

    def save(result: TournamentResult) -> None:
        if arguments.out:
            note(f"The leaderboard is {os.path.join(arguments.out, LEADERBOARD)}.")
        wanted = ((write_csv, arguments.csv), (write_chart, arguments.chart))
        write_each(partial(write, result, path) for write, path in wanted if path)

    keywords = {"anchor": arguments.anchor, "entrants": arguments.entrants, "out": arguments.out}
    if arguments.paired or arguments.unpaired:
        keywords["paired"] = arguments.paired
    run_contest(tournament, arguments, save, **keywords, **fault_options(arguments))
