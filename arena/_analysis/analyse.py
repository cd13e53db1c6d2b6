"""What each legal move of a position is worth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogym.arena._stats.tally import Z
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import MAX_SEED, LudogymError, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup
from ludogym.policies._search.rollouts import Rollouts, roll_out
from ludogym.policies.loading import load_policies, ships_network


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

    All moves are tried on the same imagined deals of the hidden cards.

    Args:
        game: A game that is not over. It does not change.
        bot: Who plays the continuations, in any form. A search bot's N is the number of simulations to share out;
            in a game that ships no network, "search" stands in for "master".
        seed: Decides the imagined deals.

    Returns:
        A `MoveEstimate` for each legal move, best first: by chance of winning, or by payoff if the game has its own.
    """
    if not isinstance(game, Game):
        raise LudogymError(f"analyse takes a Game, such as new_game or record.decisions() gives, not {shown(game)}")
    if game.is_over:
        raise LudogymError("the game is over, so there is no move to analyse")
    seed = whole_number("seed", seed, 0, MAX_SEED)
    return estimates(game, roll_out(load_analyst(bot, game.setup), game, seed))


def load_analyst(bot: Any, setup: Setup) -> Any:
    stands_in = isinstance(bot, str) and bot == "master" and not ships_network(setup.game)
    return load_policies(["search" if stands_in else bot], setup)[0]


def judged(rollouts: Rollouts) -> Array:
    return rollouts.shares if rollouts.payoffs is None else rollouts.payoffs


def standard_error(samples: Array) -> Array:
    return samples.std(0, ddof=1) / np.sqrt(len(samples))


def estimates(game: Game, rollouts: Rollouts) -> list[MoveEstimate]:
    columns = np.clip(_intervals(rollouts.shares), 0, 1)  # A network's value can stray past certainty.
    if rollouts.payoffs is not None:
        columns = np.vstack([columns, _intervals(rollouts.payoffs)])
    actions, order = game.legal_actions(), np.argsort(-judged(rollouts).mean(0), kind="stable")
    return [MoveEstimate(actions[at], game.describe(actions[at]), *columns[:, at].tolist()) for at in order]


def _intervals(samples: Array) -> Array:
    return samples.mean(0) + Z * np.outer([0, -1, 1], standard_error(samples))
