"""From a policy's name, file or "module:name" to an object."""

import os
import re
import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, printable, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.players import check_policy, choose_in_game
from ludogym.envs.registry import GAMES
from ludogym.envs.setup import Setup, make_setup
from ludogym.policies.files import read_policy
from ludogym.policies.network import NetworkPolicy
from ludogym.policies.scripted import ScriptedPolicy, scripted_bots
from ludogym.policies.search import MAX_SIMULATIONS, SearchBot

BOT_NAMES = ("random", "greedy", "expert", "search", "learned", "master")
LEARNED = ("learned-v1", "learned-v2")  # The last is `learned`. A released name keeps its weights for good.
SUFFIX = ".safetensors"


def load_policy(name: Any, game: str | None = None, *, deterministic: bool = False, **options: Any) -> Any:
    """A policy with `act(observations, masks, seeds)`. A file knows its own game; `options` are the game's."""
    if game is None and _is_file(name) and not options:
        return read_policy(Path(name), deterministic=deterministic)
    if game is None:
        raise LudogymError(f"say which game {shown(name)} is to play: game= one of {', '.join(GAMES)}")
    return load_policies([name], make_setup(game, **options), deterministic)[0]


def load_policies(specs: Iterable[Any], setup: Setup, deterministic: bool = False) -> list[Any]:
    """A policy for each name, file or object. One named twice is loaded once, and so acts in one batch."""
    specs = [os.fspath(spec) if isinstance(spec, os.PathLike) else spec for spec in specs]
    names = dict.fromkeys(spec for spec in specs if isinstance(spec, str))
    loaded = {name: _load(name, setup, deterministic) for name in names}
    return [check_policy(loaded[spec] if isinstance(spec, str) else spec, setup) for spec in specs]


def choose_action(policy: Any, game: Game) -> int:
    """The move that a policy, or a policy's name, makes for the seat to act."""
    return choose_in_game(load_policies([policy], game.setup)[0], game)


def imports_code(name: str) -> bool:
    """Whether the name is a user's own "package.module:name"."""
    return bool(re.fullmatch(r"[\w.]+:\w+", name)) and not name.startswith(("search:", "master:"))


def _is_file(name: Any) -> bool:
    return isinstance(name, os.PathLike) or (isinstance(name, str) and name.lower().endswith(SUFFIX))


def _load(name: str, setup: Setup, deterministic: bool) -> Any:
    kind, colon, budget = name.partition(":")
    if _is_file(name):
        return _fitted(read_policy(Path(name), deterministic=deterministic), setup)
    if name == "random" or (name in ("greedy", "expert") and scripted_bots(setup.game)):
        return ScriptedPolicy(name, setup)
    if name == "learned" or name in LEARNED:
        return _shipped(LEARNED[-1] if name == "learned" else name, setup, deterministic)
    if kind in ("search", "master"):
        number = int(budget) if re.fullmatch(r"[0-9]{1,18}", budget) else budget
        simulations = whole_number(f"N in {kind}:N", number, 1, MAX_SIMULATIONS) if colon else None
        return SearchBot(name, setup, simulations, _shipped(LEARNED[-1], setup, False) if kind == "master" else None)
    if imports_code(name):
        return _users_own(name)
    names = [each for each in BOT_NAMES if scripted_bots(setup.game) or each not in ("greedy", "expert")]
    raise LudogymError(
        f"unknown bot {shown(name)}; choose {', '.join([*names, *LEARNED])}, search:N, master:N, "
        f"a {SUFFIX} file or package.module:name"
    )


def _shipped(name: str, setup: Setup, deterministic: bool) -> NetworkPolicy:
    resource = files("ludogym.policies") / "weights" / f"{setup.game}-{name}{SUFFIX}"
    if not resource.is_file():
        raise LudogymError(f"{setup.game} ships no '{name}'; train a policy with: ludogym train {setup.game}")
    with as_file(resource) as path:
        return _fitted(read_policy(path, name, deterministic), setup)


def _fitted(policy: NetworkPolicy, setup: Setup) -> NetworkPolicy:
    """The policy for this table. Its deck may have other counts, but the kinds are its inputs and its actions."""
    name, trained = printable(policy.name), policy.setup
    if trained.game != setup.game:
        raise LudogymError(f"'{name}' plays {trained.game}, not {setup.game}")
    if tuple(trained.kinds) != tuple(setup.kinds):
        new = [kind for kind in setup.kinds if kind not in trained.kinds]
        gone = [kind for kind in trained.kinds if kind not in setup.kinds]
        reasons = [f"{text} {_a_few(kinds)}" for text, kinds in (("adds", new), ("lacks", gone)) if kinds]
        raise LudogymError(
            f"'{name}' does not fit this deck, which {'; and '.join(reasons)}. Name another bot, such as 'expert', "
            f"or train one for it: ludogym train {setup.game} --deck FILE"
        )
    policy.setup = setup
    return policy


def _a_few(kinds: list[str]) -> str:
    return listing(kinds if len(kinds) <= 4 else [*kinds[:3], f"{len(kinds) - 3} more kinds"])


def _users_own(name: str) -> Any:
    """An object with `act`, or a class or function that makes one when called with no arguments."""
    module, _, attribute = name.partition(":")
    if os.getcwd() not in sys.path and "" not in sys.path:
        sys.path.append(os.getcwd())  # As `python -m` would have it, but last, so that it hides no package.
    try:
        found = getattr(import_module(module), attribute)
        is_policy = not isinstance(found, type) and (hasattr(found, "act") or hasattr(found, "act_on_views"))
        policy = found() if callable(found) and not is_policy else found
    except Exception as error:
        raise LudogymError(f"cannot load the bot '{name}': {type(error).__name__}: {printable(str(error))}") from error
    return policy
