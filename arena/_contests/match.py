"""A match: one bot a seat, each deal replayed with the seats rotated.

It matters whom a bot plays after, so the deals also take turns through every order round the table.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any

from ludogym.arena._contests.contestants import check_fault_rules, close_processes, load_contestants
from ludogym.arena._contests.keywords import game_options_win
from ludogym.arena._contests.referee import OnFault
from ludogym.arena._contests.running import (
    DEFAULT_GAMES,
    MAX_GAMES,
    Progress,
    all_options,
    check_bots,
    check_run,
    pick_seed,
    run,
    setup_for_seats,
)
from ludogym.arena._contests.shards import Lineup, Plan, Played
from ludogym.arena._league.logs import StderrLogs
from ludogym.arena._records.records import FilePath, has_payoffs, today
from ludogym.arena._stats.by_name import ByName
from ludogym.arena._stats.conduct import Conduct
from ludogym.arena._stats.payoffs import Whose, payoff_fields, payoff_sample, without_unused_payoffs
from ludogym.arena._stats.sequential import DEFAULT_MARGIN, Verdict, decide, estimate_at_any_time
from ludogym.arena._stats.tally import Sample, Tally, estimate_mean
from ludogym.arena._stats.text import conduct_tables, heading, payoff_cells, percent, signed, span, table
from ludogym.envs.errors import LudogymError, one_of, printable, shown, whole_number
from ludogym.policies._adapters._processes.child import launcher
from ludogym.policies._provenance import provenance
from ludogym.policies._text.cost import announce_calls


@dataclass(frozen=True)
class Score:
    """How one bot did in a match.

    Attributes:
        name: Its label or name.
        win_share: Its share of the wins. A shared win is split evenly.
        low: The lower end of that share's 95% interval.
        high: The upper end.
        payoff: Its mean payoff a game, in a game with payoffs of its own; else None.
        payoff_low: The lower end of that mean's 95% interval.
        payoff_high: The upper end.
        faults: A bot's faults by kind: "illegal", "error", "timeout" and "unreadable". None for a side.
        retired: 1 if the bot failed so often that it was no longer asked, else 0. None for a side.
        usage: A language model's `calls`, and its `prompt_tokens` and `completion_tokens` if known; else None.
    """

    name: str
    win_share: float
    low: float
    high: float
    payoff: float | None = field(default=None, kw_only=True, repr=False)
    payoff_low: float | None = field(default=None, kw_only=True, repr=False)
    payoff_high: float | None = field(default=None, kw_only=True, repr=False)
    faults: dict[str, int] | None = field(default=None, kw_only=True, repr=False, hash=False)
    retired: int | None = field(default=None, kw_only=True, repr=False)
    usage: dict[str, int] | None = field(default=None, kw_only=True, repr=False, hash=False)


@dataclass(frozen=True)
class SideScore(Score):
    """The `Score` of a seat or a dummy, whichever bot sat there.

    Attributes:
        seat: The seat, or None for a dummy.
    """

    seat: int | None


@dataclass(frozen=True)
class Lead:
    """What a verdict rests on: the first bot's win share, or its payoff, less the mean of the seated bots.

    Attributes:
        value: The lead over the games played.
        low: The lower end of its 95% interval, which is valid whenever the match stops.
        high: The upper end.
        margin: How near 0 the whole interval must lie for "level".
    """

    value: float
    low: float
    high: float
    margin: float


@dataclass(frozen=True)
class MatchResult:
    """What `match` found. Printing it gives the command's output.

    Attributes:
        game: The game's name.
        games: How many games were finished.
        seed: The seed that repeats the match.
        complete: False if a fault or Ctrl-C stopped it.
        bots: A `Score` for each bot, in the order given. A name works as an index too.
        sides: A `SideScore` for each seat and dummy.
        capped_share: The share of games that a cap on turns or rounds cut short.
        options: All the game's options, the deck included.
        verdict: With `until_decided`, whether the first bot is "better", "worse" or "level"; None if undecided.
        lead: With `until_decided`, the `Lead` behind the verdict; else None.
        paired: Whether each deal was replayed with the seats rotated.
        provenance: Ludogym's `version`, the `seed`, the `options`, and the SHA-256 of the files of the `bots`.
    """

    game: str
    games: int
    seed: int
    complete: bool
    bots: list[Score]
    sides: list[SideScore]
    capped_share: float
    options: dict[str, Any]
    verdict: Verdict | None = None
    lead: Lead | None = None
    paired: bool = True
    provenance: dict[str, Any] | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain types.

        Returns:
            What `--json` prints.
        """
        return asdict(self, dict_factory=without_unused_payoffs)

    def __str__(self) -> str:
        def row(label: str, score: Score) -> list[str]:
            cells = [label, percent(score.win_share), span(percent(score.low), percent(score.high))]
            return [*cells, *(payoff_cells(score) or [""] * len(paid))]

        def place(side: SideScore) -> str:
            return f"{side.name} ({'dummy' if side.seat is None else f'seat {side.seat}'})"

        paid = [] if self.bots[0].payoff is None else ["Payoff", "95% interval"]
        rows = [
            ["Bot", "Wins", "95% interval", *paid],
            *(row(bot.name, bot) for bot in self.bots),
            [],
            ["Side", "Wins", "95% interval", *paid],
            *(row(place(side), side) for side in self.sides),
        ]
        verdict = [self._verdict_in_words(self.lead)] if self.lead else []
        return "\n\n".join([heading(self), table(rows), *conduct_tables(self.bots), *verdict])

    def _verdict_in_words(self, lead: Lead) -> str:
        name = printable(self.bots[0].name)
        paid = self.bots[0].payoff is not None
        value, low, high = (signed(each) if paid else f"{each:+.1%}" for each in (lead.value, lead.low, lead.high))
        margin = f"{lead.margin:g}" if paid else f"{100 * lead.margin:g}%"
        finding = {
            "better": f"Verdict: {name} is better.",
            "worse": f"Verdict: {name} is worse.",
            "level": f"Verdict: {name} is level, within {margin}.",
            None: f"No verdict on {name}{': allow more games, or a wider margin' if self.complete else ''}.",
        }[self.verdict]
        return f"{finding} Its {'payoff' if paid else 'win share'} less the bots' mean is {value} ({span(low, high)})."


@game_options_win
def match(
    game: str,
    bots: Sequence[Any] | Mapping[str, Any],
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    record: FilePath | None = None,
    progress: Progress | None = None,
    ray: str | None = None,
    workers: int | None = None,
    *,
    until_decided: bool = False,
    margin: float = DEFAULT_MARGIN,
    paired: bool = True,
    on_fault: OnFault = "stop",
    move_seconds: float | None = None,
    game_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> MatchResult:
    """Play bots against each other, one a seat.

    By default a bot's fault raises `BotFault`. Ctrl-C raises `Interrupted`. Both carry the finished games' `result`.

    Args:
        game: The game's name.
        bots: A list of bots in any form, or a dict of them by label.
        games: How many games to play; with `until_decided`, the most.
        seed: One seed gives one result. None draws a secret one, which the result reports.
        record: A file to add every game to.
        progress: Called with `(done, total)` as games finish.
        ray: "local", "auto" or "HOST:PORT" spreads the games over a Ray cluster, with the same result.
        workers: How many of Ray's workers play at once; by default one for each CPU.
        until_decided: Stop once the first bot is shown better or worse than the mean of the seated bots, or level with
            it. Every interval is then one that stays valid whenever the match stops.
        margin: How near that mean counts as level: in win share, or in payoff if the game has its own.
        paired: Replay each deal with the seats rotated. False deals afresh for every game, for bots that are not
            trusted to forget.
        on_fault: What follows when a bot raises, hangs, or gives no legal move. "stop" ends the match, "forfeit" costs
            the bot that game, and "random" makes a random legal move for it.
        move_seconds: The limit for a move. With it, each bot that is your own code runs in a process of its own.
        game_options: The game's options as a dict, for one whose name is taken by an argument above.
        **options: The game's options, such as `deck`.

    Returns:
        Each bot's and each side's share of the wins, with 95% intervals.
    """
    default = "games" if games is DEFAULT_GAMES else None
    bots = check_bots(bots)
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = pick_seed(seed)
    check_run(record, progress, ray, workers)
    until_decided = one_of("until_decided", until_decided, (False, True))
    paired = one_of("paired", paired, (True, False))
    on_fault, move_seconds = check_fault_rules(on_fault, move_seconds)
    setup = setup_for_seats(game, len(bots), all_options(options, game_options))
    if until_decided and len(bots) < 2:
        raise LudogymError("a verdict compares the first bot with the others, so it needs at least 2")
    margin = _checked_margin(margin, until_decided, math.inf if has_payoffs(setup) else 1)
    loaded = load_contestants(bots, setup, on_fault, move_seconds)
    announce_calls(loaded.policies, setup, games, default=default)
    logs = StderrLogs()
    with ExitStack() as stack:
        stack.enter_context(launcher.held())
        stack.callback(close_processes, loaded.policies)
        plan = Plan(
            setup,
            loaded.policies,
            loaded.names,
            [Lineup(tuple(range(len(bots))))],
            games,
            seed,
            None if record is None else today(),
            paired,
            until_decided,
            on_fault=on_fault,
            barred=loaded.try_out(range(len(bots)), setup, on_fault, logs, plays=False),
        )
        judge = _Judge(plan, margin, provenance(setup, seed, bots, loaded.names))
        return run(plan, judge.summarise, record, progress, ray, workers, enough=judge.is_decided, logs=logs)


def _checked_margin(margin: Any, until_decided: bool, limit: float) -> float:
    if isinstance(margin, bool) or not isinstance(margin, Real) or not 0 <= float(margin) < limit:
        kind = "a share of the wins from 0 to below 1, such as 0.01" if limit == 1 else "a payoff of 0 or more"
        raise LudogymError(f"margin must be {kind}, not {shown(margin)}", subject="margin")
    if margin != DEFAULT_MARGIN and not until_decided:
        raise LudogymError("a margin is for a verdict: add --until-decided (until_decided=True in Python)")
    return float(margin)


class _Judge:
    """Seeks a verdict at the plan's pauses, and turns the tally into the result."""

    def __init__(self, plan: Plan, margin: float, provenance: dict[str, Any]) -> None:
        self.plan = plan
        self._margin = margin
        self._provenance = provenance
        self._pauses = set(plan.pauses())
        self._verdict: Verdict | None = None

    def is_decided(self, played: Played, tally: Tally) -> bool:
        deals = played.shard.deals.stop
        whole = tally.games == deals * self.plan.setup.num_players and played.stop is None  # A stop leaves gaps.
        if deals in self._pauses and whole:
            self._verdict = decide(self._lead(tally), self._margin)
        return self._verdict is not None

    def summarise(self, tallies: Sequence[Tally]) -> MatchResult:
        (tally,) = tallies
        plan = self.plan
        setup = plan.setup
        outcomes = tally.outcomes(setup)
        estimate = estimate_at_any_time if plan.until_decided else estimate_mean

        def wins(totals: Any) -> tuple[float, float, float]:
            return estimate(Sample(totals, outcomes.games, outcomes.deals))

        def paid(whose: Whose, index: int | None) -> dict[str, Any]:
            if index is None or not has_payoffs(setup):
                return {}
            return payoff_fields(estimate(payoff_sample(setup, tallies, whose, index)))

        def score(bot: int) -> Score:
            conduct = tally.conduct.get(bot, Conduct()).result_fields()
            share, low, high = wins(outcomes.bots[:, bot])
            return Score(plan.names[bot], share, low, high, **paid("bot", bot), **conduct)

        seats = {side: seat for seat, side in enumerate(setup.seat_sides)}
        return MatchResult(
            game=setup.game,
            games=tally.games,
            seed=plan.seed,
            complete=tally.games == plan.games or self._verdict is not None,
            bots=ByName(map(score, range(len(plan.names)))),
            sides=ByName(
                SideScore(name, *wins(outcomes.sides[:, side]), seats.get(side), **paid("seat", seats.get(side)))
                for side, name in enumerate(setup.sides)
            ),
            capped_share=tally.capped / max(tally.games, 1),
            options=setup.options,
            verdict=self._verdict,
            lead=Lead(*estimate(self._lead(tally)), self._margin) if plan.until_decided else None,
            paired=plan.paired,
            provenance=self._provenance,
        )

    def _lead(self, tally: Tally) -> Sample:
        setup = self.plan.setup
        if has_payoffs(setup):
            return payoff_sample(setup, [tally], "lead")
        outcomes = tally.outcomes(setup)
        even = 1 / setup.num_players
        return Sample(outcomes.bots[:, 0] - outcomes.bots.mean(1), outcomes.games, outcomes.deals, -even, 1 - even)
