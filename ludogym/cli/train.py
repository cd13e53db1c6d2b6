"""`ludogym train`. Its flags are made from TrainConfig."""

import argparse
import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from ludogym.cli.cluster import add_cluster_options, cluster_options
from ludogym.cli.common import add_game_argument, add_game_options, game_options, progress_bar
from ludogym.training.config import TrainConfig
from ludogym.training.config_file import read_config


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser("train", help="learn a policy by self-play")
    add_game_argument(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="the run's folder (default runs/GAME, or a free twin)")
    parser.add_argument("--resume", action="store_true", help="go on from the folder's checkpoint")
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings as TOML; flags override it")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    group = parser.add_argument_group("settings")
    for spec in fields(TrainConfig):
        about, flag = spec.metadata, f"--{spec.name.replace('_', '-')}"
        default = " ".join(map(str, spec.default)) if isinstance(spec.default, tuple) else spec.default
        text = about["help"] + ("" if default in (None, "") else f" (default {default})")
        if about["kind"] is bool:
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        else:
            kind, metavar = {int: (number, "N"), float: (float, "X"), str: (str, "NAME")}[about["kind"]]
            group.add_argument(flag, type=kind, nargs="+" if about.get("many") else None, metavar=metavar, help=text)
    add_game_options(parser)
    add_cluster_options(parser)
    parser.set_defaults(run=run)


def number(text: str) -> int | float:
    """Reads 2e6 as well as 2000000."""
    try:
        return int(text)
    except ValueError:
        return float(text)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.training.run import train

    settings, options = read_config(arguments.config) if arguments.config else ({}, {})
    settings |= {
        spec.name: value for spec in fields(TrainConfig) if (value := getattr(arguments, spec.name)) is not None
    }
    options |= game_options(arguments)
    settings |= cluster_options(arguments)
    with progress_bar("Training") as progress:
        result = train(arguments.game, arguments.out, arguments.resume, options, progress, **settings)
    print(json.dumps(result.to_dict()) if arguments.json else result)
