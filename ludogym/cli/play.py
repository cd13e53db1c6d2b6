"""The `ludogym play` command, which opens a table for people and bots in the browser or the terminal."""

import argparse
import contextlib
import os
import sys
import threading
from pathlib import Path
from typing import Any

from ludogym.cli.common import add_game_argument, add_game_options, game_options, progress_bar
from ludogym.envs.errors import MAX_SEED, LudogymError, printable, whole_number
from ludogym.envs.registry import GAMES

RECORD_FILE = os.path.join("~", ".ludogym", "games.jsonl")


def add_commands(subparsers: Any) -> None:
    summary = "play against the bots, or watch them, in the browser or the terminal"
    parser = subparsers.add_parser(
        "play",
        help=summary,
        description=f"{summary.capitalize()}.",
        epilog=(
            "example:\n  ludogym play\n  ludogym play facestamp --terminal --seats person expert\n"
            "  ludogym play --bot mine=runs/facestamp/policy.safetensors --hint master"
        ),
    )
    add_game_argument(parser, optional=True)
    parser.add_argument("--terminal", action="store_true", help="play in text, here, in place of the browser")
    parser.add_argument(
        "--seats",
        nargs="+",
        default=[],
        metavar="WHO",
        help="'person' or a bot for each seat, in order; in the browser this presets the start page",
    )
    parser.add_argument(
        "--bot",
        action="append",
        default=[],
        metavar="BOT",
        help="an opponent of your own, in any form that 'match' takes, such as a policy file or LABEL=BOT; "
        "may be repeated",
    )
    parser.add_argument(
        "--hint", metavar="BOT", help="the bot that gives hints and reviews (default: master, or else search)"
    )
    parser.add_argument(
        "--quick-handover",
        action="store_true",
        help="when several people share the screen, stop only for one who can play a card, which gives that card away",
    )
    parser.add_argument("--seed", type=int, metavar="S", help="the seed of the first deal (default: random)")
    parser.add_argument("--record", type=Path, metavar="FILE", help=f"where finished games go (default {RECORD_FILE})")
    parser.add_argument(
        "--port",
        type=int,
        default=0,
        metavar="N",
        help="the port to serve on (default: that of the latest game in progress, or a free one)",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the table's address")
    add_game_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym import terminal
    from ludogym.arena._records.records import open_for_records
    from ludogym.envs.setup import make_setup, option_names

    whole_number("--port", arguments.port, 0, 65535)
    if arguments.seed is not None:
        whole_number("--seed", arguments.seed, 0, MAX_SEED)
    options = game_options(arguments)
    if arguments.game is None and (options or arguments.seats):
        raise LudogymError(f"name the game that those options are for: {' or '.join(GAMES)}")
    if arguments.seats:
        if "num_players" in option_names(arguments.game):
            options.setdefault("num_players", len(arguments.seats))
        players = options.get("num_players") or make_setup(arguments.game, **options).num_players
        if len(arguments.seats) != players:
            raise LudogymError(f"--seats names {len(arguments.seats)} for {players} players; give one a seat")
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
    from ludogym._play.adviser import load_judge
    from ludogym._play.record_file import check_record_file, save_record
    from ludogym._play.sitting import PERSON, Player, Sitting, default_seats, seat_bots
    from ludogym.envs.setup import make_setup
    from ludogym.policies._text.cost import announce_calls
    from ludogym.policies.loading import load_policies

    try:
        check_record_file(record_file)
    except LudogymError as error:
        raise LudogymError(f"{error}. The game could not be saved; name another file with --record") from None
    setup = make_setup(arguments.game or list(GAMES)[terminal.pick("Which game?", list(GAMES))], **options)
    load_policies(arguments.bot, setup)
    if arguments.hint is not None:
        load_judge(arguments.hint, setup)
    seats = arguments.seats or default_seats(setup, arguments.bot)
    bots = iter(seat_bots([spec for spec in seats if spec != PERSON], setup))
    players = [Player(PERSON) if spec == PERSON else next(bots) for spec in seats]
    for side, player in zip(setup.seat_sides, players, strict=True):
        print(f"{setup.sides[side]}: {printable(player.name)}")
    announce_calls(seats, setup, each="game")
    sitting = Sitting(setup, players, arguments.seed, adviser=arguments.hint, decoys=not arguments.quick_handover)
    with contextlib.closing(sitting):
        terminal.play(sitting)
        save_record(record_file, sitting.record())
        print(f"Saved in {printable(str(record_file))}.")
    # A program that pipes in its moves expects no further question, unless it has asked for advice.
    if (arguments.hint or (sitting.people and sys.stdin.isatty())) and terminal.offer_review(sitting):
        with progress_bar("Reviewing") as progress:
            review = terminal.review(sitting, progress)
        print(review)


def _in_browser(arguments: argparse.Namespace, options: dict[str, Any], record_file: Path) -> None:
    import webbrowser

    from ludogym._play.adviser import load_judge
    from ludogym._play.record_file import check_record_file
    from ludogym._play.sitting import PERSON
    from ludogym.policies._text.cost import announce_calls
    from ludogym.policies.loading import load_policies
    from ludogym.web.offers import Offer
    from ludogym.web.room import Room
    from ludogym.web.server import LOOPBACK, listen, make_server

    bots = list(dict.fromkeys(spec for spec in (*arguments.bot, *arguments.seats) if spec != PERSON))
    games = [arguments.game] if arguments.game else GAMES
    offers = [
        Offer(game, options, arguments.seats, bots, hint=arguments.hint, quick_handover=arguments.quick_handover)
        for game in games
    ]
    for spec in bots:
        if not any(spec in offer.bots.values() for offer in offers):
            load_policies([spec], offers[0].setup)  # Raises with the cause.
    if arguments.hint is not None and not any(offer.adviser for offer in offers):
        load_judge(arguments.hint, offers[0].setup)  # Raises with the cause.
    for offer in offers:
        for spec in offer.own_bots:
            announce_calls([spec], offer.setup, each=f"game of {offer.guide.title}")
    try:
        check_record_file(record_file)
    except LudogymError as error:
        print(f"Games will not be saved: {printable(str(error))}. Name another file with --record.", file=sys.stderr)
    room = Room(offers, record_file, arguments.seed)
    try:  # Where a page that was left open looks for its game.
        listener = listen(arguments.port or room.last_port())
    except LudogymError:
        listener = listen(arguments.port)
    with listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        server = make_server(room, listener)
        print(
            f"The table is at {address}\nFinished games go to {printable(str(record_file))}. "
            "Ctrl+C stops; games in progress are kept.",
            flush=True,
        )
        if not arguments.no_browser:  # In a thread, since some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            server.run([listener])
