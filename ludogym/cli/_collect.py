"""`ludogym collect`: save bots' decisions as a dataset."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from ludogym.cli._outputs import check_outputs, input_files
from ludogym.cli._process import output_to_stderr
from ludogym.cli.common import game_options
from ludogym.cli.contest import add_contest_arguments, note, play_and_report, show
from ludogym.envs.errors import LudogymError, one_of


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "collect",
        help="save bots' decisions as a dataset",
        description="Play bots against each other, one a seat, with a fresh deal every game. Save the observation, "
        "the mask, the action and the final reward of every decision.",
        epilog="examples:\n  ludogym collect facestamp expert expert --games 5000 --out expert.npz\n"
        "  ludogym collect facestamp expert expert --minari facestamp/expert-v0",
    )
    add_contest_arguments(parser, "games to play")
    parser.add_argument("--out", metavar="FILE", help="write the arrays as a NumPy .npz file")
    parser.add_argument("--minari", metavar="ID", help="write a local Minari dataset (needs the minari extra)")
    parser.add_argument(
        "--env-opponents",
        metavar="BOT",
        help="the built-in opponent in the Minari dataset's environment; datasets that share it can be combined",
    )
    parser.add_argument(
        "--chat", metavar="FILE", help="write the decisions as chat-format JSON lines, to fine-tune a language model"
    )
    parser.add_argument("--chat-bot", metavar="NAME", help="with --chat, keep only this bot's decisions")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._datasets.collect import collect
    from ludogym.arena._datasets.dataset import Dataset
    from ludogym.envs._io.outputs import partial_result_path

    _check_destinations(arguments)

    def writers(data: Dataset) -> list[Callable[[], object]]:
        def save(wanted: str, write: Callable[[str], object]) -> None:
            path = wanted if data.complete else partial_result_path(wanted)
            write(path)
            note(f"Wrote {path}." if path == wanted else f"Kept {wanted}, and wrote this part to {path}.")

        def export() -> None:
            data.to_minari(arguments.minari, opponents=arguments.env_opponents)
            note(f"Wrote the Minari dataset {arguments.minari}.")

        outputs = [
            (arguments.out, lambda: save(arguments.out, data.save)),
            (arguments.chat, lambda: save(arguments.chat, partial(data.to_chat, bot=arguments.chat_bot))),
            (arguments.minari, export),
        ]
        wanted = [write for name, write in outputs if name]
        return [lambda: show(data, arguments), *wanted] if len(data.seeds) else []

    play_and_report(collect, arguments, writers)


def _check_destinations(arguments: argparse.Namespace) -> None:
    """Refuse now whatever could not be written after the games."""
    from ludogym.arena._contests.running import load_bots, setup_for_seats
    from ludogym.arena._datasets.minari_export import check_minari, check_opponents

    if arguments.out is None and arguments.minari is None and arguments.chat is None:
        raise LudogymError("say where the data should go: --out FILE.npz, --minari ID or --chat FILE.jsonl")
    if arguments.env_opponents is not None and arguments.minari is None:
        raise LudogymError("--env-opponents goes with --minari")
    if arguments.chat_bot is not None and arguments.chat is None:
        raise LudogymError("--chat-bot goes with --chat")
    outputs = {"--out": arguments.out, "--chat": arguments.chat, "--record": arguments.record}
    kinds = {"--out": "dataset", "--chat": "chat", "--record": "record"}
    check_outputs(outputs, input_files(arguments.bots, game_options(arguments)), kinds)
    setup = setup_for_seats(arguments.game, len(arguments.bots), game_options(arguments))
    if arguments.minari is not None:
        check_minari(arguments.minari)
        check_opponents(arguments.env_opponents, setup)
    if arguments.chat_bot is not None:
        with output_to_stderr():
            one_of("--chat-bot", arguments.chat_bot, dict.fromkeys(load_bots(arguments.bots, setup)[1]))
    if arguments.out is not None and arguments.out.lower().endswith(".jsonl"):
        note("--out writes NumPy arrays whatever the file is called. For JSON lines, use --chat or --record.")
