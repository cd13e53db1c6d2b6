"""What the registered ids call: options become a setup, and policies' names become objects."""

import inspect
from os import PathLike
from typing import Any

from ludogym.envs.adapters.aec import CardGameAECEnv
from ludogym.envs.adapters.single import CardGameEnv
from ludogym.envs.adapters.vector import CardGameVectorEnv
from ludogym.envs.setup import Setup, make_setup


def _build(env_class: type, game: str, arguments: dict[str, Any]) -> Any:
    own = {name: arguments.pop(name) for name in inspect.signature(env_class).parameters if name in arguments}
    setup = make_setup(game, **arguments)
    if own.get("opponents") is not None:
        own["opponents"] = _load_opponents(own["opponents"], setup)
    return env_class(setup, **own)


def _load_opponents(opponents: Any, setup: Setup) -> Any:
    from ludogym.policies.loading import load_policies

    if isinstance(opponents, list | tuple):
        return load_policies(opponents, setup)
    if setup.num_players == 1 and opponents == "learned-v1":
        return []  # Nobody would play it, so it need not fit the deck.
    return load_policies([opponents], setup)[0] if isinstance(opponents, str | PathLike) else opponents


def make_env(game: str, **arguments: Any) -> CardGameEnv:
    return _build(CardGameEnv, game, arguments)


def make_vector_env(game: str, **arguments: Any) -> CardGameVectorEnv:
    return _build(CardGameVectorEnv, game, arguments)


def make_aec_env(game: str, **arguments: Any) -> CardGameAECEnv:
    return _build(CardGameAECEnv, game, arguments)


make_env.metadata = CardGameEnv.metadata  # type: ignore[attr-defined]  # Where `gym.make` finds the render modes.
