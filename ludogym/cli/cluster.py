"""The flags of every command that can run on Ray."""

import argparse
from typing import Any


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cluster (needs the ray extra)")
    group.add_argument("--ray", metavar="ADDRESS", help="HOST:PORT or auto for a running cluster; local starts one")
    group.add_argument("--workers", type=int, metavar="N", help="how many work at once (default: one for each CPU)")


def cluster_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"ray": arguments.ray, "workers": arguments.workers}
