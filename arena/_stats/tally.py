"""Tallies of how the deals at one table ended, and the win shares and intervals that follow from them."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from ludogym.arena._stats.conduct import Conduct
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.setup import Setup

Z = 1.959963984540054  # The normal distribution holds 95% within this many deviations.
_ORDER_SHIFT = MAX_SEATS * MAX_SEATS


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Sample(NamedTuple):
    """One quantity, such as a bot's wins, with a row for each total that a deal has given it."""

    totals: Array
    played: Array  # Over how many games that total is.
    deals: Array  # How many deals gave it.
    lowest: float = 0.0  # What one game can give.
    highest: float = 1.0

    @property
    def mean(self) -> float:
        games = self.deals @ self.played
        return float(np.clip(self.deals @ self.totals / games if games else 0, self.lowest, self.highest))


class Outcomes(NamedTuple):
    """One row for each way that a deal has ended. The shares are summed over the deal's games."""

    deals: Array  # How many deals ended this way.
    games: Array  # How many of its rotations were played.
    bots: Array  # Rows by bots.
    sides: Array  # Rows by sides.


@dataclass
class Tally:
    """Deals counted by their ending, packed into one number: the bots' order, and each rotation's winners as bits.

    These are whole numbers, so tallies add up to exactly the same in any order and from any sharding.
    """

    endings: Counter[int] = field(default_factory=Counter)
    games: int = 0
    capped: int = 0
    # In a game with payoffs of its own: deals by whose payoff, that one's number, its total and its games.
    payoffs: Counter[tuple[str, int, float, float]] = field(default_factory=Counter)
    lowest: float = math.inf  # Of the payoffs.
    highest: float = -math.inf
    conduct: dict[int, Conduct] = field(default_factory=dict, compare=False)  # By the bot's place in the plan.

    @classmethod
    def of(cls, orders: Array, winners: Array, capped: int) -> Tally:
        """Tally some deals. The winners' bits have shape (deals, rotations), with 0 for a game not played."""
        packed = (winners << MAX_SEATS * np.arange(winners.shape[1])).sum(1) | orders << _ORDER_SHIFT
        endings, counts = np.unique(packed[winners.any(1)], return_counts=True)
        counted = Counter(dict(zip(endings.tolist(), counts.tolist(), strict=True)))
        return cls(counted, int(np.count_nonzero(winners)), capped)

    def add(self, other: Tally) -> None:
        self.endings.update(other.endings)
        self.games += other.games
        self.capped += other.capped
        self.payoffs.update(other.payoffs)
        self.lowest = min(self.lowest, other.lowest)
        self.highest = max(self.highest, other.highest)
        for bot, conduct in other.conduct.items():
            self.conduct[bot] = Conduct.total([self.conduct.get(bot), conduct])

    def outcomes(self, setup: Setup) -> Outcomes:
        endings, deals = np.array(sorted(self.endings.items()), np.int64).reshape(-1, 2).T
        seats = setup.num_players
        shares = shares_of(endings[:, None] >> MAX_SEATS * np.arange(seats), len(setup.sides))  # By row and rotation.
        seat_of_bot = np.argsort(rotations(seats))[endings >> _ORDER_SHIFT]
        bots = np.take_along_axis(shares, np.array(setup.seat_sides)[seat_of_bot], 2)
        return Outcomes(deals, shares.any(2).sum(1), bots.sum(1), shares.sum(1))


def pack_ending(winners: Sequence[int]) -> int:
    """A deal's ending in the first order round the table, from the winners' bits in each of its rotations."""
    return sum(bits << MAX_SEATS * rotation for rotation, bits in enumerate(winners))


def unpack_ending(ending: int, seats: int) -> list[int]:
    """The winners' bits in each rotation of a deal."""
    return [ending >> MAX_SEATS * rotation & (1 << MAX_SEATS) - 1 for rotation in range(seats)]


@cache
def rotations(seats: int) -> Array:
    """Which bot sits where, by order round the table, rotation and seat. The very first is the bots as listed."""
    orders = [(0, *rest) for rest in itertools.permutations(range(1, seats))]
    return np.array([[np.roll(order, rotation) for rotation in range(seats)] for order in orders])


def shares_of(winners: Array, num_sides: int) -> Array:
    """Each side's share, on a new last axis, from the winners' bits."""
    won = (winners[..., None] >> np.arange(num_sides)) & 1
    return won / np.maximum(won.sum(-1, keepdims=True), 1)


def estimate_share(won: Array, played: Array, deals: Array) -> Estimate:
    """`won / played` over all deals, and its 95% interval. `deals` says how often each row occurred.

    The games of one deal are not independent, so the spread is taken between deals. As in Agresti and Coull's
    interval, about two imagined deals wholly won and two wholly lost keep it sound at 0%, 100% and in short matches.
    """
    total = deals @ played
    if not total:
        return Estimate(0.0, 0.0, 1.0)
    share = float(deals @ won / total)
    usual = total / deals.sum()
    won = np.append(won, [0, usual])
    played = np.append(played, [usual, usual])
    deals = np.append(deals, [Z**2 / 2] * 2)
    centre = deals @ won / (deals @ played)
    scatter = deals @ (won - centre * played) ** 2 * deals.sum() / (deals.sum() - 1)
    reach = Z * np.sqrt(scatter) / (deals @ played)
    return Estimate(share, float(np.clip(centre - reach, 0, share)), float(np.clip(centre + reach, share, 1)))


def estimate_mean(sample: Sample) -> Estimate:
    """Like `estimate_share`, for any range: the imagined deals lie at its two ends."""
    lowest = sample.lowest
    width = sample.highest - sample.lowest
    scaled = estimate_share((sample.totals - lowest * sample.played) / (width or 1), sample.played, sample.deals)
    return Estimate(
        sample.mean, min(lowest + width * scaled.low, sample.mean), max(lowest + width * scaled.high, sample.mean)
    )
