"""A tournament: a match at every table that the bots can form, then ratings and a cross-table."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ludogym.arena._contests.keywords import game_options_win
from ludogym.arena._contests.running import DEFAULT_GAMES, MAX_GAMES, Progress, check_bots, load_bots, pick_seed, run
from ludogym.arena._contests.shards import Lineup, Plan
from ludogym.arena._records.records import MAX_NAME, FilePath, has_payoffs, today
from ludogym.arena._stats.payoffs import payoff_fields, payoff_sample, without_unused_payoffs
from ludogym.arena._stats.ratings import Meeting, fit_ratings, head_to_head
from ludogym.arena._stats.tally import Tally, estimate_mean
from ludogym.arena._stats.text import heading, payoff_cells, percent, span, table
from ludogym.envs.errors import LudogymError, one_of, shown, whole_number
from ludogym.envs.setup import make_setup
from ludogym.policies._forms import labelled

MAX_BOTS = 64
MAX_TABLES = 5000


@dataclass(frozen=True)
class Rating:
    """How one bot did in a tournament.

    Attributes:
        name: Its label or name.
        rating: On the Elo scale, where the anchor is 0, or else the bots' average.
        low: The lower end of the rating's 95% interval.
        high: The upper end.
        win_share: Its share of the wins, over all the seats that it held.
        games: How many games it played in.
        payoff: Its mean payoff for each seat held, in a game with payoffs of its own; else None.
        payoff_low: The lower end of that mean's 95% interval.
        payoff_high: The upper end.
    """

    name: str
    rating: float
    low: float
    high: float
    win_share: float
    games: int
    payoff: float | None = field(default=None, kw_only=True, repr=False)
    payoff_low: float | None = field(default=None, kw_only=True, repr=False)
    payoff_high: float | None = field(default=None, kw_only=True, repr=False)


@dataclass(frozen=True)
class HeadToHead:
    """A cell of the cross-table.

    Attributes:
        share: Of the wins that went to either of two bots at their shared tables, the first one's share.
        low: The lower end of its 95% interval.
        high: The upper end.
    """

    share: float
    low: float
    high: float


@dataclass(frozen=True)
class TournamentResult:
    """What `tournament` found. Printing it gives the command's output.

    Attributes:
        game: The game's name.
        games: How many games were finished, over all tables.
        tables: How many tables the bots formed.
        seed: The seed that repeats the tournament.
        complete: False if a fault or Ctrl-C stopped it.
        bots: A `Rating` for each bot, in the order given.
        cross_table: Row against column, in that order: a `HeadToHead`, or None where neither won.
        capped_share: The share of games that a cap on turns or rounds cut short.
        options: All the game's options, the deck included.
        anchor: The name of the bot whose rating is 0, if one was chosen.
        paired: Whether each deal was replayed with the seats rotated.
    """

    game: str
    games: int
    tables: int
    seed: int
    complete: bool
    bots: list[Rating]
    cross_table: list[list[HeadToHead | None]]
    capped_share: float
    options: dict[str, Any]
    anchor: str | None = None
    paired: bool = True

    def to_dict(self) -> dict[str, Any]:
        """The result in plain types.

        Returns:
            What `--json` prints.
        """
        return asdict(self, dict_factory=without_unused_payoffs)

    def best_first(self) -> list[int]:
        """Rank the bots by rating, or by payoff in a game that has its own.

        Returns:
            Their places in `bots`.
        """
        merits = [bot.rating if bot.payoff is None else bot.payoff for bot in self.bots]
        return sorted(range(len(self.bots)), key=lambda bot: (-round(merits[bot], 6), self.bots[bot].name))

    def __str__(self) -> str:
        order, paid = self.best_first(), [] if self.bots[0].payoff is None else ["Payoff", "95% interval"]
        rows = [
            ["", "Bot", *paid, "Rating", "95% interval", "Wins", *(f"v {place + 1}" for place in range(len(order)))]
        ]
        for place, index in enumerate(order, 1):
            bot, cells = self.bots[index], [self.cross_table[index][other] for other in order]
            rating, low, high = (f"{round(value):+}" for value in (bot.rating, bot.low, bot.high))
            interval = "anchor" if bot.name == self.anchor else span(low, high)
            versus = [percent(cell.share) if cell else "-" for cell in cells]
            rows.append([str(place), bot.name, *payoff_cells(bot), rating, interval, percent(bot.win_share), *versus])
        note = "v N: of the wins that went to this bot or to bot N at their shared tables, this bot's share."
        return f"{heading(self)}\n\n{table(rows, left=2)}\n\n{note}"


@game_options_win
def tournament(
    game: str,
    bots: Sequence[Any] | Mapping[str, Any],
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    record: FilePath | None = None,
    progress: Progress | None = None,
    ray: str | None = None,
    workers: int | None = None,
    *,
    anchor: Any = None,
    paired: bool = True,
    game_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> TournamentResult:
    """Play a match at each table that the bots can form, and rate them. It stops as `match` does.

    Args:
        game: The game's name.
        bots: A list of 2 to 64 bots in any form, or a dict of them by label.
        games: How many games to play at each table.
        seed: As for `match`.
        record: As for `match`.
        progress: As for `match`.
        ray: As for `match`.
        workers: As for `match`.
        anchor: One of the bots, by its label or as it was given. Its rating is 0, and the others' intervals are those
            of their distance from it. By default the ratings average 0.
        paired: As for `match`.
        game_options: As for `match`.
        **options: The game's options, such as `num_players`.

    Returns:
        Ratings with 95% intervals, and a cross-table.
    """
    bots, setup = check_bots(bots), make_setup(game, **{**options, **(game_options or {})})
    games, seed = whole_number("games", games, 1, MAX_GAMES), pick_seed(seed)
    paired = one_of("paired", paired, (True, False))
    whole_number("the number of bots in a tournament", len(bots), 2, MAX_BOTS)
    if setup.num_players < 2:
        raise LudogymError("a tournament needs at least 2 players at a table; a match takes one")
    tables = seatings(len(bots), setup.num_players)
    if games * len(tables) > MAX_GAMES:
        raise LudogymError(f"{len(tables):,} tables of {games:,} games pass the limit of {MAX_GAMES:,} games")
    policies, given = load_bots(bots, setup)
    given = _distinct(given)
    anchor = None if anchor is None else _anchor_name(anchor, bots, given)
    # Tables and deals follow from the names, so the order in which the bots are listed changes nothing.
    names = sorted(given)
    lineups = [Lineup(seated, _stream([names[bot] for bot in seated]), fixed_order=True) for seated in tables]
    policies = [policies[given.index(name)] for name in names]
    plan = Plan(setup, policies, names, lineups, games, seed, None if record is None else today(), paired)
    order = [names.index(name) for name in given]
    return run(plan, lambda tallies: _summarise(plan, tallies, order, anchor), record, progress, ray, workers)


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


def _stream(names: Sequence[str]) -> tuple[int, ...]:
    return (int.from_bytes(hashlib.sha256("\n".join(names).encode()).digest()[:8]),)


def _summarise(plan: Plan, tallies: Sequence[Tally], order: Sequence[int], anchor: str | None) -> TournamentResult:
    meetings, (won, seats_held, played) = [], np.zeros((3, len(order)))
    for lineup, tally in zip(plan.lineups, tallies, strict=True):
        outcomes, seated = tally.outcomes(plan.setup), list(lineup.bots)
        meetings.append(Meeting(seated, outcomes.bots, outcomes.deals))
        np.add.at(won, seated, outcomes.deals @ outcomes.bots)
        np.add.at(seats_held, seated, tally.games)
        played[seated] += tally.games
    ratings = fit_ratings(meetings, len(order), anchor=None if anchor is None else plan.names.index(anchor))
    shares = (won / np.maximum(seats_held, 1)).tolist()
    own_tables = {bot: [meeting for meeting in meetings if bot in meeting.bots] for bot in order}
    cells = [[head_to_head(own_tables[one], one, other) for other in order] for one in order]
    games = sum(tally.games for tally in tallies)

    def paid(bot: int) -> dict[str, float]:
        if not has_payoffs(plan.setup):
            return {}
        own = (tally for lineup, tally in zip(plan.lineups, tallies, strict=True) if bot in lineup.bots)
        return payoff_fields(estimate_mean(payoff_sample(plan.setup, own, "bot", bot)))

    return TournamentResult(
        game=plan.setup.game,
        games=games,
        tables=len(tallies),
        seed=plan.seed,
        complete=games == plan.games * len(tallies),
        bots=[Rating(plan.names[bot], *ratings[bot], shares[bot], int(played[bot]), **paid(bot)) for bot in order],
        cross_table=[[HeadToHead(*cell) if cell else None for cell in row] for row in cells],
        capped_share=sum(tally.capped for tally in tallies) / max(games, 1),
        options=plan.setup.options,
        anchor=anchor,
        paired=plan.paired,
    )
