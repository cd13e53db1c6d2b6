"""A run of deals, played as one batch: the unit of work here and on a cluster."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogym.arena.records import GameRecord
from ludogym.arena.tally import Tally, bot_in_seat, shares_of
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.errors import PolicyError
from ludogym.envs.players import take_turn
from ludogym.envs.record import Array
from ludogym.envs.setup import Setup

_STREAM = 0xA7E4A  # Keeps the arena's deals apart from those of a training run with the same seed.
_SEED_BLOCK = 4096
_SPARE_BITS = np.uint64(11)  # The 53 that are left survive tools that read every JSON number as a float.


@dataclass(frozen=True)
class Lineup:
    """The bots at one table, in play order, as places in the plan's list."""

    bots: tuple[int, ...]
    stream: tuple[int, ...] = ()  # Gives the table deals of its own.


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
    stop: BaseException | None  # A bot's fault or Ctrl-C, if that is why some games are missing.


def deal_seeds(seed: int, stream: Sequence[int], deals: range) -> Array:
    """Drawn block by block, so that a shard finds its own without making all those before them."""
    blocks = range(deals.start // _SEED_BLOCK, (deals.stop - 1) // _SEED_BLOCK + 1)
    seeds = np.concatenate([spread_seeds(seed, _SEED_BLOCK, _STREAM, *stream, block) for block in blocks])
    return seeds[deals.start % _SEED_BLOCK :][: len(deals)] >> _SPARE_BITS


def play_shard(plan: Plan, shard: Shard) -> Played:
    seats, lineup = plan.setup.num_players, plan.lineups[shard.lineup]
    size = min(len(shard.deals) * seats, plan.games - shard.deals.start * seats)
    batch = Batch(plan.setup, size)
    batch.deal(deal_seeds(plan.seed, lineup.stream, shard.deals).repeat(seats)[:size])
    seated = np.array(lineup.bots)[bot_in_seat(np.arange(seats), np.arange(size)[:, None] % seats, seats)]
    moves: list[tuple[Array, Array]] = []
    finished = np.zeros(size, np.bool_)
    stop = None
    try:
        _play(plan, batch, seated, finished, moves if plan.date else None)
    except (PolicyError, KeyboardInterrupt) as error:
        stop = error
    winners = np.zeros(len(shard.deals) * seats, np.int64)
    winners[:size] = batch.states["winners"] * finished
    capped = getattr(plan.setup.spec, "capped", None)
    tally = Tally.of(winners.reshape(-1, seats), int(capped(batch.states)[finished].sum()) if capped else 0)
    records = _records(plan, plan.date, batch, seated, finished, moves) if plan.date else b""
    return Played(shard, tally, records, stop)


def _play(plan: Plan, batch: Batch, seated: Array, finished: Array, moves: list[tuple[Array, Array]] | None) -> None:
    """A game is marked finished only once its last move is noted, so Ctrl-C cannot leave half a record."""
    finished[:] = batch.over()
    live, bots = np.flatnonzero(~finished), np.unique(seated).tolist()
    while len(live):
        asked = seated[live, batch.players(live)]
        for bot in bots:
            if len(rows := live[asked == bot]):
                actions = take_turn(plan.policies[bot], batch, rows, plan.names[bot])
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
