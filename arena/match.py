"""A match: one bot a seat, each deal replayed with the seats rotated.

It matters whom a bot plays after, so the deals also take turns through every order round the table.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ludogym.arena.records import FilePath, today
from ludogym.arena.running import DEFAULT_GAMES, MAX_GAMES, Progress, check_bots, load_bots, run
from ludogym.arena.shards import Lineup, Plan
from ludogym.arena.tally import Tally, estimate_share
from ludogym.arena.text import heading, percent, span, table
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import MAX_SEED, LudogymError, shown, whole_number
from ludogym.envs.setup import make_setup


@dataclass(frozen=True)
class Score:
    """A share of the wins, with its 95% interval."""

    name: str
    win_share: float
    low: float
    high: float


@dataclass(frozen=True)
class SideScore(Score):
    seat: int | None  # None for a dummy.


@dataclass(frozen=True)
class MatchResult:
    game: str
    games: int
    seed: int
    complete: bool  # False if a fault or Ctrl-C stopped the match.
    bots: list[Score]  # In the order given.
    sides: list[SideScore]  # The seats and the dummies, whichever bot sat there.
    capped_share: float  # Of the games, those that reached the cap on turns or rounds.
    options: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        def row(label: str, score: Score) -> list[str]:
            return [label, percent(score.win_share), span(percent(score.low), percent(score.high))]

        def place(side: SideScore) -> str:
            return f"{side.name} ({'dummy' if side.seat is None else f'seat {side.seat}'})"

        rows = [
            ["Bot", "Wins", "95% interval"],
            *(row(bot.name, bot) for bot in self.bots),
            [],
            ["Side", "Wins", "95% interval"],
            *(row(place(side), side) for side in self.sides),
        ]
        return f"{heading(self)}\n\n{table(rows)}"


def match(
    game: str,
    bots: Sequence[Any],
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    record: FilePath | None = None,
    progress: Progress | None = None,
    ray: str | None = None,
    workers: int | None = None,
    **options: Any,
) -> MatchResult:
    """Play exactly `games` games between `bots`: names, files or policy objects, one a seat.

    The games are added to the file `record`, and `progress(done, total)` is called as they finish. A bot's fault
    raises BotFault and Ctrl-C raises Interrupted; both carry the finished games' `result`. `ray` and `workers` spread
    the games over a cluster, with the same result.
    """
    bots = check_bots(bots)
    games, seed = whole_number("games", games, 1, MAX_GAMES), whole_number("seed", seed, 0, MAX_SEED)
    if (seats := options.pop("num_players", None)) not in (None, len(bots)):
        raise LudogymError(f"a match takes one bot a seat: {count_of(len(bots), 'bot')} for {shown(seats)} players")
    try:
        setup = make_setup(game, num_players=len(bots), **options)
    except LudogymError as error:
        hint = f"; a match takes one bot a seat, and got {len(bots)}" if error.subject == "num_players" else ""
        raise LudogymError(f"{error}{hint}") from None
    policies, names = load_bots(bots, setup)
    lineups = [Lineup(tuple(range(len(bots))))]
    plan = Plan(setup, policies, names, lineups, games, seed, None if record is None else today())
    return run(plan, lambda tallies: _summarise(plan, tallies[0]), record, progress, ray, workers)


def _summarise(plan: Plan, tally: Tally) -> MatchResult:
    setup, outcomes = plan.setup, tally.outcomes(plan.setup)
    seats = {side: seat for seat, side in enumerate(setup.seat_sides)}
    bots = [
        Score(name, *estimate_share(outcomes.bots[:, bot], outcomes.games, outcomes.deals))
        for bot, name in enumerate(plan.names)
    ]
    sides = [
        SideScore(name, *estimate_share(outcomes.sides[:, side], outcomes.games, outcomes.deals), seats.get(side))
        for side, name in enumerate(setup.sides)
    ]
    capped, complete = tally.capped / max(tally.games, 1), tally.games == plan.games
    return MatchResult(setup.game, tally.games, plan.seed, complete, bots, sides, capped, setup.options)
