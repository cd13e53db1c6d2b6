"""A tournament: a match at every table that the bots can form, then ratings and a cross-table."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ludogym.arena.ratings import Meeting, fit_ratings, head_to_head
from ludogym.arena.records import MAX_NAME, FilePath, today
from ludogym.arena.running import DEFAULT_GAMES, MAX_GAMES, Progress, check_bots, load_bots, run
from ludogym.arena.shards import Lineup, Plan
from ludogym.arena.tally import Tally
from ludogym.arena.text import heading, percent, span, table
from ludogym.envs.errors import MAX_SEED, LudogymError, whole_number
from ludogym.envs.setup import make_setup

MAX_BOTS = 64
MAX_TABLES = 5000


@dataclass(frozen=True)
class Rating:
    """On the Elo scale, with the bots' average at 0, and its 95% interval."""

    name: str
    rating: float
    low: float
    high: float
    win_share: float  # Over all the seats that it held.
    games: int


@dataclass(frozen=True)
class HeadToHead:
    """Of the wins that went to either of two bots at their shared tables, the first one's share."""

    share: float
    low: float
    high: float


@dataclass(frozen=True)
class TournamentResult:
    game: str
    games: int  # Over all tables.
    tables: int
    seed: int
    complete: bool  # False if a fault or Ctrl-C stopped the tournament.
    bots: list[Rating]  # In the order given.
    cross_table: list[list[HeadToHead | None]]  # Row against column, in the same order.
    capped_share: float
    options: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def best_first(self) -> list[int]:
        """The bots' places in `bots`, by falling rating."""
        return sorted(range(len(self.bots)), key=lambda bot: (-round(self.bots[bot].rating, 6), self.bots[bot].name))

    def __str__(self) -> str:
        order = self.best_first()
        rows = [["", "Bot", "Rating", "95% interval", "Wins", *(f"v {place}" for place in range(1, len(order) + 1))]]
        for place, index in enumerate(order, 1):
            bot, cells = self.bots[index], [self.cross_table[index][other] for other in order]
            rating, low, high = (f"{round(value):+}" for value in (bot.rating, bot.low, bot.high))
            versus = [percent(cell.share) if cell else "-" for cell in cells]
            rows.append([str(place), bot.name, rating, span(low, high), percent(bot.win_share), *versus])
        note = "v N: of the wins that went to this bot or to bot N at their shared tables, this bot's share."
        return f"{heading(self)}\n\n{table(rows, left=2)}\n\n{note}"


def tournament(
    game: str,
    bots: Sequence[Any],
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    record: FilePath | None = None,
    progress: Progress | None = None,
    ray: str | None = None,
    workers: int | None = None,
    **options: Any,
) -> TournamentResult:
    """Play `games` games at each table that `bots` can form. The other arguments, and the errors, are `match`'s."""
    bots, setup = check_bots(bots), make_setup(game, **options)
    games, seed = whole_number("games", games, 1, MAX_GAMES), whole_number("seed", seed, 0, MAX_SEED)
    whole_number("the number of bots in a tournament", len(bots), 2, MAX_BOTS)
    if setup.num_players < 2:
        raise LudogymError("a tournament needs at least 2 players at a table; a match takes one")
    tables = seatings(len(bots), setup.num_players)
    if games * len(tables) > MAX_GAMES:
        raise LudogymError(f"{len(tables):,} tables of {games:,} games pass the limit of {MAX_GAMES:,} games")
    policies, given = load_bots(bots, setup)
    given = _distinct(given)
    # Tables and deals follow from the names, so the order in which the bots are listed changes nothing.
    names = sorted(given)
    lineups = [Lineup(seated, _stream([names[bot] for bot in seated]), fixed_order=True) for seated in tables]
    policies = [policies[given.index(name)] for name in names]
    plan = Plan(setup, policies, names, lineups, games, seed, None if record is None else today())
    order = [names.index(name) for name in given]
    return run(plan, lambda tallies: _summarise(plan, tallies, order), record, progress, ray, workers)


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


def _stream(names: Sequence[str]) -> tuple[int, ...]:
    return (int.from_bytes(hashlib.sha256("\n".join(names).encode()).digest()[:8]),)


def _summarise(plan: Plan, tallies: Sequence[Tally], order: Sequence[int]) -> TournamentResult:
    meetings, (won, seats_held, played) = [], np.zeros((3, len(order)))
    for lineup, tally in zip(plan.lineups, tallies, strict=True):
        outcomes, seated = tally.outcomes(plan.setup), list(lineup.bots)
        meetings.append(Meeting(seated, outcomes.bots, outcomes.deals))
        np.add.at(won, seated, outcomes.deals @ outcomes.bots)
        np.add.at(seats_held, seated, tally.games)
        played[seated] += tally.games
    ratings, shares = fit_ratings(meetings, len(order)), (won / np.maximum(seats_held, 1)).tolist()
    own_tables = {bot: [meeting for meeting in meetings if bot in meeting.bots] for bot in order}
    cells = [[head_to_head(own_tables[one], one, other) for other in order] for one in order]
    games = sum(tally.games for tally in tallies)
    return TournamentResult(
        game=plan.setup.game,
        games=games,
        tables=len(tallies),
        seed=plan.seed,
        complete=games == plan.games * len(tallies),
        bots=[Rating(plan.names[bot], *ratings[bot], shares[bot], int(played[bot])) for bot in order],
        cross_table=[[HeadToHead(*cell) if cell else None for cell in row] for row in cells],
        capped_share=sum(tally.capped for tally in tallies) / max(games, 1),
        options=plan.setup.options,
    )
