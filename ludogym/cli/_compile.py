"""The command `ludogym compile`, which fills the cache of machine code ahead of time."""

import argparse
import sys
from typing import Any

from ludogym.cli.common import progress_bar
from ludogym.envs.errors import whole_number
from ludogym.envs.registry import GAMES

MAX_WORKERS = 256


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "compile",
        help="compile the games and their bots now, so that nothing waits later",
        description="Compile the rules, environments, built-in bots, analysis and training, and keep the machine code "
        "in the cache. Run it in a Dockerfile or for a cluster's image. Any user can read the cache, even from a "
        "read-only folder. NUMBA_CACHE_DIR chooses the folder. The code is specific to this processor, unless "
        "NUMBA_CPU_NAME and NUMBA_CPU_FEATURES name a family, both now and when it runs.",
        epilog="examples:\n  ludogym compile\n  ludogym compile facestamp\n"
        '  NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES="" ludogym compile',
    )
    parser.add_argument("games", nargs="*", type=str.lower, metavar="GAME", help=f"{' or '.join(GAMES)} (default: all)")
    parser.add_argument("--workers", type=int, metavar="N", help="how many processes compile (default: one a core)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym._compiling import compile_games
    from ludogym.envs._io.text_files import shown_path
    from ludogym.envs.authoring.words import listing
    from ludogym.envs.registry import find_game

    games = [find_game(name).name for name in dict.fromkeys(arguments.games or GAMES)]
    if arguments.workers is not None:
        whole_number("--workers", arguments.workers, 1, MAX_WORKERS)
    with progress_bar("Compiling") as update:

        def report(done: int, total: int, step: str) -> None:
            update(done, total, step)
            if step and not sys.stderr.isatty():  # A build's log has no bar.
                print(f"[{done}/{total}] {step}", file=sys.stderr, flush=True)

        folder = compile_games(games, arguments.workers, report)
    print(f"Compiled {listing(games)} into {shown_path(folder)}")
