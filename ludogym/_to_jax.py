"""`ludogym.to_jax`. It lives above the layers because it loads bots, and can be imported without JAX installed."""

from importlib.util import find_spec
from typing import Any

from ludogym.entry_points import _load_opponents
from ludogym.envs.errors import LudogymError, one_of, whole_number
from ludogym.envs.setup import claim_options, make_setup


def to_jax(
    game: str, opponents: Any = None, auto_reset: bool = False, *, seat: int | None = None, **options: Any
) -> Any:
    """A game as a pure JAX environment with Pgx's interface, for `jit`, `scan` and `vmap`. This needs the `jax` extra.

    The compiled rules run on the CPU, whatever JAX's device is.

    Args:
        game: The game's name.
        opponents: None to play every seat yourself. Otherwise a bot for all the other seats, or a list with one for
            each, in play order from yours. They move inside the compiled step, so each must be `random`, `greedy`,
            `expert`, a `learned` bot or a policy file.
        auto_reset: Whether a step that ends a game also deals the next. Its state then has the finished game's
            `rewards` and `terminated`, and all else from the new game.
        seat: Your seat, if there are opponents. None draws one for each game.
        **options: The game's options, such as `num_players` and `deck`.

    Returns:
        An environment with the methods `init(key)`, `step(state, action, key=None)`, `observe(state, seat=None)` and
        `resample(state, key)`, and the attributes `num_players`, `num_actions`, `observation_shape` and `setup`.
    """
    keywords = {"seat": seat}
    setup = make_setup(game, **options, **claim_options(game, keywords))
    auto_reset = one_of("auto_reset", auto_reset, (False, True))
    policies = None if opponents is None else _load_opponents(opponents, setup)
    if (seat := keywords.get("seat")) is not None:
        whole_number("seat", seat, 0, setup.num_players - 1)
    if not find_spec("jax"):
        raise LudogymError("JAX is not installed: pip install 'ludogym[jax]'")
    from ludogym.envs.adapters._jax.env import JaxEnv

    return JaxEnv(setup, policies, seat, auto_reset)
