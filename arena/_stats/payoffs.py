"""Statistics for a game with payoffs. Deals are counted by their total, so any sharding gives the same sums."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from ludogym.arena._stats.tally import Estimate, Sample, Tally
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.errors import LudogymError
from ludogym.envs.setup import Setup

Whose: TypeAlias = Literal["bot", "seat", "lead"]

_TRIAL_GAMES = 4096
PAYOFF_FIELDS = ("payoff", "payoff_low", "payoff_high")
_OPTIONAL_FIELDS = (*PAYOFF_FIELDS, "faults", "retired", "usage")


def count_payoffs(tally: Tally, payoffs: Array, seated: Array, finished: Array, lineup: Sequence[int]) -> None:
    """Add a shard's payoffs to its tally. `payoffs` and `seated` are games by seats."""
    if not finished.any():
        return
    if not np.isfinite(payoffs[finished]).all():
        raise LudogymError("the game's payoff rule gave a number that is not finite")
    tally.lowest = float(payoffs[finished].min())
    tally.highest = float(payoffs[finished].max())
    seats = payoffs.shape[1]
    counted = finished[:, None]
    deal = np.arange(len(payoffs)) // seats

    def count(whose: Whose, index: int, values: Array, held: Array) -> None:
        totals = np.bincount(deal, np.where(held & counted, values, 0).sum(1))
        played = np.bincount(deal, (held & counted).sum(1))
        rows = np.stack([totals, played], 1)[played > 0].tolist()
        tally.payoffs.update((whose, index, total, games) for total, games in rows)

    for bot in set(lineup):
        count("bot", bot, payoffs, seated == bot)
    for seat in range(seats):
        count("seat", seat, payoffs, np.arange(seats) == seat)
    count("lead", 0, payoffs - payoffs.mean(1, keepdims=True), seated == lineup[0])


def payoff_sample(setup: Setup, tallies: Iterable[Tally], whose: Whose, index: int = 0) -> Sample:
    """A bot's or a seat's payoffs over these tables, or the first bot's lead over the mean of its table."""
    counts = Counter[tuple[float, float]]()
    (lowest, highest) = _range_in_random_play(setup)
    for tally in tallies:
        counts.update({key[2:]: deals for key, deals in tally.payoffs.items() if key[:2] == (whose, index)})
        lowest, highest = min(lowest, tally.lowest), max(highest, tally.highest)
    if whose == "lead":
        highest = (highest - lowest) * (1 - 1 / setup.num_players)
        lowest = -highest
    totals, played, deals = np.array([(*key, deals) for key, deals in sorted(counts.items())]).reshape(-1, 3).T
    return Sample(totals, played, deals, lowest, highest)


def payoff_fields(estimate: Estimate) -> dict[str, float]:
    return dict(zip(PAYOFF_FIELDS, estimate, strict=True))


def without_unused_payoffs(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """A `dict_factory` for `asdict`: it leaves out the fields that do not apply, such as a game's absent payoffs."""
    return {name: value for name, value in fields if value is not None or name not in _OPTIONAL_FIELDS}


@lru_cache(maxsize=8)
def _range_in_random_play(setup: Setup) -> tuple[float, float]:
    """The lowest and highest payoffs in random games. An interval must allow for those that a match has not met."""
    batch = Batch(setup, _TRIAL_GAMES)
    batch.deal(spread_seeds(0, _TRIAL_GAMES))
    batch.play_out()
    payoffs = batch.score()[1]
    payoffs = payoffs[np.isfinite(payoffs)]
    return (float(payoffs.min()), float(payoffs.max())) if len(payoffs) else (0.0, 0.0)
