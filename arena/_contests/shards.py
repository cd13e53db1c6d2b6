"""A run of deals, played as one batch: the unit of work here and on a cluster."""

from __future__ import annotations

import datetime
import hashlib
import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogym.arena._records.records import GameRecord, has_payoffs
from ludogym.arena._stats.payoffs import count_payoffs
from ludogym.arena._stats.tally import Tally, rotations
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.errors import PolicyError
from ludogym.envs.players import close_games, play_to_the_end, prepare
from ludogym.envs.setup import Setup

MAX_BATCH = 4096  # More games at once fall out of the processor's cache.
_STREAM = 0xA7E4A  # Keeps the arena's deals apart from those of a training run with the same seed.
_SEED_BLOCK = 4096
_FEWEST_BETWEEN_PAUSES = 6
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
    paired: bool = True  # Otherwise every rotation has cards of its own.
    until_decided: bool = False
    keep_moves: bool = False

    @property
    def deals(self) -> int:
        return -(-self.games // self.setup.num_players)

    def pauses(self) -> Iterator[int]:
        """The numbers of deals at which a verdict is sought. Each ends a shard, so no cutting can change the result.

        They are whole rounds of seatings, about a tenth apart.
        """
        seats, deals = self.setup.num_players, 0
        orders = len(rotations(seats))
        last = self.games // (seats * orders) * orders if self.until_decided else 0
        while deals < last:
            step = max(_FEWEST_BETWEEN_PAUSES, deals // 10)
            yield (deals := min(deals + -(-step // orders) * orders, last))


@dataclass(frozen=True)
class Shard:
    lineup: int
    deals: range


@dataclass(frozen=True)
class Moves:
    """All that it takes to play a shard's finished games again, with a row a game."""

    seeds: Array
    seated: Array  # Games by seats: places in the plan's list of bots.
    lengths: Array
    actions: Array  # Those of the first game, then those of the second, and so on.


@dataclass
class Played:
    """A shard's finished games."""

    shard: Shard
    tally: Tally
    records: bytes
    seconds: float
    stop: BaseException | None  # A bot's fault or Ctrl-C, if that is why some games are missing.
    moves: Moves | None = None  # If the plan keeps them.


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
            for start, stop in itertools.pairwise([0, *self.plan.pauses(), self.plan.deals]):
                deals = range(start, stop)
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


def _unpaired_seeds(seed: int, stream: Sequence[int], games: range) -> Array:
    """From a cryptographic hash. NumPy's mixing can be undone, so one of its seeds gives away its neighbours."""
    blocks = range(games.start // _SEED_BLOCK, (games.stop - 1) // _SEED_BLOCK + 1)
    keys = (" ".join(map(str, ["unpaired", seed, *stream, block])).encode() for block in blocks)
    seeds = np.frombuffer(b"".join(hashlib.shake_256(key).digest(8 * _SEED_BLOCK) for key in keys), "<u8")
    return seeds[games.start % _SEED_BLOCK :][: len(games)] >> _SPARE_BITS


def play_shard(plan: Plan, shard: Shard) -> Played:
    started, seats, lineup = time.perf_counter(), plan.setup.num_players, plan.lineups[shard.lineup]
    games = range(shard.deals.start * seats, min(shard.deals.stop * seats, plan.games))
    if plan.paired:
        seeds = deal_seeds(plan.seed, lineup.stream, shard.deals).repeat(seats)[: len(games)]
    else:
        seeds = _unpaired_seeds(plan.seed, lineup.stream, games)
    orders = np.array(shard.deals) % (1 if lineup.fixed_order else len(rotations(seats)))
    seated = np.array(lineup.bots)[rotations(seats)[orders]].reshape(-1, seats)[: len(games)]
    batch = Batch(plan.setup, len(games))
    prepare(batch, [plan.policies[bot] for bot in lineup.bots])
    batch.deal(seeds)
    turns: list[tuple[Array, Array]] | None = [] if plan.date or plan.keep_moves else None
    finished, stop = np.zeros(len(games), np.bool_), None
    try:
        _play(plan, batch, seated, finished, turns)
    except (PolicyError, KeyboardInterrupt) as error:
        stop = error
    try:
        close_games(batch)
    except (PolicyError, KeyboardInterrupt) as error:
        stop = stop or error
    tally = _tally(batch, orders, finished)
    if has_payoffs(plan.setup):
        count_payoffs(tally, batch.score()[1], seated, finished, lineup.bots)
    moves = None if turns is None else _by_game(turns, seeds, seated, finished)
    records = _records(plan, plan.date, moves, *batch.score(np.flatnonzero(finished))) if plan.date and moves else b""
    return Played(shard, tally, records, time.perf_counter() - started, stop, moves if plan.keep_moves else None)


def _play(plan: Plan, batch: Batch, seated: Array, finished: Array, turns: list[tuple[Array, Array]] | None) -> None:
    """Play a dealt batch to its end. `turns` gets rows and their actions; a game's own must come in their order.

    A game is marked finished only once its last move is kept, so Ctrl-C cannot leave half a record.
    """
    finished[:] = batch.over()
    bots, places = np.unique(seated, return_inverse=True)  # A tournament has many bots, and only a few sit here.
    policies = [plan.policies[bot] for bot in bots]
    names = [plan.names[bot] for bot in bots]
    for rows, actions in play_to_the_end(policies, batch, places.reshape(seated.shape), names):
        if turns is not None:
            turns.append((rows, actions.astype(np.uint8)))
        finished[rows] = batch.over(rows)


def _tally(batch: Batch, orders: Array, finished: Array) -> Tally:
    seats, capped = batch.setup.num_players, batch.setup.spec.capped
    winners = np.zeros(len(orders) * seats, np.int64)
    winners[: batch.size] = batch.states["winners"] * finished
    return Tally.of(orders, winners.reshape(-1, seats), int(capped(batch.states)[finished].sum()) if capped else 0)


def _by_game(turns: list[tuple[Array, Array]], seeds: Array, seated: Array, finished: Array) -> Moves:
    rows, actions = map(np.concatenate, zip((np.empty(0, np.int64), np.empty(0, np.uint8)), *turns, strict=True))
    lengths = np.bincount(rows, minlength=len(seeds))
    order = np.argsort(rows.astype(np.min_scalar_type(len(seeds))), kind="stable")  # Short keys get a radix sort.
    return Moves(seeds[finished], seated[finished], lengths[finished], actions[order][finished.repeat(lengths)])


def _records(plan: Plan, date: datetime.date, moves: Moves, shares: Array, rewards: Array) -> bytes:
    setup, names = plan.setup, np.array(plan.names, object)[moves.seated].tolist()
    seeds, by_game = moves.seeds.tolist(), np.split(moves.actions, moves.lengths.cumsum())
    payoffs = rewards.tolist() if has_payoffs(setup) else [None] * len(seeds)
    records = (
        GameRecord(
            setup.game, setup.options, seeds[row], by_game[row].tolist(), names[row], won, date, payoffs=payoffs[row]
        )
        for row, won in enumerate(shares.tolist())
    )
    return "".join(f"{record.to_json()}\n" for record in records).encode()
