"""One run of a tournament: finding the tables that are still to be played, playing them, and keeping each result."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from ludogym.arena._contests.contestants import Contestants, close_processes
from ludogym.arena._contests.referee import Retirement
from ludogym.arena._contests.running import Progress, run
from ludogym.arena._contests.shards import Lineup, Plan
from ludogym.arena._contests.standings import TournamentResult, summarise
from ludogym.arena._league.fingerprints import fingerprint
from ludogym.arena._league.folder import League, Rules, open_league
from ludogym.arena._league.logs import Logs, StderrLogs
from ludogym.arena._league.tables import StoredTable
from ludogym.arena._records.records import FilePath, today
from ludogym.arena._stats.conduct import Conduct
from ludogym.arena._stats.tally import Tally
from ludogym.envs.setup import Setup
from ludogym.policies._adapters._processes.child import launcher
from ludogym.policies._provenance import provenance
from ludogym.policies._text.cost import announce_calls

Table: TypeAlias = tuple[int, ...]  # Its bots in their order round it, as places among the bots sorted by name.


class Season:
    """A tournament whose arguments have been checked and whose bots are loaded.

    Tables and deals follow from the bots' names, so the order in which they were listed changes nothing.

    Args:
        setup: The game and its options.
        rules: The other settings that decide a table's result.
        bots: The bots as the user gave them, with the entrants from a folder last.
        loaded: The same bots, loaded, with distinct names.
        tables: Every table.
        num_entrants: How many of the bots come from the folder of entrants.
        anchor: The name of the bot whose rating is to be 0.
    """

    def __init__(
        self,
        setup: Setup,
        rules: Rules,
        bots: Sequence[Any],
        loaded: Contestants,
        tables: Sequence[Table],
        num_entrants: int,
        anchor: str | None,
    ) -> None:
        self._setup = setup
        self._rules = rules
        self._given = dict(zip(loaded.names, bots, strict=True))
        self._entrants = set(loaded.names[len(bots) - num_entrants :])
        self._loaded = loaded.reordered(sorted(range(len(bots)), key=loaded.names.__getitem__))
        self._tables = tables
        self._anchor = anchor
        self._provenance = provenance(setup, rules.seed, bots, loaded.names)
        self._league: League | None = None
        self._kept: dict[Table, Tally] = {}  # The tables that an earlier run finished.

    def seated_policies(self, tables: Sequence[Table]) -> list[Any]:
        """The policy in each seat of each of these tables."""
        return [self._loaded.policies[bot] for table in tables for bot in table]

    def play(
        self,
        out: FilePath | None,
        record: FilePath | None,
        progress: Progress | None,
        ray: str | None,
        workers: int | None,
    ) -> TournamentResult:
        """Play the tables that the league in `out` lacks, or all of them if there is none."""
        rules = self._rules
        fingerprints = {
            name: fingerprint(bot, rules.game, is_entrant=name in self._entrants)
            for name, bot in self._given.items()
            if out is not None or name in self._entrants
        }
        with ExitStack() as stack:
            stack.enter_context(launcher.held())
            stack.callback(close_processes, self._loaded.policies)
            if out is not None:
                self._league = stack.enter_context(open_league(out, rules, self._loaded.names, fingerprints))
            logs = self._league.logs if self._league else StderrLogs()
            barred = self._take_stock(logs)
            missing = [table for table in self._tables if table not in self._kept]
            announce_calls(self.seated_policies(missing), self._setup, rules.games)
            plan = Plan(
                self._setup,
                self._loaded.policies,
                self._loaded.names,
                [Lineup(table, self._stream(table, fingerprints), fixed_order=True) for table in missing],
                rules.games,
                rules.seed or 0,  # A secret seed is in the lineups' streams.
                None if record is None else today(),
                rules.paired,
                on_fault=rules.on_fault,
                barred=barred,
                captures_prints=self._league is not None,
            )
            keep = partial(_keep_table, self._league, plan) if self._league else None
            return run(plan, partial(self._report, plan), record, progress, ray, workers, logs=logs, keep_table=keep)

    def _take_stock(self, logs: Logs) -> dict[int, Retirement]:
        """Read the finished tables, and try out the bots that have others to play. Returns those that cannot take part.

        A bot that an earlier run could not load is tried again, since a package that it needs may have been installed.
        """
        league = self._league
        stored = {table: found for table in self._tables if league and (found := league.read_table(table, self._setup))}
        to_try = {bot for table in self._tables for bot in (stored[table].retry if table in stored else table)}
        barred = self._loaded.try_out(sorted(to_try), self._setup, self._rules.on_fault, logs, plays=True)
        self._kept = {table: found.tally for table, found in stored.items() if found.retry <= barred.keys()}
        return barred

    def _stream(self, table: Table, fingerprints: Mapping[str, str]) -> tuple[int, ...]:
        """What makes a table's deals its own: a hash of its bots' names, its entrants' contents, and any secret seed.

        With a secret seed every bot's content counts. The secret goes no further than this hash, so neither a record
        nor a cluster's worker can give it away.
        """
        secret = self._league and self._league.secret
        names = [self._loaded.names[bot] for bot in table]
        contents = [fingerprints[name] for name in names if secret or name in self._entrants]
        digest = hashlib.sha256("\n".join([*names, *contents, *([secret] if secret else [])]).encode()).digest()
        return (int.from_bytes(digest[: 16 if secret else 8]),)

    def _report(self, plan: Plan, played: Sequence[Tally]) -> TournamentResult:
        """The result of the kept tables and of those played now. A league's leaderboard is rewritten to show it."""
        known = self._kept | {lineup.bots: tally for lineup, tally in zip(plan.lineups, played, strict=True)}
        tallies = {table: known[table] for table in self._tables}
        places = {name: place for place, name in enumerate(plan.names)}
        conduct = {
            name: Conduct.total(tally.conduct.get(places[name]) for tally in tallies.values()) for name in self._given
        }
        result = summarise(plan, tallies, conduct, self._anchor)
        result = replace(result, seed=self._rules.seed, provenance=self._provenance)
        if self._league:
            self._league.write_leaderboard(result, conduct)
        return result


def _keep_table(league: League, plan: Plan, lineup: int, tally: Tally) -> None:
    table = plan.lineups[lineup].bots
    retry = {bot for bot in table if bot in plan.barred and plan.barred[bot].failure.kind == "error"}
    league.write_table(table, StoredTable(tally, retry))
