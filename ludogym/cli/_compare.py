"""`ludogym compare`: is one way of training better than another?"""

import argparse
import glob
import os
import re
from typing import Any

from ludogym.cli._evaluate import add_suite_flags
from ludogym.cli._process import output_to_stderr
from ludogym.cli.common import progress_bar
from ludogym.cli.contest import add_json_flag, show
from ludogym.envs.errors import LudogymError

_NAMED = re.compile(r"([^=:/\\]+)=(.*)", re.DOTALL)


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "compare",
        help="ask whether one group of training runs beats another",
        description="Score each run's policy as evaluate does, and compare the two groups' means with the run as the "
        "unit. A verdict takes at least 3 runs in each group.",
        epilog="examples:\n  ludogym compare lens=runs/lens-1 runs/lens-2 runs/lens-3 plain=runs/plain-1 runs/plain-2 "
        "runs/plain-3\n  ludogym compare lens=runs/lens-* plain=runs/plain-*",
    )
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="RUN",
        help="a run's folder, or a bot in any form. NAME=RUN begins a group, and may have a * in its path",
    )
    parser.add_argument(
        "--game", type=str.lower, metavar="GAME", help="needed only if no run is a folder or a policy file"
    )
    add_suite_flags(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.arena._evaluation.compare import compare

    groups = _groups(arguments.runs)
    with progress_bar("Evaluating") as progress, output_to_stderr():
        result = compare(groups, game=arguments.game, suite=arguments.suite, games=arguments.games, progress=progress)
    show(result, arguments)


def _groups(words: list[str]) -> dict[str, list[str]]:
    """Sort the words into two groups. A path that exists is a run, even if it has an equals sign as `lr=0.1` does."""
    groups: list[tuple[str, list[str]]] = []
    for word in words:
        if (named := _NAMED.fullmatch(word)) and not os.path.exists(word):
            groups.append((named[1], _expanded(named[2]) if named[2] else []))
        elif groups:
            groups[-1][1].extend(_expanded(word))
        else:
            break
    if len(groups) != 2 or len(dict(groups)) != 2 or not all(runs for _, runs in groups):
        raise LudogymError("name two different groups, each with its runs, as in: A=RUN RUN RUN B=RUN RUN RUN")
    return dict(groups)


def _expanded(text: str) -> list[str]:
    """A shell leaves the pattern in NAME=PATTERN as it is."""
    return [text] if os.path.exists(text) else sorted(glob.glob(os.path.expanduser(text))) or [text]
