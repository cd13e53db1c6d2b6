"""The `ludogym replay` command, which narrates, lists, draws or reviews recorded games."""

import argparse
from typing import Any

from ludogym.cli._process import output_to_stderr
from ludogym.cli.common import progress_bar
from ludogym.cli.contest import add_json_flag, bad_lines, note, show
from ludogym.envs.errors import LudogymError


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "replay",
        help="show or review a recorded game",
        description="Tell a recorded game move by move, draw it, or find its mistakes.",
        epilog="examples:\n  ludogym replay games.jsonl --list\n"
        "  ludogym replay games.jsonl --game last --review --seat 0",
    )
    parser.add_argument("file", metavar="FILE", help="records, as written by --record")
    parser.add_argument("--game", type=_number, default=1, metavar="N", help="which one, from 1, or last (default 1)")
    parser.add_argument(
        "--seat", type=int, metavar="S", help="show only what this seat saw, or review only its moves (default: all)"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--tables", action="store_true", help="show the table after each move")
    form.add_argument("--gif", metavar="OUT", help="draw the game as an animation")
    form.add_argument("--list", action="store_true", help="list the file's games, one a line")
    form.add_argument(
        "--review", action="store_true", help="give each decision's loss in win chance, and the better move"
    )
    group = parser.add_argument_group("with --review")
    group.add_argument("--bot", metavar="BOT", help="who plays the continuations (default master)")
    group.add_argument("--seed", type=int, metavar="S", help="one seed gives one review (default 0)")
    add_json_flag(group)
    parser.set_defaults(run=run)


def _number(text: str) -> int | None:
    if text.lower() == "last":
        return None
    if not text.isdecimal() or len(text) > 18 or not int(text):
        raise argparse.ArgumentTypeError("give a game's number, counted from 1, or 'last'")
    return int(text)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._records.records import iter_records
    from ludogym.arena._records.replay import narration, pick_record, result, summary
    from ludogym.envs._io.outputs import check_output

    analysis = {name: value for name in ("bot", "seed") if (value := getattr(arguments, name)) is not None}
    if (analysis or arguments.json) and not arguments.review:
        raise LudogymError("--bot, --seed and --json go with --review")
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
    title = f"Game {number:,} of {count:,}: {summary(record)}\n"
    if not arguments.review:
        print(title, *narration(record, arguments.seat, arguments.tables), sep="\n")
        return
    from ludogym.arena._analysis.review import review

    with progress_bar("Reviewing") as progress, output_to_stderr():
        seats = None if arguments.seat is None else [arguments.seat]
        reviewed = review(record, seats=seats, progress=progress, **analysis)
    show(reviewed if arguments.json else f"{title}\n{reviewed}", arguments)
