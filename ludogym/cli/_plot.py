"""`ludogym plot`."""

import argparse
from pathlib import Path
from typing import Any

from ludogym.envs.errors import LudogymError


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "plot",
        help="draw the learning curves of training runs",
        description="Draw win shares by step, with a panel for each opponent. Runs that differ only in their seed make "
        "one line: their mean, in a band from the lowest to the highest.",
        epilog="example:\n  ludogym plot lens=runs/lens-1 runs/lens-2 plain=runs/plain-1 runs/plain-2 --out curves.pdf",
    )
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="RUN",
        help="a run's folder. LABEL=RUN names its line, if it is that line's first run",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the figure: .png, .svg or .pdf")
    parser.add_argument(
        "--metric", nargs="+", default=[], metavar="NAME", help="draw these, such as eval/expert or train/value_loss"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._reports.exports import chart_type
    from ludogym.envs._io.outputs import check_output
    from ludogym.envs._io.text_files import shown_path
    from ludogym.envs._io.writing import write_atomically
    from ludogym.training._run.checkpoint import Checkpoint
    from ludogym.training._run.curves import draw_lines, group_runs
    from ludogym.training._run.folder import CHECKPOINT

    check_output(arguments.out)
    kind = chart_type(arguments.out)
    runs: dict[Path, tuple[str, Checkpoint]] = {}
    for text in arguments.runs:
        label, _, rest = text.partition("=")
        label, path = (label, Path(rest)) if label and rest and not Path(text).exists() else ("", Path(text))
        file = path if path.is_file() else path / CHECKPOINT
        if not file.is_file():
            raise LudogymError(f"{shown_path(path)} is no run's folder: it holds no {CHECKPOINT}")
        if not (checkpoint := Checkpoint.read(file)).curve:
            raise LudogymError(f"the run in {shown_path(path)} has no metrics yet")
        runs.setdefault(file.resolve(), (label or str(path), checkpoint))
    write_atomically(arguments.out, draw_lines(group_runs(list(runs.values())), arguments.metric, kind))
