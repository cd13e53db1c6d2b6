"""`ludogym train`. Its flags are made from TrainConfig."""

import argparse
import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ludogym.cli.cluster import add_cluster_options, cluster_options
from ludogym.cli.common import add_game_argument, add_game_options, game_options, progress_bar
from ludogym.training._settings.config import SETTINGS
from ludogym.training._settings.config_file import read_config

GROUPS = {
    "length, checkpoints and evaluation": "steps checkpoint_seconds keep_every eval_every eval_games",
    "opponents, decks and imitation": "opponents self_play snapshots snapshot_steps deck_steps teacher imitation_steps",
    "the network": "init lens hidden share_weights averaging",
    "the algorithm": "",  # And every setting that no group names.
    "the machine": "device threads precision overlap",
}
FIRST = ("minutes", "seed")
METAVARS = {"opponents": "BOT", "teacher": "BOT", "init": "FILE"}


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "train",
        help="learn a policy by self-play",
        usage="ludogym train GAME [options]",
        description="Learn a policy in self-play and against bots. Ctrl-C saves the run and stops it.",
        epilog="example:\n  ludogym train facestamp --recipe fast\n"
        "  ludogym train beffababbo --recipe fast --minutes 30 --keep-every 1e7 --out runs/long\n"
        "  ludogym train beffababbo --out runs/long --resume",
    )
    add_game_argument(parser)
    first = parser.add_argument_group("what most runs need")
    first.add_argument(
        "--recipe",
        type=str.lower,
        metavar="NAME",
        help="tuned settings, which other flags override: 'fast' beats the expert after a minute, and 'shipped' "
        "trains for about an hour as learned-v3 did. The defaults below are those without a recipe",
    )
    for name in FIRST:
        _add_setting(first, name)
    first.add_argument(
        "--out", type=Path, metavar="DIR", help="the run's folder (default: runs/GAME, or runs/GAME-2 if that is used)"
    )
    first.add_argument(
        "--resume", action="store_true", help="go on from that folder's checkpoint, or the last used one"
    )
    grouped = {*FIRST, *" ".join(GROUPS.values()).split()}
    for title, names in GROUPS.items():
        group = parser.add_argument_group(title)
        for name in names.split() or [name for name in SETTINGS if name not in grouped]:
            _add_setting(group, name)
    add_game_options(parser)
    add_cluster_options(parser)
    files = parser.add_argument_group("input and output")
    files.add_argument("--config", type=Path, metavar="FILE", help="read settings from a TOML file; flags override it")
    files.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.set_defaults(run=run)


def _add_setting(group: Any, name: str) -> None:
    spec = SETTINGS[name]
    flag = f"--{name.replace('_', '-')}"
    about = spec.metadata
    default = " ".join(map(str, spec.default)) if isinstance(spec.default, tuple) else spec.default
    if about["kind"] is bool:
        text = f"{about['help']} (default {'on' if default else 'off'})"
        group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        return
    text = about["help"] + ("" if default in (None, "") else f" (default {default})")
    kind, metavar = {int: (number, "N"), float: (float, "X"), str: (str, METAVARS.get(name, "NAME"))}[about["kind"]]
    group.add_argument(flag, type=kind, nargs="+" if about.get("many") else None, metavar=metavar, help=text)


def number(text: str) -> int | float:
    """Reads 2e6 as well as 2000000."""
    try:
        return int(text)
    except ValueError:
        return float(text)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.training._jobs.train import train

    settings, options = read_config(arguments.config) if arguments.config else ({}, {})
    settings |= {name: value for name in (*SETTINGS, "recipe") if (value := getattr(arguments, name)) is not None}
    options |= game_options(arguments)
    settings |= cluster_options(arguments)
    with progress_bar("Training") as progress, _progress_lines():
        result = train(arguments.game, arguments.out, arguments.resume, options, progress, **settings)
    print(json.dumps(result.to_dict()) if arguments.json else result)


@contextmanager
def _progress_lines() -> Iterator[None]:
    """Where no progress bar can show, as in a cluster's log file, print a line at each checkpoint."""
    log = logging.getLogger("ludogym.training")
    handler = logging.StreamHandler(sys.stderr)
    level = log.level
    if not sys.stderr.isatty():
        log.addHandler(handler)
        log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
