"""`ludogym replay`."""

import argparse
from typing import Any

from ludogym.cli.contest import bad_lines, note


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "replay", help="show a recorded game", description="Tell a recorded game move by move, or draw it."
    )
    parser.add_argument("file", metavar="FILE", help="records, as written by --record")
    parser.add_argument("--game", type=_number, default=1, metavar="N", help="which one, from 1, or last (default 1)")
    parser.add_argument("--seat", type=int, metavar="S", help="show only what this seat saw (default: every card)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--tables", action="store_true", help="show the table after each move")
    form.add_argument("--gif", metavar="OUT", help="draw the game as an animation")
    form.add_argument("--list", action="store_true", help="list the file's games, one a line")
    parser.set_defaults(run=run)


def _number(text: str) -> int | None:
    if text.lower() == "last":
        return None
    if not text.isdecimal() or len(text) > 18 or not int(text):
        raise argparse.ArgumentTypeError("give a game's number, counted from 1, or 'last'")
    return int(text)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena.exports import check_output
    from ludogym.arena.records import iter_records
    from ludogym.arena.replay import narration, pick_record, result, summary

    with bad_lines() as left_out:
        if arguments.list:
            for number, record in enumerate(iter_records(arguments.file, left_out, on_bad=left_out), 1):
                print(f"{number}: {summary(record)}; {result(record)}")
            return
        record, number, count = pick_record(arguments.file, arguments.game, left_out, on_bad=left_out)
    if arguments.gif is not None:
        from ludogym.envs.pictures import write_gif

        check_output(arguments.gif, inputs=[arguments.file])
        write_gif(record.positions(), arguments.gif, arguments.seat)
        note(f"Drew game {number:,} of {count:,} in {arguments.gif}.")
        return
    lines = list(narration(record, arguments.seat, arguments.tables))
    print(f"Game {number:,} of {count:,}: {summary(record)}\n", *lines, sep="\n")
