"""The functions behind the registered ids. They turn options into a `Setup`, and bots in any form into policies."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ludogym.envs.adapters._parallel import CardGameParallelEnv
from ludogym.envs.adapters._text_env import TextEnv
from ludogym.envs.adapters.aec import CardGameAECEnv
from ludogym.envs.adapters.single import CardGameEnv
from ludogym.envs.adapters.vector import CardGameVectorEnv
from ludogym.envs.registry import DefaultBot, find_game
from ludogym.envs.setup import Setup, claim_options, make_setup


def _take(function: Callable[..., Any], game: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the function's arguments. A game's own option wins over a keyword-only one of that name."""
    parameters = inspect.signature(function).parameters
    keyword_only = [name for name, parameter in parameters.items() if parameter.kind is parameter.KEYWORD_ONLY]
    taken = {name: arguments.pop(name) for name in parameters if name in arguments}
    arguments |= claim_options(game, taken, among=keyword_only)
    return taken


def _build(env_class: type, game: str, arguments: dict[str, Any]) -> Any:
    own = {"load_opponents": _load_opponents} | _take(env_class, game, arguments)
    setup = make_setup(game, **arguments)
    if isinstance(own.get("opponents"), DefaultBot) and own["opponents"] == "learned-v1":
        from ludogym.policies.loading import default_opponent

        own["opponents"] = DefaultBot(default_opponent(setup))
    return env_class(setup, **own)


def _load_opponents(opponents: Any, setup: Setup) -> Any:
    from ludogym.policies.loading import bot_list, load_policies

    if isinstance(opponents, Mapping):
        opponents = bot_list(opponents)
        if len(opponents) == 1:
            return load_policies(opponents, setup)[0]
    if isinstance(opponents, list | tuple):
        policies = iter(load_policies([bot for bot in opponents if bot is not None], setup))
        return [None if bot is None else next(policies) for bot in opponents]
    if setup.num_players == 1 and (isinstance(opponents, DefaultBot) or opponents == "learned-v1"):
        return []  # Nobody would play it, so it need not fit the deck.
    return load_policies([opponents], setup)[0]


def make_env(game: str, **arguments: Any) -> CardGameEnv:
    """What `gym.make` calls, with the game's options and the environment's."""
    return _build(CardGameEnv, game, arguments)


def make_text_env(game: str, **arguments: Any) -> TextEnv:
    """What `gym.make("ludogym/Text-v0")` calls. The default opponents are those of the game's own id."""
    return _build(TextEnv, game, {"opponents": DefaultBot(find_game(game).opponents), **arguments})


def make_vector_env(game: str, **arguments: Any) -> CardGameVectorEnv:
    """What `gym.make_vec` calls."""
    return _build(CardGameVectorEnv, game, arguments)


def make_aec_env(game: str, **arguments: Any) -> CardGameAECEnv:
    """What `pettingzoo.make("aec", ...)` calls."""
    return _build(CardGameAECEnv, game, arguments)


def make_parallel_env(game: str, **arguments: Any) -> CardGameParallelEnv:
    """What `pettingzoo.make("parallel", ...)` calls."""
    own = _take(CardGameParallelEnv, game, arguments)
    return CardGameParallelEnv(make_aec_env(game, **arguments), **own)


make_env.metadata = CardGameEnv.metadata  # type: ignore[attr-defined]  # Where `gym.make` finds the render modes.
make_text_env.metadata = TextEnv.metadata  # type: ignore[attr-defined]
