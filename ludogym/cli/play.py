"""`ludogym play`: a table in the browser or the terminal."""

import argparse
import contextlib
import os
import threading
from pathlib import Path
from typing import Any

from ludogym.cli.common import add_game_argument, add_game_options, game_options
from ludogym.envs.errors import MAX_SEED, LudogymError, printable, whole_number
from ludogym.envs.registry import GAMES

RECORD_FILE = os.path.join("~", ".ludogym", "games.jsonl")


def add_commands(subparsers: Any) -> None:
    summary = "play against the bots, or watch them, in the browser or the terminal"
    parser = subparsers.add_parser("play", help=summary, description=f"{summary.capitalize()}.")
    add_game_argument(parser, optional=True)
    parser.add_argument("--terminal", action="store_true", help="play in text")
    parser.add_argument("--seats", nargs="+", default=[], metavar="WHO", help="'person' or a bot, for each seat")
    parser.add_argument(
        "--bot", action="append", default=[], metavar="BOT", help="a policy file or other bot to play against"
    )
    parser.add_argument("--seed", type=int, metavar="S", help="of the first deal; else each is random")
    parser.add_argument("--record", type=Path, metavar="FILE", help=f"where finished games go (default {RECORD_FILE})")
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the table's address")
    add_game_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym import terminal
    from ludogym.arena.records import open_for_records

    whole_number("--port", arguments.port, 0, 65535)
    if arguments.seed is not None:
        whole_number("--seed", arguments.seed, 0, MAX_SEED)
    options = game_options(arguments)
    if arguments.game is None and (options or arguments.seats):
        raise LudogymError(f"name the game that those options are for: {' or '.join(GAMES)}")
    if (seats := len(arguments.seats)) and options.setdefault("num_players", seats) != seats:
        raise LudogymError(f"--seats names {seats} for {options['num_players']} players; give one a seat")
    if arguments.record:  # Better to learn of a bad file now than at the end of a game.
        open_for_records(arguments.record).close()
    record_file = arguments.record or Path(os.path.expanduser(RECORD_FILE))
    if not arguments.terminal:
        _in_browser(arguments, options, record_file)
        return
    try:
        _in_terminal(arguments, options, record_file)
    except terminal.Quit:
        print("\nYou left before the end, so nothing was saved.")


def _in_terminal(arguments: argparse.Namespace, options: dict[str, Any], record_file: Path) -> None:
    from ludogym import terminal
    from ludogym._sitting import PERSON, Player, Sitting, default_seats
    from ludogym.envs.players import policy_name
    from ludogym.envs.setup import make_setup
    from ludogym.policies.loading import BOT_NAMES, load_policies
    from ludogym.web.room import save_record

    setup = make_setup(arguments.game or list(GAMES)[terminal.pick("Which game?", list(GAMES))], **options)
    load_policies(arguments.bot, setup)
    seats = arguments.seats or default_seats(setup, arguments.bot)
    bots = [spec for spec in seats if spec != PERSON]
    policies = dict(zip(bots, load_policies(bots, setup), strict=True))
    players = [Player(policy_name(policies[spec]) if spec in BOT_NAMES else spec, policies.get(spec)) for spec in seats]
    for side, player in zip(setup.seat_sides, players, strict=True):
        print(f"{setup.sides[side]}: {printable(player.name)}")
    sitting = Sitting(setup, players, arguments.seed)
    terminal.play(sitting)
    save_record(record_file, sitting.record())
    print(f"Saved in {printable(str(record_file))}.")


def _in_browser(arguments: argparse.Namespace, options: dict[str, Any], record_file: Path) -> None:
    import webbrowser

    from ludogym._sitting import PERSON, fitting_bots
    from ludogym.policies.loading import load_policies
    from ludogym.web.offers import Offer
    from ludogym.web.room import Room
    from ludogym.web.server import LOOPBACK, listen, make_server

    bots = list(dict.fromkeys(spec for spec in (*arguments.bot, *arguments.seats) if spec != PERSON))
    offers = [Offer(game, options, arguments.seats, bots) for game in ([arguments.game] if arguments.game else GAMES)]
    for spec in bots:
        if not any(fitting_bots([spec], offer.setup) for offer in offers):
            load_policies([spec], offers[0].setup)  # Raises with the cause.
    with listen(arguments.port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        server = make_server(Room(offers, record_file, arguments.seed), listener)
        print(
            f"The table is at {address}\nFinished games go to {printable(str(record_file))}. Ctrl+C stops.", flush=True
        )
        if not arguments.no_browser:  # In a thread, since some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            server.run([listener])
