"""`analyse`: the value of each legal move, by determinized Monte Carlo rollouts.

The cards that the acting seat cannot see are dealt afresh many times, and every move is played out on each such deal.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogym.arena._analysis.intervals import score_interval
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import MAX_SEED, LudogymError, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup
from ludogym.policies._search.rollouts import Rollouts, roll_out
from ludogym.policies._text.cost import calls_server
from ludogym.policies.loading import load_policies, ships_network

CERTAINTY_DEALS = 500  # A move that ends the game alike on so many deals is given an interval of no width.


@dataclass(frozen=True)
class MoveEstimate:
    """One legal move, as `analyse` judges it. The intervals cover the sampling noise, not the bot's own errors.

    Attributes:
        action: The move.
        text: The move in words.
        win_chance: The seat's expected share of the win after it.
        low: The lower end of that estimate's 95% interval.
        high: The upper end.
        payoff: The seat's expected payoff, in a game that has its own; else None.
        payoff_low: The lower end of its interval.
        payoff_high: The upper end.
    """

    action: int
    text: str
    win_chance: float
    low: float
    high: float
    payoff: float | None = None
    payoff_low: float | None = None
    payoff_high: float | None = None


def analyse(game: Game, bot: Any = "master", seed: int = 0) -> list[MoveEstimate]:
    """Estimate every legal move, from what the acting seat knows and nothing else.

    The hidden cards are dealt afresh many times, and every move is played out on each of those deals.

    Args:
        game: A game that is not over. It does not change.
        bot: The bot, in any form, that plays on after each move. For "search:N" and "master:N", N rollouts are shared
            out among the moves. In a game that ships no network, "search" stands in for "master".
        seed: Decides the deals of the hidden cards.

    Returns:
        A `MoveEstimate` for each legal move, best first: by chance of winning, or by payoff if the game has its own.
    """
    if not isinstance(game, Game):
        raise LudogymError(
            f"analyse takes a Game as `game`, such as new_game or record.decisions() gives, not {shown(game)}",
            subject="game",
        )
    if game.is_over:
        raise LudogymError("the game is over, so there is no move to analyse")
    seed = whole_number("seed", seed, 0, MAX_SEED)
    return estimates(game, roll_out(load_analyst(bot, game.setup), game, seed))


def load_analyst(bot: Any, setup: Setup) -> Any:
    """Load the bot that plays the rollouts. In a game that ships no network, "search" stands in for "master"."""
    stands_in = isinstance(bot, str) and bot == "master" and not ships_network(setup.game)
    (policy,) = load_policies(["search" if stands_in else bot], setup)
    if calls_server(policy):
        raise LudogymError(
            "an analysis plays thousands of games on from each move, so it takes no bot that calls a server",
            subject="bot",
        )
    return policy


def judged(rollouts: Rollouts) -> Array:
    """The results by which moves are ranked, as deals by moves: payoffs if the game has them, else win shares."""
    return rollouts.shares if rollouts.payoffs is None else rollouts.payoffs


def estimates(game: Game, rollouts: Rollouts) -> list[MoveEstimate]:
    """Turn the rollouts of a position into an estimate for each legal move, best first."""
    actions = game.legal_actions()
    moves = []
    for column in np.argsort(-judged(rollouts).mean(0), kind="stable"):
        action = actions[column]
        figures = _win_chance(rollouts.shares[:, column])
        if rollouts.payoffs is not None:
            figures += _payoff(rollouts.payoffs[:, column], rollouts.payoffs)
        if not np.ptp(judged(rollouts)[:, column]) and _has_certain_result(game, action):
            figures = [mean for mean in figures[::3] for _ in range(3)]
        moves.append(MoveEstimate(action, game.describe(action), *figures))
    return moves


def _win_chance(shares: Array) -> list[float]:
    """The mean share and its interval.

    A rollout that ends in a network's value is neither 0 nor 1, and such values lie close together. Unless a rollout
    reached the game's end, or all agree, the results are therefore bounded by the range that was seen.
    """
    lowest, highest = float(shares.min()), float(shares.max())
    if lowest == highest or lowest <= 0 or highest >= 1:
        lowest, highest = min(lowest, 0.0), max(highest, 1.0)
    return [min(max(figure, 0.0), 1.0) for figure in score_interval(shares, lowest, highest)]  # A value can pass 1.


def _payoff(payoffs: Array, of_all_moves: Array) -> list[float]:
    """The mean payoff and its interval. No game declares its range, so the largest stake that was seen stands in."""
    stake = float(np.abs(of_all_moves).max()) or 1.0
    return list(score_interval(payoffs, -stake, stake))


def _has_certain_result(game: Game, action: int) -> bool:
    """Whether the move ends the game at once, and in the same way however the hidden cards lie."""
    endings = set()
    for seed in range(CERTAINTY_DEALS):
        deal = game.resample(seed)
        deal.step(action)
        if not deal.is_over:
            return False
        endings.add((*deal.shares(), *deal.returns()))
    return len(endings) == 1
