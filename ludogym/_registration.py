"""Makes games known to Ludogym, Gymnasium and PettingZoo: our two, installed ones, and those that a program adds."""

import warnings
from importlib.metadata import entry_points

import gymnasium
import pettingzoo
from gymnasium.envs.registration import get_env_id, parse_env_id

from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.registry import GAMES, DefaultBot, Entry

OURS = {"facestamp": "ludogym/FaceStamp-v0", "beffababbo": "ludogym/BeffaBabbo-v0"}
TEXT_ID = "ludogym/Text-v0"


def register_game(name: str, env_id: str, spec: str, bots: str | None = None, opponents: str = "random") -> None:
    """Give a game its environments, bots, arena and training, in this process.

    Registering the same game again does nothing. An installed package can name the `ludogym.games` entry point instead.

    Args:
        name: What commands and functions call the game, in lower case.
        env_id: Its id in Gymnasium and PettingZoo, such as "example/Tricks-v0".
        spec: The "module:attribute" of its `GameSpec`, imported when it is first played.
        bots: The "module:attribute" of its `ScriptedBots`, if it has any.
        opponents: The bot in the other seats when `gym.make` is given none.
    """
    for subject, text in {"name": name, "env_id": env_id, "spec": spec, "bots": bots or ""}.items():
        if not isinstance(text, str):
            raise LudogymError(f"{subject} must be text, not {shown(text)}", subject=subject)
    if not isinstance(opponents, str):
        raise LudogymError(f"opponents must be a bot's name, not {shown(opponents)}", subject="opponents")
    entry = Entry(name, env_id, spec, bots, opponents)
    if GAMES.get(name) == entry:
        return
    if name in GAMES or name != name.lower():
        raise LudogymError(f"a game's name must be new and in lower case, unlike {name!r}")
    gymnasium.register(
        env_id,
        entry_point="ludogym.entry_points:make_env",
        vector_entry_point="ludogym.entry_points:make_vector_env",
        kwargs={"game": name, "opponents": DefaultBot(opponents)},
    )
    for form in ("aec", "parallel"):
        pettingzoo.register(form, env_id, f"ludogym.entry_points:make_{form}_env", kwargs={"game": name})
    GAMES[name] = entry


def register_known_games() -> None:
    """Register our games, and those of installed packages.

    A package's entry point is read but not imported. A broken game therefore harms no other, and a game's module may
    itself import Ludogym.
    """
    for name, env_id in OURS.items():
        register_game(name, env_id, f"ludogym.envs.{name}:SPEC", f"ludogym.policies.{name}:BOTS", "learned-v1")
    if TEXT_ID not in gymnasium.registry:
        gymnasium.register(TEXT_ID, entry_point="ludogym.entry_points:make_text_env", kwargs={"game": "facestamp"})
    installed = entry_points()
    bots = {point.name: point.value for point in installed.select(group="ludogym.bots")}
    for point in installed.select(group="ludogym.games"):
        try:
            namespace, title, version = parse_env_id(point.name)
            env_id = get_env_id(namespace or "ludogym", title, version or 0)
            if title.lower() in GAMES and GAMES[title.lower()].spec == point.value:
                continue
            register_game(title.lower(), env_id, point.value, bots.get(point.name))
        except (LudogymError, gymnasium.error.Error) as error:
            warnings.warn(f"the installed game {point.name!r} is left out: {error}", stacklevel=2)
