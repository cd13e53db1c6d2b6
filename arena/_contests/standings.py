"""A tournament's result: each bot's rating and the cross-table, worked out from the tables' tallies."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ludogym.arena._contests.shards import Plan
from ludogym.arena._records.records import has_payoffs
from ludogym.arena._stats.by_name import ByName
from ludogym.arena._stats.conduct import Conduct
from ludogym.arena._stats.payoffs import payoff_fields, payoff_sample, without_unused_payoffs
from ludogym.arena._stats.ratings import Meeting, fit_ratings, head_to_head
from ludogym.arena._stats.tally import Tally, estimate_mean
from ludogym.arena._stats.text import conduct_tables, heading, payoff_cells, percent, span, table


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
        faults: Its faults by kind: "illegal", "error", "timeout" and "unreadable".
        retired: At how many tables it failed so often that it was no longer asked.
        usage: A language model's `calls`, and its `prompt_tokens` and `completion_tokens` if known; else None.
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
    faults: dict[str, int] | None = field(default=None, kw_only=True, repr=False, hash=False)
    retired: int | None = field(default=None, kw_only=True, repr=False)
    usage: dict[str, int] | None = field(default=None, kw_only=True, repr=False, hash=False)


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
        seed: The seed that repeats the tournament; None if it is the secret of a league's folder.
        complete: False if a fault or Ctrl-C stopped it.
        bots: A `Rating` for each bot, in the order given, and then for each entrant. A name works as an index too.
        cross_table: Row against column, in that order: a `HeadToHead`, or None where neither won.
        capped_share: The share of games that a cap on turns or rounds cut short.
        options: All the game's options, the deck included.
        anchor: The name of the bot whose rating is 0, if one was chosen.
        paired: Whether each deal was replayed with the seats rotated.
        provenance: Ludogym's `version`, the `seed`, the `options`, and the SHA-256 of the files of the `bots`.
    """

    game: str
    games: int
    tables: int
    seed: int | None
    complete: bool
    bots: list[Rating]
    cross_table: list[list[HeadToHead | None]]
    capped_share: float
    options: dict[str, Any]
    anchor: str | None = None
    paired: bool = True
    provenance: dict[str, Any] | None = field(default=None, repr=False, compare=False)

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
        order = self.best_first()
        paid = [] if self.bots[0].payoff is None else ["Payoff", "95% interval"]
        rows = [
            ["", "Bot", *paid, "Rating", "95% interval", "Wins", *(f"v {place + 1}" for place in range(len(order)))]
        ]
        for place, index in enumerate(order, 1):
            bot = self.bots[index]
            cells = [self.cross_table[index][other] for other in order]
            rating, low, high = (f"{round(value):+}" for value in (bot.rating, bot.low, bot.high))
            interval = "anchor" if bot.name == self.anchor else span(low, high)
            versus = [percent(cell.share) if cell else "-" for cell in cells]
            rows.append([str(place), bot.name, *payoff_cells(bot), rating, interval, percent(bot.win_share), *versus])
        note = "v N: of the wins that went to this bot or to bot N at their shared tables, this bot's share."
        conduct = conduct_tables([self.bots[index] for index in order])
        return "\n\n".join([heading(self), table(rows, left=2), note, *conduct])


def summarise(
    plan: Plan, tallies: Mapping[tuple[int, ...], Tally], conduct: Mapping[str, Conduct], anchor: str | None
) -> TournamentResult:
    """The result, from each table's tally. It lists the bots in the order of `conduct`, which is by name."""
    order = [plan.names.index(name) for name in conduct]
    meetings = []
    won, seats_held, played = np.zeros((3, len(order)))
    for table_bots, tally in tallies.items():
        outcomes = tally.outcomes(plan.setup)
        seated = list(table_bots)
        meetings.append(Meeting(seated, outcomes.bots, outcomes.deals))
        np.add.at(won, seated, outcomes.deals @ outcomes.bots)
        np.add.at(seats_held, seated, tally.games)
        played[seated] += tally.games
    ratings = fit_ratings(meetings, len(order), anchor=None if anchor is None else plan.names.index(anchor))
    shares = (won / np.maximum(seats_held, 1)).tolist()
    own_tables = {bot: [meeting for meeting in meetings if bot in meeting.bots] for bot in order}
    cells = [[head_to_head(own_tables[one], one, other) for other in order] for one in order]
    games = sum(tally.games for tally in tallies.values())

    def rating(bot: int) -> Rating:
        extra = conduct[plan.names[bot]].result_fields()
        if has_payoffs(plan.setup):
            own = (tally for seated, tally in tallies.items() if bot in seated)
            extra |= payoff_fields(estimate_mean(payoff_sample(plan.setup, own, "bot", bot)))
        return Rating(plan.names[bot], *ratings[bot], shares[bot], int(played[bot]), **extra)

    return TournamentResult(
        game=plan.setup.game,
        games=games,
        tables=len(tallies),
        seed=plan.seed,
        complete=games == plan.games * len(tallies),
        bots=ByName(map(rating, order)),
        cross_table=[[HeadToHead(*cell) if cell else None for cell in row] for row in cells],
        capped_share=sum(tally.capped for tally in tallies.values()) / max(games, 1),
        options=plan.setup.options,
        anchor=anchor,
        paired=plan.paired,
    )
