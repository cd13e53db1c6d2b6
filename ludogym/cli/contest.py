"""What the commands that play games share: their flags, and reporting the finished games whatever stops them."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ludogym.arena._contests.defaults import DEFAULT_GAMES, DEFAULT_SEED
from ludogym.cli._outputs import write_each
from ludogym.cli._process import output_to_stderr
from ludogym.cli.cluster import add_cluster_options, cluster_options
from ludogym.cli.common import add_game_argument, add_game_options, game_options, progress_bar
from ludogym.envs.errors import LudogymError, printable

BOTS = (
    "random, greedy, expert, search[:N], learned, master[:N[:FILE]], a .safetensors, .onnx or .py file, sb3:FILE.zip, "
    "module:name, module:factory:ARG, 'exec:COMMAND' or openai-api:MODEL; LABEL=BOT gives it a name"
)
_NAMED_LINES = 10


def add_contest_arguments(parser: argparse.ArgumentParser, games_help: str, *, needs_bots: bool = True) -> None:
    add_game_argument(parser)
    # With nargs="*", Python 3.11 would find no bots in "GAME --games 5 BOT BOT".
    parser.add_argument("bots", nargs="+", default=[], metavar="BOT", help=BOTS).required = needs_bots
    parser.add_argument(
        "--games", type=int, default=DEFAULT_GAMES, metavar="N", help=f"{games_help} (default %(default)s)"
    )
    parser.add_argument(
        "--seed",
        type=_seed,
        default=DEFAULT_SEED,
        metavar="S",
        help="one seed gives one result (default 0); 'secret' draws one",
    )
    parser.add_argument("--record", metavar="FILE", help="add every game to this JSON Lines file")
    add_json_flag(parser)
    add_game_options(parser)
    add_cluster_options(parser)


def _seed(text: str) -> int | None:
    try:
        return None if text.lower() == "secret" else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give a whole number, or 'secret'") from None


def add_unpaired_flag(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--unpaired",
        action="store_true",
        help="deal afresh for every game; use it with --seed secret for bots that are not trusted to forget",
    )


def add_fault_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("faults and clocks")
    group.add_argument(
        "--on-fault",
        choices=("stop", "forfeit", "random"),
        type=str.lower,
        help="when a bot fails: stop the run (default), let it lose that game, or make a random move for it",
    )
    group.add_argument(
        "--move-seconds",
        type=float,
        metavar="S",
        help="the limit for a move; your bots then run in processes of their own",
    )


def fault_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given. Those left out are not passed on, since `entrants` changes their defaults."""
    return {name: value for name in ("on_fault", "move_seconds") if (value := getattr(arguments, name)) is not None}


def add_json_flag(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def show(result: Any, arguments: argparse.Namespace) -> None:
    print(json.dumps(result.to_dict()) if arguments.json else result, flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def bad_lines() -> Iterator[Callable[[str], None]]:
    """Yields what to call for each line of a record file that is left out. The first few are named."""
    count = 0

    def left_out(text: str) -> None:
        nonlocal count
        if (count := count + 1) <= _NAMED_LINES:
            note(text)

    yield left_out
    if count > _NAMED_LINES:
        note(f"In all, {count:,} lines are left out.")


def run_contest(
    play: Callable[..., Any], arguments: argparse.Namespace, save: Callable[[Any], None] | None = None, **keywords: Any
) -> None:
    from ludogym.arena._stats.text import games_in_words

    def writers(result: Any) -> Iterator[Callable[[], None]]:
        if result.games:
            yield lambda: show(result, arguments)
            if arguments.record and not keywords.get("out"):  # A league's result also counts earlier runs' games.
                yield lambda: note(f"Added {games_in_words(result.games)} to {arguments.record}.")
            if save:
                yield lambda: save(result)

    play_and_report(play, arguments, writers, **keywords)


def play_and_report(
    play: Callable[..., Any],
    arguments: argparse.Namespace,
    writers: Callable[[Any], Iterable[Callable[[], object]]],
    **keywords: Any,
) -> None:
    """Call each of the result's writers, whatever stops the games or the other writers."""
    from ludogym.arena._contests.running import Interrupted, Stopped

    # This skips the outer decorator, `game_options_win`: the flags have already told our keywords from the game's.
    play = getattr(play, "__wrapped__", play)
    keywords |= cluster_options(arguments) | {"record": arguments.record}
    try:
        with progress_bar("Playing") as progress, output_to_stderr():
            given = (arguments.game, arguments.bots, arguments.games, arguments.seed)
            result = play(*given, progress=progress, game_options=game_options(arguments), **keywords)
    except (Stopped, KeyboardInterrupt) as stop:
        try:
            if isinstance(stop, Stopped | Interrupted):
                write_each(writers(stop.result))
        except LudogymError as error:  # It must not hide why the games stopped.
            note(str(error))
        if isinstance(stop, KeyboardInterrupt) and (bot := getattr(stop, "bot", None)):
            note(f"Ctrl-C came while waiting for the bot '{bot}'.")
        raise
    write_each(writers(result))
