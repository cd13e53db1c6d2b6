"""A tournament: a match at every table that the bots can form, then ratings and a cross-table."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from ludogym.arena._contests.contestants import Contestants, check_fault_rules, close_processes, load_contestants
from ludogym.arena._contests.defaults import DEFAULT_GAMES, DEFAULT_SEED
from ludogym.arena._contests.keywords import entrants_change_defaults, game_options_win
from ludogym.arena._contests.referee import OnFault
from ludogym.arena._contests.running import MAX_GAMES, Progress, all_options, check_bots, check_run, pick_seed, run
from ludogym.arena._contests.shards import Lineup, Plan
from ludogym.arena._league.entrants import find_entrants
from ludogym.arena._league.fingerprints import fingerprint
from ludogym.arena._league.folder import Rules, open_league
from ludogym.arena._league.logs import StderrLogs
from ludogym.arena._league.tables import StoredTable
from ludogym.arena._records.records import MAX_NAME, FilePath, has_payoffs, today
from ludogym.arena._stats.by_name import ByName
from ludogym.arena._stats.conduct import Conduct
from ludogym.arena._stats.payoffs import payoff_fields, payoff_sample, without_unused_payoffs
from ludogym.arena._stats.ratings import Meeting, fit_ratings, head_to_head
from ludogym.arena._stats.tally import Tally, estimate_mean
from ludogym.arena._stats.text import conduct_tables, heading, payoff_cells, percent, span, table
from ludogym.envs.errors import LudogymError, one_of, shown, whole_number
from ludogym.envs.setup import make_setup
from ludogym.policies._adapters._processes.child import launcher
from ludogym.policies._forms import labelled
from ludogym.policies._provenance import provenance
from ludogym.policies._text.cost import announce_calls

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
    listed = _distinct(loaded.names)
    anchor = None if anchor is None else _anchor_name(anchor, bots, listed)
    described = provenance(setup, seed, bots, listed)

    # Tables and deals follow from the names, so the order in which the bots are listed changes nothing.
    by_name = sorted(range(len(bots)), key=listed.__getitem__)
    loaded = loaded._replace(names=listed).reordered(by_name)
    names = loaded.names
    if default:  # This refuses a language model before a folder is made for that number of games.
        announce_calls(_seated(loaded, tables), setup, games, default=default)
    contents = {
        listed[place]: fingerprint(bot, setup.game, is_entrant=place >= len(given))
        for place, bot in enumerate(bots)
        if out is not None or place >= len(given)
    }
    with ExitStack() as stack:
        stack.enter_context(launcher.held())
        stack.callback(close_processes, loaded.policies)
        league = None
        if out is not None:
            rules = Rules(setup.game, setup.options, games, seed, paired, on_fault, move_seconds)
            league = stack.enter_context(open_league(out, rules, names, contents))
        logs = league.logs if league else StderrLogs()
        stored = {seated: table for seated in tables if league and (table := league.read_table(seated, setup))}
        barred = loaded.try_out(_bots_to_try(tables, stored), setup, on_fault, logs, plays=True)
        kept = {seated: table.tally for seated, table in stored.items() if table.retry <= barred.keys()}
        missing = [seated for seated in tables if seated not in kept]
        announce_calls(_seated(loaded, missing), setup, games)

        dealt_by = contents if seed is None else {name: contents[name] for name in listed[len(given) :]}
        secret = league.secret if league else None
        lineups = [
            Lineup(seated, _stream([names[bot] for bot in seated], dealt_by, secret), True) for seated in missing
        ]
        date = None if record is None else today()
        plan = Plan(
            setup,
            loaded.policies,
            names,
            lineups,
            games,
            seed or 0,
            date,
            paired,
            on_fault=on_fault,
            barred=barred,
            captures_prints=league is not None,
        )

        def keep_table(lineup: int, tally: Tally) -> None:
            if league:
                retry = {bot for bot in missing[lineup] if bot in barred and barred[bot].failure.kind == "error"}
                league.write_table(missing[lineup], StoredTable(tally, retry))

        def summarise(tallies: Sequence[Tally]) -> TournamentResult:
            played = kept | dict(zip(missing, tallies, strict=True))
            every = {seated: played[seated] for seated in tables}
            conduct = {
                name: Conduct.total(each.conduct.get(names.index(name)) for each in every.values()) for name in listed
            }
            result = _summarise(plan, every, conduct, anchor)
            result = replace(result, seed=seed, provenance=described)
            if league:
                league.write_leaderboard(result, conduct)
            return result

        return run(
            plan, summarise, record, progress, ray, workers, logs=logs, keep_table=keep_table if league else None
        )


def _checked_seatings(num_bots: int, seats: int, games: int) -> list[tuple[int, ...]]:
    whole_number("the number of bots in a tournament", num_bots, 2, MAX_BOTS)
    if seats < 2:
        raise LudogymError("a tournament needs at least 2 players at a table; a match takes one")
    tables = seatings(num_bots, seats)
    if games * len(tables) > MAX_GAMES:
        raise LudogymError(f"{len(tables):,} tables of {games:,} games pass the limit of {MAX_GAMES:,} games")
    return tables


def _seated(loaded: Contestants, tables: Sequence[tuple[int, ...]]) -> list[Any]:
    """The policy in each seat of each table."""
    return [loaded.policies[bot] for seated in tables for bot in seated]


def _bots_to_try(tables: Sequence[tuple[int, ...]], stored: Mapping[tuple[int, ...], StoredTable]) -> list[int]:
    """The bots that have a table to play, and those that an earlier run could not load."""
    return sorted({bot for seated in tables for bot in (stored[seated].retry if seated in stored else seated)})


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


def _stream(names: Sequence[str], contents: Mapping[str, str], secret: str | None) -> tuple[int, ...]:
    """What makes a table's deals its own: a hash of its bots' names, of those contents that count, and of any secret.

    The secret goes no further than this hash, so neither a record nor a cluster's worker can give it away.
    """
    lines = [*names, *(contents[name] for name in names if name in contents), *([secret] if secret else [])]
    return (int.from_bytes(hashlib.sha256("\n".join(lines).encode()).digest()[: 16 if secret else 8]),)


def _summarise(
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
