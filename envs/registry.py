"""The registry of games by name. An entry holds only strings, so a game and numba load only when it is played."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ludogym.envs.errors import LudogymError, shown


@dataclass(frozen=True)
class Entry:
    name: str
    env_id: str
    spec: str  # "module:attribute" of its GameSpec.
    bots: str | None = None  # "module:attribute" of its scripted bots.
    opponents: str = "random"  # Who takes the other seats unless the caller says.


GAMES: dict[str, Entry] = {}


def find_game(name: object) -> Entry:
    if not isinstance(name, str) or name.lower() not in GAMES:
        raise LudogymError(f"unknown game {shown(name)}; the games are {', '.join(GAMES)}", subject="game")
    return GAMES[name.lower()]


def resolve(reference: str) -> Any:
    """The object that "module:attribute" names."""
    module, _, attribute = reference.partition(":")
    return getattr(import_module(module), attribute)


class DefaultBot(str):
    """The default `opponents` of a registered id. Its type distinguishes it from the same name given by the user."""
