"""`to_openspiel`, kept apart from the adapter so that it can be imported where OpenSpiel is not installed."""

from importlib.util import find_spec
from typing import Any

from ludogym.envs.errors import MAX_SEED, LudogymError, whole_number
from ludogym.envs.setup import Setup, claim_options, make_setup


def to_openspiel(game: str, *, rng_seed: int | None = None, **options: Any) -> Any:
    """Make a `pyspiel.Game` of a game, for OpenSpiel's sampling algorithms. This needs the `openspiel` extra.

    A chance node has one outcome, which draws afresh each time that it is applied. An information state holds all of a
    seat's events, so it has perfect recall. From this call on, `pyspiel.load_game` knows the game as "ludogym_GAME".

    Args:
        game: The game's name.
        rng_seed: Seeds the draws of all its states. None takes a fresh seed.
        **options: The game's options, such as `num_players` and `deck`.

    Returns:
        A `pyspiel.Game`. A state's `game` is Ludogym's own `Game` there, which `choose_action` takes.
    """
    keywords = {"rng_seed": rng_seed}
    setup = make_setup(game, **options, **claim_options(game, keywords))
    rng_seed = keywords.get("rng_seed")
    seed = None if rng_seed is None else whole_number("rng_seed", rng_seed, 0, MAX_SEED)
    return openspiel_game(setup, seed)


def openspiel_game(setup: Setup, seed: int | None) -> Any:
    if not find_spec("pyspiel"):
        raise LudogymError("OpenSpiel is not installed: pip install 'ludogym[openspiel]'")
    from ludogym.envs.adapters._openspiel import CardGame

    return CardGame(setup, seed)
