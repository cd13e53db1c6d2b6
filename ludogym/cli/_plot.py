"""`ludogym plot`: draw the learning curves of training runs, or write them as CSV."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from ludogym.cli._outputs import check_outputs, write_each
from ludogym.envs.errors import LudogymError


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "plot",
        help="draw the learning curves of training runs",
        description="Draw win shares by step, with a panel for each opponent. Runs that differ only in their seed make "
        "one line: their mean, in a band that shows its 95% confidence interval.",
        epilog="example:\n  ludogym plot lens=runs/lens-1 runs/lens-2 plain=runs/plain-1 runs/plain-2 --out curves.pdf",
    )
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="RUN",
        help="a run's folder. LABEL=RUN names its line, if it is that line's first run",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="the figure: .png, .svg or .pdf")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="the same curves as numbers, with both kinds of band")
    parser.add_argument(
        "--metric", nargs="+", default=[], metavar="NAME", help="draw these, such as eval/expert or train/value_loss"
    )
    parser.add_argument(
        "--band",
        choices=("interval", "range"),
        default="interval",
        help="shade the mean's 95%% interval (the default, from 3 runs on), or from the lowest run to the highest",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._reports.exports import chart_type
    from ludogym.envs._io.writing import write_atomically
    from ludogym.training._run.curves import draw_lines, group_runs, lines_as_csv

    if arguments.out is None and arguments.csv is None:
        raise LudogymError("say where the curves should go: --out FIGURE, --csv FILE or both")
    check_outputs({"--out": arguments.out, "--csv": arguments.csv}, inputs=[])
    kind = None if arguments.out is None else chart_type(arguments.out)
    lines = group_runs(_read_runs(arguments.runs))
    files = {}
    if kind:
        files[arguments.out] = draw_lines(lines, arguments.metric, kind, arguments.band)
    if arguments.csv:
        files[arguments.csv] = lines_as_csv(lines, arguments.metric)
    write_each(partial(write_atomically, path, content) for path, content in files.items())


def _read_runs(words: list[str]) -> list[tuple[str, Any]]:
    """Each run's name and checkpoint. A run that is given twice is read as one."""
    from ludogym.envs._io.text_files import shown_path
    from ludogym.training._run.checkpoint import Checkpoint
    from ludogym.training._run.folder import CHECKPOINT

    runs: dict[Path, tuple[str, Checkpoint]] = {}
    for word in words:
        label, _, rest = word.partition("=")
        is_labelled = label and rest and not Path(word).exists()
        path = Path(rest if is_labelled else word)
        file = path if path.is_file() else path / CHECKPOINT
        if not file.is_file():
            raise LudogymError(f"{shown_path(path)} is no run's folder: it holds no {CHECKPOINT}")
        if not (checkpoint := Checkpoint.read(file)).curve:
            raise LudogymError(f"the run in {shown_path(path)} has no metrics yet")
        runs.setdefault(file.resolve(), (label if is_labelled else str(path), checkpoint))
    return list(runs.values())
