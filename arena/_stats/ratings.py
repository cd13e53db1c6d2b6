"""Ratings for tables of any size: a Bradley-Terry model, fitted by choix.

Each win counts as a win over every other bot at its table. If a table's winner is drawn in proportion to the bots'
strengths, these pairs follow Bradley-Terry with those same strengths, whoever else sits there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ludogym.arena._stats.tally import Estimate, Z, estimate_share
from ludogym.envs.authoring.record import Array

ELO = 400 / np.log(10)  # 400 points are odds of ten to one.


class Meeting(NamedTuple):
    """What happened at one table, with a row for each way that a deal ended."""

    bots: Sequence[int]  # One a seat; a bot may hold several.
    shares: Array  # Rows by those bots: the wins over the deal's games.
    deals: Array  # How many deals ended this way.


def fit_ratings(meetings: Sequence[Meeting], num_bots: int, *, anchor: int | None = None) -> list[Estimate]:
    """Elo-scale ratings with 95% intervals: each bot's distance from the anchor, or else from the bots' average."""
    import choix  # It loads most of SciPy, which a match does not need.

    # One imagined win and one loss for each bot keep the rating of an unbeaten one finite.
    imagined = (1 - np.eye(num_bots)) / (num_bots - 1)
    wins = imagined.copy()
    for bots, shares, deals in meetings:
        np.add.at(wins, np.ix_(bots, bots), (deals @ shares)[:, None])
    np.fill_diagonal(wins, 0)
    strengths = choix.ilsr_pairwise_dense(wins, max_iter=10_000)
    chances = 1 / (1 + np.exp(strengths - strengths[:, None]))  # That the row wins, if the row or the column does.

    # A sandwich estimate, taken between deals: the pairs of one game, and the games of one deal, are not independent.
    scatter = _laplacian(imagined * (chances**2 + chances.T**2))
    for bots, shares, deals in meetings:
        seated = chances[np.ix_(bots, bots)]
        surprises = (shares * seated.sum(0) - shares @ seated.T) @ np.eye(num_bots)[list(bots)]
        scatter += surprises.T @ (surprises * deals[:, None])
    inverse = (
        np.linalg.inv(_laplacian((wins + wins.T) * chances * chances.T) + 1) - 1 / num_bots**2
    )  # Its pseudo-inverse.
    if anchor is not None:
        strengths = strengths - strengths[anchor]
        inverse = inverse - inverse[anchor]
    reaches = Z * np.sqrt(np.diag(inverse @ scatter @ inverse.T))
    return [
        Estimate(*row) for row in (ELO * np.stack([strengths, strengths - reaches, strengths + reaches], 1)).tolist()
    ]


def head_to_head(meetings: Sequence[Meeting], one: int, other: int) -> Estimate | None:
    """Of the wins that went to either at their shared tables, `one`'s share, seat for seat. None if there were none."""
    rows = []
    for bots, shares, deals in meetings:
        if one in bots and other in bots:
            own, others = (shares[:, np.equal(bots, bot)].mean(1) for bot in (one, other))
            rows.append(np.stack([own, own + others, deals])[:, own + others > 0])
    columns = np.hstack([np.empty((3, 0)), *rows])
    return estimate_share(*columns) if one != other and columns.size else None


def _laplacian(weights: Array) -> Array:
    return np.diag(weights.sum(1)) - weights
