"""A tournament: a match at every table that the bots can form, then ratings and a cross-table."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from ludogym.arena._contests.contestants import check_fault_rules, load_contestants
from ludogym.arena._contests.defaults import DEFAULT_GAMES, DEFAULT_SEED
from ludogym.arena._contests.keywords import entrants_change_defaults, game_options_win
from ludogym.arena._contests.referee import OnFault
from ludogym.arena._contests.running import MAX_GAMES, Progress, all_options, check_bots, check_run, pick_seed
from ludogym.arena._contests.season import Season
from ludogym.arena._contests.standings import (
    HeadToHead as HeadToHead,
    Rating as Rating,
    TournamentResult as TournamentResult,
)
from ludogym.arena._league.entrants import find_entrants
from ludogym.arena._league.folder import Rules
from ludogym.arena._records.records import MAX_NAME, FilePath
from ludogym.envs.errors import LudogymError, one_of, shown, whole_number
from ludogym.envs.setup import make_setup
from ludogym.policies._forms import labelled
from ludogym.policies._text.cost import announce_calls

MAX_BOTS = 64
MAX_TABLES = 5000


@game_options_win
@entrants_change_defaults
def tournament(
    game: str,
    bots: Sequence[Any] | Mapping[str, Any] = (),
    games: int = DEFAULT_GAMES,
    seed: int | None = DEFAULT_SEED,
    record: FilePath | None = None,
    progress: Progress | None = None,
    ray: str | None = None,
    workers: int | None = None,
    *,
    anchor: Any = None,
    paired: bool = True,
    on_fault: OnFault = "stop",
    move_seconds: float | None = None,
    entrants: FilePath | None = None,
    out: FilePath | None = None,
    game_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> TournamentResult:
    """Play a match at each table that the bots can form, and rate them. It stops as `match` does.

    Args:
        game: The game's name.
        bots: A list of bots in any form, or a dict of them by label. With the entrants, there are 2 to 64.
        games: How many games to play at each table.
        seed: As for `match`. With `out`, a secret seed is kept in that folder, and is not reported.
        record: As for `match`.
        progress: As for `match`.
        ray: As for `match`.
        workers: As for `match`.
        anchor: One of the bots, by its label or as it was given. Its rating is 0, and the others' intervals are those
            of their distance from it. By default the ratings average 0.
        paired: As for `match`.
        on_fault: As for `match`.
        move_seconds: As for `match`.
        entrants: A folder of other people's bots: each `.py`, `.safetensors`, `.onnx` or executable file is one, named
            after its file. The defaults then become `on_fault="forfeit", move_seconds=1, paired=False, seed=None`.
        out: A league's folder. It keeps each table's result and each bot's log, and gets `leaderboard.html`. Only the
            tables that it lacks are played, such as those of a new or changed bot.
        game_options: As for `match`.
        **options: The game's options, such as `num_players`.

    Returns:
        Ratings with 95% intervals, and a cross-table.
    """
    default = "games" if games is DEFAULT_GAMES else None
    given = check_bots(bots)
    setup = make_setup(game, **all_options(options, game_options))
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = None if seed is None and out is not None else pick_seed(seed)
    check_run(record, progress, ray, workers)
    paired = one_of("paired", paired, (True, False))
    on_fault, move_seconds = check_fault_rules(on_fault, move_seconds)
    bots = given if entrants is None else [*given, *find_entrants(entrants)]
    tables = _checked_seatings(len(bots), setup.num_players, games)
    loaded = load_contestants(bots, setup, on_fault, move_seconds)
    loaded = loaded._replace(names=_distinct(loaded.names))
    anchor = None if anchor is None else _anchor_name(anchor, bots, loaded.names)
    rules = Rules(setup.game, setup.options, games, seed, paired, on_fault, move_seconds)
    season = Season(setup, rules, bots, loaded, tables, num_entrants=len(bots) - len(given), anchor=anchor)
    if default:  # This refuses a language model before a folder is made for that number of games.
        announce_calls(season.seated_policies(tables), setup, games, default=default)
    return season.play(out, record, progress, ray, workers)


def _checked_seatings(num_bots: int, seats: int, games: int) -> list[tuple[int, ...]]:
    whole_number("the number of bots in a tournament", num_bots, 2, MAX_BOTS)
    if seats < 2:
        raise LudogymError("a tournament needs at least 2 players at a table; a match takes one")
    tables = seatings(num_bots, seats)
    if games * len(tables) > MAX_GAMES:
        raise LudogymError(f"{len(tables):,} tables of {games:,} games pass the limit of {MAX_GAMES:,} games")
    return tables


def seatings(num_bots: int, seats: int) -> list[tuple[int, ...]]:
    """Every way round the table, since it matters who plays after whom; rotations count as one.

    A bot takes more than one seat only when there are too few, and then every bot is at every table.
    """
    bots = range(num_bots)
    orders = itertools.permutations(bots, seats) if num_bots >= seats else itertools.product(bots, repeat=seats)
    full = (order for order in orders if len(set(order)) == min(num_bots, seats))
    unique = (order for order in full if order == min(order[turn:] + order[:turn] for turn in range(seats)))
    tables = list(itertools.islice(unique, MAX_TABLES + 1))
    if len(tables) > MAX_TABLES:
        raise LudogymError(f"{num_bots} bots form more than {MAX_TABLES:,} tables of {seats}: use fewer bots or seats")
    return tables


def _distinct(names: Sequence[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        numbered = (f"{name[: MAX_NAME - 5]} #{number}" for number in itertools.count(2))
        taken.append(next(label for label in itertools.chain([name], numbered) if label not in taken))
    return taken


def _anchor_name(anchor: Any, bots: Sequence[Any], names: Sequence[str]) -> str:
    """A name in the result wins over a bot as it was given, such as "learned" for the version that it stands for."""
    label, wanted = labelled(anchor)
    given = [labelled(bot).bot for bot in bots]
    by_name = [name for name in names if isinstance(anchor, str) and name in (anchor, label, wanted)]
    as_given = [
        name
        for name, bot in zip(names, given, strict=True)
        if bot is wanted or (isinstance(bot, str) and bot == wanted)
    ]
    if not (found := by_name or as_given):
        raise LudogymError(
            f"the anchor must be one of the bots ({', '.join(names)}), not {shown(anchor)}", subject="anchor"
        )
    return found[0]
