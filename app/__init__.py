"""Ludogym: card games for reinforcement learning. Importing it registers the environments."""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from ludogym.envs.errors import IllegalActionError, LudogymError, PolicyError
from ludogym.envs.registry import GAMES, Entry, resolve

if TYPE_CHECKING:
    from ludogym.arena.match import match
    from ludogym.arena.ranking import ranking
    from ludogym.arena.records import read_records
    from ludogym.arena.tournament import tournament
    from ludogym.envs.game import Game, new_game
    from ludogym.policies.loading import choose_action, load_policy
    from ludogym.training.run import train

__version__ = "0.1.0"
__all__ = [
    "Game",
    "IllegalActionError",
    "LudogymError",
    "PolicyError",
    "choose_action",
    "load_policy",
    "match",
    "new_game",
    "ranking",
    "read_records",
    "register_game",
    "tournament",
    "train",
]

_LAZY = {
    "Game": "ludogym.envs.game",
    "new_game": "ludogym.envs.game",
    "load_policy": "ludogym.policies.loading",
    "choose_action": "ludogym.policies.loading",
    "match": "ludogym.arena.match",
    "tournament": "ludogym.arena.tournament",
    "ranking": "ludogym.arena.ranking",
    "read_records": "ludogym.arena.records",
    "train": "ludogym.training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'ludogym' has no attribute {name!r}")
    globals()[name] = resolve(f"{_LAZY[name]}:{name}")
    return globals()[name]


def register_game(name: str, env_id: str, spec: str, bots: str | None = None, opponents: str = "random") -> None:
    """Give a game its environments, bots, arena and training.

    `spec` and `bots` are the "module:attribute" of its GameSpec and its ScriptedBots. `opponents` is the default
    virtual player of `env_id`.
    """
    if name in GAMES or name != name.lower():
        raise LudogymError(f"a game's name must be new and in lower case, unlike {name!r}")
    GAMES[name] = Entry(name, env_id, spec, bots, opponents)
    gymnasium.register(
        env_id,
        entry_point="ludogym.entry_points:make_env",
        vector_entry_point="ludogym.entry_points:make_vector_env",
        kwargs={"game": name, "opponents": opponents},
    )
    pettingzoo.register("aec", env_id, "ludogym.entry_points:make_aec_env", kwargs={"game": name})


register_game(
    "facestamp",
    "ludogym/FaceStamp-v0",
    spec="ludogym.envs.facestamp:SPEC",
    bots="ludogym.policies.facestamp:BOTS",
    opponents="learned-v1",
)
register_game(
    "beffababbo",
    "ludogym/BeffaBabbo-v0",
    spec="ludogym.envs.beffababbo:SPEC",
    bots="ludogym.policies.beffababbo:BOTS",
    opponents="learned-v1",
)
