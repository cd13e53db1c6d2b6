"""What the commands share: game options as flags, and progress on a terminal."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ludogym.cli._game_flags import PREFIX, GameParser
from ludogym.envs.registry import GAMES

_OPTIONS = ("num_players", "characters", "gifts", "thief_attack", "first_player", "max_turns", "max_rounds", "deck")


def add_game_argument(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    parser.add_argument(
        "game", type=str.lower, choices=GAMES, metavar="GAME", nargs="?" if optional else None, help=" or ".join(GAMES)
    )


def add_game_options(parser: argparse.ArgumentParser) -> None:
    """The flags of our two games. A `GameParser` adds those of any other game when it is named."""
    group = parser.add_argument_group("game options")
    if isinstance(parser, GameParser):
        parser.game_flags = group
    group.add_argument("--players", dest="num_players", type=int, metavar="N", help="the number of seats")
    group.add_argument(
        "--first-player",
        type=_seat_or_name,
        metavar="WHO",
        help="a seat from 0, or a character (default: drawn by lot)",
    )
    group.add_argument("--deck", metavar="FILE", help="your own deck, as CSV")
    group.add_argument("--max-turns", type=int, metavar="N", help="FaceStamp: end a game after N turns (default 1000)")
    group.add_argument(
        "--characters", type=lambda text: text.split(","), metavar="A,B", help="BeffaBabbo: each seat's character"
    )
    group.add_argument("--gifts", type=int, metavar="N", help="BeffaBabbo: gifts in the deck; 20, 40 or 60")
    group.add_argument(
        "--thief-attack",
        action=argparse.BooleanOptionalAction,
        help="BeffaBabbo: whether thieves can be played from hand (default: on)",
    )
    group.add_argument(
        "--max-rounds", type=int, metavar="N", help="BeffaBabbo: end a game after N rounds (default: 3 for each gift)"
    )


def game_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, under the names that the environments take."""
    given = ((name, value) for name, value in vars(arguments).items() if value is not None)
    return {name.removeprefix(PREFIX): value for name, value in given if name in _OPTIONS or name.startswith(PREFIX)}


def _seat_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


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
    """Say so, once, if numba has to compile."""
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
