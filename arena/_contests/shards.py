"""Shards: the unit of work of a match or a tournament, on this machine and on a cluster.

A `Plan` says all that is to be played. A `Cutter` divides it into shards, each a range of deals at one table, and
`play_shard` plays one as a batch of games.
"""

from __future__ import annotations

import datetime
import hashlib
import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ludogym.arena._contests.contestants import close_processes
from ludogym.arena._contests.referee import FORFEIT, Contestant, OnFault, Referee, Retirement
from ludogym.arena._records.records import Forfeit, GameRecord, has_payoffs
from ludogym.arena._stats.payoffs import count_payoffs
from ludogym.arena._stats.tally import Tally, rotations
from ludogym.envs._bots.language import ServerError, concurrency_of
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.errors import PolicyError
from ludogym.envs.players import close_games, play_to_the_end, prepare
from ludogym.envs.setup import Setup
from ludogym.policies._adapters._processes.log import Entry

MAX_BATCH = 4096  # More games at once fall out of the processor's cache.
_STREAM = 0xA7E4A  # Keeps the arena's deals apart from those of a training run with the same seed.
_SEED_BLOCK = 4096
_FEWEST_BETWEEN_PAUSES = 6
_FIXED_BATCHES = (12, 768)  # Where faults are forgiven: the games in a table's first batch, and the most in any.
_STOPS = (PolicyError, ServerError, KeyboardInterrupt)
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
    on_fault: OnFault = "stop"
    barred: Mapping[int, Retirement] = field(default_factory=dict)  # The bots that are asked at no table, by place.
    captures_prints: bool = False  # Whether what a bot prints in this process goes to its log.

    @property
    def deals(self) -> int:
        return -(-self.games // self.setup.num_players)

    def pauses(self) -> Iterator[int]:
        """The numbers of deals at which a verdict is sought. Each ends a shard, so no cutting can change the result.

        They are whole rounds of seatings, about a tenth apart.
        """
        seats = self.setup.num_players
        deals = 0
        orders = len(rotations(seats))
        last = self.games // (seats * orders) * orders if self.until_decided else 0
        while deals < last:
            step = max(_FEWEST_BETWEEN_PAUSES, deals // 10)
            yield (deals := min(deals + -(-step // orders) * orders, last))


@dataclass(frozen=True)
class Shard:
    """Some consecutive deals at one table."""

    lineup: int
    deals: range
    retired: tuple[tuple[int, Retirement], ...] = ()  # The bots that the table's earlier shards retired, by place.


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
    stop: BaseException | None  # A bot's fault, a server's failure or Ctrl-C, if that is why some games are missing.
    moves: Moves | None = None  # If the plan keeps them.
    retired: tuple[tuple[int, Retirement], ...] = ()  # The bots that are retired at this table by now.
    logs: dict[int, list[Entry]] = field(default_factory=dict)  # What each bot's log has gained, by its place.


class Cutter:
    """Cuts a plan into shards, in order. How it cuts changes no result.

    A batch's games all end at about the same time, so slow bots get small shards: progress shows, and a stop wastes
    little. Shards grow while one takes under a second, or under a tenth of the time so far.

    Where faults are forgiven, the move at which a bot is retired does depend on the cuts. They are therefore fixed in
    advance: each shard is twice the size of the one before it.
    """

    def __init__(self, plan: Plan, workers: int = 1) -> None:
        self.plan = plan
        fair_share = -(-plan.deals * len(plan.lineups) // workers)
        self._largest = min(MAX_BATCH // plan.setup.num_players, fair_share)
        least = max(2, *map(concurrency_of, plan.policies))  # A language model's parallel calls need as many games.
        self._sizes = [least] * len(plan.policies)  # How many deals each bot has shown that it can take.
        self._workers = workers
        self._spent = 0.0
        self._retired: dict[int, tuple[tuple[int, Retirement], ...]] = {}  # By lineup.

    def __iter__(self) -> Iterator[Shard]:
        for index, lineup in enumerate(self.plan.lineups):
            for start, stop in itertools.pairwise([0, *self.plan.pauses(), self.plan.deals]):
                deals = range(start, stop)
                while deals:
                    size = self._size(lineup, deals.start)
                    yield self.updated(Shard(index, deals[:size]))
                    deals = deals[size:]

    def learn(self, played: Played) -> None:
        """Take note of how long a shard took. Shards may come in any order."""
        self._spent += played.seconds / self._workers
        growth = 8 if played.seconds < 0.1 else 2 if played.seconds < max(1.0, self._spent / 10) else 1
        for bot in self.plan.lineups[played.shard.lineup].bots:
            self._sizes[bot] = max(self._sizes[bot], growth * len(played.shard.deals))

    def accept(self, played: Played) -> None:
        """Take note of the bots that a shard retired. A table's shards must come in their order."""
        self._retired[played.shard.lineup] = played.retired

    def updated(self, shard: Shard) -> Shard:
        """The shard with the retirements that are known by now at its table."""
        return Shard(shard.lineup, shard.deals, self._retired.get(shard.lineup, ()))

    def _size(self, lineup: Lineup, done: int) -> int:
        if self.plan.on_fault == "stop":
            return min(self._largest, *(self._sizes[bot] for bot in lineup.bots))
        first, most = (-(-games // self.plan.setup.num_players) for games in _FIXED_BATCHES)
        return min(most, done + max(first, *(concurrency_of(self.plan.policies[bot]) for bot in lineup.bots)))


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


def play_shard(plan: Plan, shard: Shard, *, closes: bool = False) -> Played:
    """Play a shard. The bots' processes end with their table's last shard, or with this one if it `closes` them."""
    started = time.perf_counter()
    lineup = plan.lineups[shard.lineup]
    seeds, orders, seated = _deal_out(plan, shard)
    out = {**plan.barred, **dict(shard.retired)}
    bots = {
        bot: Contestant(plan.policies[bot], plan.names[bot], plan.on_fault, out.get(bot), plan.captures_prints)
        for bot in sorted(set(lineup.bots))
    }
    referee = Referee(bots, plan.on_fault)
    batch = Batch(plan.setup, len(seeds))
    prepare(batch, [bot.policy for bot in bots.values() if not bot.retirement])
    batch.deal(seeds)
    turns: list[tuple[Array, Array]] | None = [] if plan.date or plan.keep_moves else None
    finished = np.zeros(len(seeds), np.bool_)
    stop: BaseException | None = None
    try:
        _play(referee, batch, seated, finished, turns)
    except _STOPS as error:
        stop = error
    try:
        close_games(batch)
        if closes or stop or shard.deals.stop == plan.deals:
            close_processes([plan.policies[bot] for bot in bots])
    except _STOPS as error:
        stop = stop or error

    tally = _tally(batch, orders, finished)
    tally.conduct = {place: bot.conduct for place, bot in bots.items()}
    if shard.deals.start == 0:
        for place in bots.keys() & plan.barred.keys():
            tally.conduct[place].retired = 1
    if has_payoffs(plan.setup):
        count_payoffs(tally, batch.score()[1], seated, finished, lineup.bots)
    moves = None if turns is None else _by_game(turns, seeds, seated, finished)
    records = b""
    if plan.date and moves:
        rows = np.flatnonzero(finished)
        records = _records(plan, plan.date, moves, *batch.score(rows), list(map(referee.forfeits.get, rows.tolist())))
    retired = tuple(
        (place, bot.retirement) for place, bot in bots.items() if bot.retirement and place not in plan.barred
    )
    logs = {place: entries for place, bot in bots.items() if (entries := bot.log.take())}
    seconds = time.perf_counter() - started
    return Played(shard, tally, records, seconds, stop, moves if plan.keep_moves else None, retired, logs)


def _deal_out(plan: Plan, shard: Shard) -> tuple[Array, Array, Array]:
    """Each game's seed; each deal's order round the table; and which bot sits where, games by seats."""
    seats = plan.setup.num_players
    lineup = plan.lineups[shard.lineup]
    games = range(shard.deals.start * seats, min(shard.deals.stop * seats, plan.games))
    if plan.paired:
        seeds = deal_seeds(plan.seed, lineup.stream, shard.deals).repeat(seats)[: len(games)]
    else:
        seeds = _unpaired_seeds(plan.seed, lineup.stream, games)
    orders = np.array(shard.deals) % (1 if lineup.fixed_order else len(rotations(seats)))
    seated = np.array(lineup.bots)[rotations(seats)[orders]].reshape(-1, seats)[: len(games)]
    return seeds, orders, seated


def _play(
    referee: Referee, batch: Batch, seated: Array, finished: Array, turns: list[tuple[Array, Array]] | None
) -> None:
    """Play a dealt batch to its end, marking games in `finished` and adding each turn's rows and actions to `turns`.

    A game is marked finished only once its last move is kept, so Ctrl-C cannot leave half a record.
    """
    finished[:] = batch.over()
    places = np.searchsorted(list(referee.contestants), seated)
    for rows, actions in play_to_the_end(list(referee.contestants.values()), batch, places, ask=referee.take_turn):
        if turns is not None:
            moved = actions != FORFEIT if referee.forfeits else slice(None)
            turns.append((rows[moved], actions[moved].astype(np.uint8)))
        finished[rows] = batch.over(rows)
    referee.review_batch(batch.size)


def _tally(batch: Batch, orders: Array, finished: Array) -> Tally:
    seats = batch.setup.num_players
    capped = batch.setup.spec.capped
    winners = np.zeros(len(orders) * seats, np.int64)
    winners[: batch.size] = batch.states["winners"] * finished
    return Tally.of(orders, winners.reshape(-1, seats), int(capped(batch.states)[finished].sum()) if capped else 0)


def _by_game(turns: list[tuple[Array, Array]], seeds: Array, seated: Array, finished: Array) -> Moves:
    rows, actions = map(np.concatenate, zip((np.empty(0, np.int64), np.empty(0, np.uint8)), *turns, strict=True))
    lengths = np.bincount(rows, minlength=len(seeds))
    order = np.argsort(rows.astype(np.min_scalar_type(len(seeds))), kind="stable")  # Short keys get a radix sort.
    return Moves(seeds[finished], seated[finished], lengths[finished], actions[order][finished.repeat(lengths)])


def _records(
    plan: Plan, date: datetime.date, moves: Moves, shares: Array, rewards: Array, forfeits: list[Forfeit | None]
) -> bytes:
    """The finished games as lines of a file of records."""
    setup = plan.setup
    names = np.array(plan.names, object)[moves.seated].tolist()
    seeds = moves.seeds.tolist()
    actions = np.split(moves.actions, moves.lengths.cumsum())
    payoffs = rewards.tolist() if has_payoffs(setup) else [None] * len(seeds)
    lines = []
    for row, won in enumerate(shares.tolist()):
        known = (setup.game, setup.options, seeds[row], actions[row].tolist(), names[row], won, date)
        lines.append(GameRecord(*known, payoffs=payoffs[row], forfeit=forfeits[row]).to_json() + "\n")
    return "".join(lines).encode()
