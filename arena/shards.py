"""A run of deals, played as one batch: the unit of work here and on a cluster."""

from __future__ import annotations

import datetime
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogym.arena.records import GameRecord
from ludogym.arena.tally import Tally, rotations, shares_of
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.errors import PolicyError
from ludogym.envs.players import take_turn
from ludogym.envs.setup import Setup

MAX_BATCH = 4096  # More games at once fall out of the processor's cache.
_STREAM = 0xA7E4A  # Keeps the arena's deals apart from those of a training run with the same seed.
_SEED_BLOCK = 4096
_SPARE_BITS = np.uint64(11)  # The 53 that are left survive tools that read every JSON number as a float.


@dataclass(frozen=True)
class Lineup:
    """The bots at one table, as places in the plan's list."""

    bots: tuple[int, ...]
    stream: tuple[int, ...] = ()  # Gives the table deals of its own.
    fixed_order: bool = False  # Otherwise the deals go through every order round the table.


@dataclass(frozen=True)
class Plan:
    """All that decides a match or a tournament."""

    setup: Setup
    policies: Sequence[Any]
    names: Sequence[str]
    lineups: Sequence[Lineup]
    games: int  # For each lineup. Game `g` is rotation `g % seats` of deal `g // seats`.
    seed: int
    date: datetime.date | None  # For the records; None if none are kept.

    @property
    def deals(self) -> int:
        return -(-self.games // self.setup.num_players)


@dataclass(frozen=True)
class Shard:
    lineup: int
    deals: range


@dataclass
class Played:
    """A shard's finished games."""

    shard: Shard
    tally: Tally
    records: bytes
    seconds: float
    stop: BaseException | None  # A bot's fault or Ctrl-C, if that is why some games are missing.


class Cutter:
    """Cuts a plan into shards, in order. How it cuts changes no result.

    A batch's games all end at about the same time, so slow bots get small shards: progress shows, and a stop wastes
    little. Shards grow while one takes under a second, or under a tenth of the time so far.
    """

    def __init__(self, plan: Plan, workers: int = 1) -> None:
        self.plan = plan
        fair_share = -(-plan.deals * len(plan.lineups) // workers)
        self._largest = min(MAX_BATCH // plan.setup.num_players, fair_share)
        self._sizes = [2] * len(plan.policies)  # How many deals each bot has shown that it can take.
        self._workers, self._spent = workers, 0.0

    def __iter__(self) -> Iterator[Shard]:
        for index, lineup in enumerate(self.plan.lineups):
            deals = range(self.plan.deals)
            while deals:
                size = min(self._largest, *(self._sizes[bot] for bot in lineup.bots))
                yield Shard(index, deals[:size])
                deals = deals[size:]

    def learn(self, played: Played) -> None:
        self._spent += played.seconds / self._workers
        growth = 8 if played.seconds < 0.1 else 2 if played.seconds < max(1.0, self._spent / 10) else 1
        for bot in self.plan.lineups[played.shard.lineup].bots:
            self._sizes[bot] = max(self._sizes[bot], growth * len(played.shard.deals))


def deal_seeds(seed: int, stream: Sequence[int], deals: range) -> Array:
    """Drawn block by block, so that a shard finds its own without making all those before them."""
    blocks = range(deals.start // _SEED_BLOCK, (deals.stop - 1) // _SEED_BLOCK + 1)
    seeds = np.concatenate([spread_seeds(seed, _SEED_BLOCK, _STREAM, *stream, block) for block in blocks])
    return seeds[deals.start % _SEED_BLOCK :][: len(deals)] >> _SPARE_BITS


def play_shard(plan: Plan, shard: Shard) -> Played:
    started, seats, lineup = time.perf_counter(), plan.setup.num_players, plan.lineups[shard.lineup]
    size = min(len(shard.deals) * seats, plan.games - shard.deals.start * seats)
    batch = Batch(plan.setup, size)
    batch.deal(deal_seeds(plan.seed, lineup.stream, shard.deals).repeat(seats)[:size])
    orders = np.array(shard.deals) % (1 if lineup.fixed_order else len(rotations(seats)))
    seated = np.array(lineup.bots)[rotations(seats)[orders]].reshape(-1, seats)[:size]
    moves: list[tuple[Array, Array]] = []
    finished = np.zeros(size, np.bool_)
    stop = None
    try:
        _play(plan, batch, seated, finished, moves if plan.date else None)
    except (PolicyError, KeyboardInterrupt) as error:
        stop = error
    winners = np.zeros(len(shard.deals) * seats, np.int64)
    winners[:size] = batch.states["winners"] * finished
    capped = plan.setup.spec.capped
    tally = Tally.of(orders, winners.reshape(-1, seats), int(capped(batch.states)[finished].sum()) if capped else 0)
    records = _records(plan, plan.date, batch, seated, finished, moves) if plan.date else b""
    return Played(shard, tally, records, time.perf_counter() - started, stop)


def _play(plan: Plan, batch: Batch, seated: Array, finished: Array, moves: list[tuple[Array, Array]] | None) -> None:
    """A game is marked finished only once its last move is noted, so Ctrl-C cannot leave half a record."""
    finished[:] = batch.over()
    live, bots = np.flatnonzero(~finished), np.unique(seated).tolist()
    while len(live):
        asked = seated[live, batch.players(live)]
        for bot in bots:
            if len(rows := live[asked == bot]):
                try:
                    actions = take_turn(plan.policies[bot], batch, rows, plan.names[bot])
                except SystemExit:
                    raise PolicyError(f"bot '{plan.names[bot]}' tried to end the program") from None
                if moves is not None:
                    moves.append((rows, actions.astype(np.uint8)))
                finished[rows] = batch.over(rows)
        live = live[~finished[live]]


def _records(
    plan: Plan, date: datetime.date, batch: Batch, seated: Array, finished: Array, moves: list[tuple[Array, Array]]
) -> bytes:
    setup, nothing = plan.setup, np.empty(0, np.int64)
    rows, actions = map(np.concatenate, zip((nothing, nothing), *moves, strict=True))
    by_game = np.split(actions[np.argsort(rows, kind="stable")], np.bincount(rows, minlength=batch.size).cumsum())
    seeds, shares = batch.states["seed"].tolist(), shares_of(batch.states["winners"], len(setup.sides)).tolist()
    names = np.array(plan.names, object)[seated].tolist()
    records = (
        GameRecord(setup.game, setup.options, seeds[row], by_game[row].tolist(), names[row], shares[row], date)
        for row in np.flatnonzero(finished)
    )
    return "".join(f"{record.to_json()}\n" for record in records).encode()
