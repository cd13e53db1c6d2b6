"""Helpers that the commands share: a game and its options as arguments, and progress on a terminal."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ludogym.cli._game_flags import OUR_FLAGS, PREFIX, GameParser
from ludogym.envs.registry import GAMES


def add_game_argument(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    parser.add_argument(
        "game", type=str.lower, choices=GAMES, metavar="GAME", nargs="?" if optional else None, help=" or ".join(GAMES)
    )


def add_game_options(parser: argparse.ArgumentParser) -> None:
    """The flags of our two games. A `GameParser` adds those of any other game when it is named."""
    group = parser.add_argument_group("game options")
    if isinstance(parser, GameParser):
        parser.game_flags = group
    for name, flag in OUR_FLAGS.items():
        flag.add_to(group, dest=name)


def game_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, under the names that the environments take."""
    given = ((name, value) for name, value in vars(arguments).items() if value is not None)
    return {name.removeprefix(PREFIX): value for name, value in given if name in OUR_FLAGS or name.startswith(PREFIX)}


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[..., None]]:
    """Yields `update(done, total, note="")`. The bar shows on stderr, and only if that is a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    hidden = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None, note="")
        yield lambda done, total, note="": bar.update(task, completed=done, total=total, note=note)


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Tell the user, once, if numba has to compile anything inside the block."""
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                print("Compiling the game and its bots. Later runs reuse the result.", file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
