"""Reading the seed and the options of `reset`."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.game import Game, check_seed
from ludogym.envs.setup import Setup

_CALLER = 5  # Frames from here to whoever called `reset`.
_SENT_BY_TESTS = "options"  # PettingZoo's conformance tests reset with {"options": 1}.


def read_options(options: Any, setup: Setup, *known: str) -> Mapping[str, Any]:
    """The options as a mapping, after a warning for each that has no effect."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        warnings.warn(f"reset ignores options={shown(options)}, which is not a dict", stacklevel=_CALLER)
        return {}
    for name in options:
        if name in setup.options and name not in known:
            warnings.warn(f"reset ignores {shown(name)}: give it when you make the environment", stacklevel=_CALLER)
        elif name not in (*known, _SENT_BY_TESTS):
            warnings.warn(
                f"reset ignores {shown(name)}: it reads only {' and '.join(map(repr, known))}", stacklevel=_CALLER
            )
    games = options.get("game")
    given = [game for game in (games if isinstance(games, list | tuple) else [games]) if game is not None]
    if given and not any(isinstance(game, Game) for game in given):
        warnings.warn(f"reset ignores 'game': {shown(games)} is not a ludogym.Game", stacklevel=_CALLER)
        return {name: value for name, value in options.items() if name != "game"}
    return options


def read_reset_mask(options: Mapping[str, Any], size: int) -> Array:
    """Which games of a batch are to start."""
    if "reset_mask" not in options:
        return np.ones(size, np.bool_)
    mask = np.asarray(options["reset_mask"])
    if mask.dtype != np.bool_ or mask.shape != (size,):
        message = f"reset_mask must hold {size} booleans, not {shown(options['reset_mask'])}"
        raise LudogymError(message, subject="reset_mask")
    return mask


def read_games(options: Mapping[str, Any], batch: Batch, picked: Array) -> tuple[list[Game], Array]:
    """The checked games that the picked rows start from, and which rows have one."""
    games = options.get("game")
    if games is None:
        return [], np.zeros(batch.size, np.bool_)
    games = games if isinstance(games, list | tuple) else [games] * batch.size
    if len(games) != batch.size:
        raise LudogymError(f"expected one Game, or {batch.size}, one a row, not {len(games)}", subject="game")
    loaded = picked & np.array([game is not None for game in games])
    games = [games[row] for row in np.flatnonzero(loaded)]
    batch.check_games(games, np.flatnonzero(loaded))
    return games, loaded


def read_seeds(seed: Any, size: int) -> tuple[Array, Array]:
    """A seed for each game of a batch, and whether it was given."""
    if seed is None:
        return np.zeros(size, np.uint64), np.zeros(size, np.bool_)
    if not isinstance(seed, list | tuple | range | np.ndarray):
        return check_seed(seed) + np.arange(size, dtype=np.uint64), np.ones(size, np.bool_)
    if (seed.shape if isinstance(seed, np.ndarray) else (len(seed),)) != (size,):
        raise LudogymError(f"expected {size} seeds, one a game, not {shown(seed)}", subject="seed")
    seeds = np.array([check_seed(0 if each is None else each) for each in seed])
    return seeds, np.array([each is not None for each in seed])
