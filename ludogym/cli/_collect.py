"""`ludogym collect`."""

import argparse
from typing import Any

from ludogym.cli._outputs import check_outputs, input_files
from ludogym.cli.common import game_options
from ludogym.cli.contest import add_contest_arguments, note, play_and_report, show
from ludogym.envs.errors import LudogymError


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
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._datasets.collect import collect
    from ludogym.arena._datasets.dataset import Dataset
    from ludogym.arena._datasets.minari_export import check_minari

    if arguments.out is None and arguments.minari is None:
        raise LudogymError("say where the data should go: --out FILE.npz, --minari ID or both")
    outputs, kinds = {"--out": arguments.out, "--record": arguments.record}, {"--out": "dataset", "--record": "record"}
    check_outputs(outputs, input_files(arguments.bots, game_options(arguments)), kinds)
    if arguments.minari is not None:
        check_minari(arguments.minari)

    def writers(data: Dataset) -> list[Any]:
        def save() -> None:
            data.save(arguments.out)
            note(f"Wrote {arguments.out}.")

        def export() -> None:
            data.to_minari(arguments.minari)
            note(f"Wrote the Minari dataset {arguments.minari}.")

        wanted = [write for write, name in ((save, arguments.out), (export, arguments.minari)) if name]
        return [lambda: show(data, arguments), *wanted] if len(data.seeds) else []

    play_and_report(collect, arguments, writers)
