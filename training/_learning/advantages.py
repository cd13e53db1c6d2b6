"""Advantages for a self-play loop of your own. It needs no torch."""

from numbers import Real
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, shown


def seat_advantages(
    values: Any, players: Any, rewards: Any, ended: Any, gae_lambda: float
) -> tuple[Array, Array, Array]:
    """GAE with gamma 1, along each seat's own decisions.

    In a game of turns the next row belongs to another seat, so plain GAE would learn from an opponent's value and
    reward. The arrays come from a batch with `opponents=None` and `autoreset_mode="SameStep"`.

    Args:
        values: (time, game). The value that the acting seat gave its observation.
        players: (time, game). That seat: `info["player"]` before the step.
        rewards: (time, game, seat). Every seat's reward for the step: `info["final_info"]["rewards"]` where it ended a
            game. A reward on another step, as shaping gives, counts for that seat's latest decision.
        ended: (time, game). Whether the step ended its game.
        gae_lambda: From 0 to 1.

    Returns:
        `(advantages, returns, valid)`, each (time, game). A seat's last decision in an unfinished game has no outcome
        yet. It only lends its value to those before it, and is not valid: leave it out of the loss.
    """
    values, players, rewards, ended = _checked(values, players, rewards, ended)
    if isinstance(gae_lambda, bool) or not isinstance(gae_lambda, Real) or not 0 <= float(gae_lambda) <= 1:
        raise LudogymError(f"gae_lambda must be a number from 0 to 1, not {shown(gae_lambda)}", subject="gae_lambda")
    advantages = np.zeros(values.shape, np.float32)
    valid = np.zeros(values.shape, np.bool_)
    # For each seat: the lambda-return of what follows its next earlier decision, and whether that is known.
    ahead = np.zeros(rewards.shape[1:])
    known = np.zeros(rewards.shape[1:], np.bool_)
    games = np.arange(values.shape[1])
    for time in reversed(range(len(values))):
        ahead[ended[time]] = 0
        known[ended[time]] = True
        ahead += rewards[time]
        acting = games, players[time]
        valid[time] = known[acting]
        advantages[time] = np.where(valid[time], ahead[acting] - values[time], 0)
        ahead[acting] = values[time] + gae_lambda * advantages[time]
        known[acting] = True
    return advantages, values + advantages, valid


def _checked(values: Any, players: Any, rewards: Any, ended: Any) -> tuple[Array, Array, Array, Array]:
    values = _as_array("values", values, np.float32)
    players = _as_array("players", players, None)
    rewards = _as_array("rewards", rewards, np.float32)
    ended = _as_array("ended", ended, np.bool_)
    if rewards.ndim != 3 or not values.shape == players.shape == ended.shape == rewards.shape[:2]:
        raise LudogymError(
            "values, players and ended must be (time, game) and rewards (time, game, seat), not "
            f"{values.shape}, {players.shape}, {ended.shape} and {rewards.shape}"
        )
    if not np.isin(players, np.arange(rewards.shape[2])).all():
        raise LudogymError(f"players must be seats from 0 to {rewards.shape[2] - 1}", subject="players")
    return values, players.astype(np.int64), rewards, ended


def _as_array(name: str, given: Any, dtype: Any) -> Array:
    try:
        return np.asarray(given, dtype)
    except (TypeError, ValueError, RuntimeError) as error:
        message = f"seat_advantages takes arrays of numbers on the CPU, unlike {name}: {error}"
        raise LudogymError(message, subject=name) from None
