"""From a bot in any of its forms to an object that plays."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, Literal, TypeAlias, overload

from ludogym.envs.errors import LudogymError, printable, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.players import Policy, check_policy, choose_in_game
from ludogym.envs.registry import GAMES
from ludogym.envs.setup import Setup, claim_options, make_setup
from ludogym.policies._adapters.sb3 import from_sb3, is_sb3, read_sb3
from ludogym.policies._adapters.torch_modules import from_torch, is_module
from ludogym.policies._forms import (
    SEARCHES,
    SUFFIX,
    bot_list as bot_list,
    bot_name as bot_name,
    factory,
    imports_code as imports_code,
    is_policy_file,
    labelled,
    sb3_file,
)
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies._search.search import MAX_SIMULATIONS, SearchBot
from ludogym.policies.files import read_any_policy, read_policy
from ludogym.policies.scripted import ScriptedPolicy, scripted_bots

BOT_NAMES = ("random", "greedy", "expert", "search", "learned", "master")
LEARNED = ("learned-v1", "learned-v2", "learned-v3")  # The last is `learned`. A released name keeps its weights.
_Shipped: TypeAlias = Literal["learned", "learned-v1", "learned-v2", "learned-v3"]


@overload
def load_policy(
    name: _Shipped, game: str | None = None, *, deterministic: bool = False, **options: Any
) -> NetworkPolicy: ...
@overload
def load_policy(
    name: object,
    game: str | None = None,
    *,
    deterministic: bool = False,
    network: Callable[[Setup], Any] | None = None,
    **options: Any,
) -> Policy: ...
def load_policy(
    name: Any, game: str | None = None, *, deterministic: bool = False, network: Any = None, **options: Any
) -> Policy:
    """Load a bot, to ask it for moves yourself. Environments and matches take its name as it is.

    Args:
        name: A bot in any form, such as "expert", "master:200", a policy file or "module:factory".
        game: The game that it is to play. A policy file knows its own.
        deterministic: Let a network always play its likeliest move, in place of a sample.
        network: For a file trained with `train(network=...)`, that same function.
        **options: The game's options, such as `deck`.

    Returns:
        An object with `act(observations, masks, seeds)`. A shipped or trained network is a `NetworkPolicy`.
    """
    if game is not None:
        keywords = {"network": network}
        options |= claim_options(game, keywords)
        network = keywords.get("network")
    bot = labelled(name).bot
    is_file = isinstance(name, os.PathLike) or (isinstance(bot, str) and is_policy_file(bot))
    if network is not None and not is_file:
        raise LudogymError(f"network= goes with the {SUFFIX} file that it was trained into, not with {shown(name)}")
    if game is None and (options or not is_file):
        raise LudogymError(f"say which game {shown(name)} is to play: game= one of {', '.join(GAMES)}")
    setup = None if game is None else make_setup(game, **options)
    bot = read_any_policy(Path(bot), deterministic, network) if is_file else name
    if is_file and setup and isinstance(bot, NetworkPolicy):
        return _at_table(bot, setup)
    policy: Policy = bot if setup is None else load_policies([bot], setup, deterministic)[0]
    return policy


def load_policies(specs: Iterable[Any], setup: Setup, deterministic: bool = False) -> list[Any]:
    """A policy for each bot, in any form. One that is given twice is loaded once, and so acts in one batch."""
    bots = [labelled(spec).bot for spec in specs]
    keys = [bot if isinstance(bot, str) else id(bot) for bot in bots]
    loaded = {}
    for key, bot in dict(zip(keys, bots, strict=True)).items():
        policy = _seated(_load(bot, setup, deterministic) if isinstance(bot, str) else bot, deterministic)
        loaded[key] = check_policy(policy, setup)
    return [loaded[key] for key in keys]


def choose_action(policy: Any, game: Game) -> int:
    """Ask a bot for one move.

    Args:
        policy: A bot in any form. To ask it often, load it once with `load_policy`.
        game: A game that is not over. It does not change.

    Returns:
        The action that the bot plays for the seat to act, from what that seat may know.
    """
    return choose_in_game(load_policies([policy], game.setup)[0], game)


def default_opponent(setup: Setup) -> str:
    """Who plays in a -v0 environment that is given no `opponents`. Both names are pinned, like its rules."""
    return "learned-v1" if set(setup.kinds) == set(setup.spec.default_deck) else "learned-v2"


def ships_network(game: str) -> bool:
    return _weights(game, LEARNED[-1]).is_file()


def _load(name: str, setup: Setup, deterministic: bool) -> Any:
    if is_policy_file(name):
        return _at_table(read_policy(Path(name), deterministic=deterministic), setup)
    if name == "random" or (name in ("greedy", "expert") and scripted_bots(setup.game)):
        return ScriptedPolicy(name, setup)
    if name == "learned" or name in LEARNED:
        return _shipped(LEARNED[-1] if name == "learned" else name, setup, deterministic)
    if name.partition(":")[0] in SEARCHES:
        return _search(name, setup)
    if file := sb3_file(name):
        return read_sb3(Path(file), name, deterministic)
    if parts := factory(name):
        return _users_own(name, *parts)
    if name.lower().endswith(".zip"):
        raise LudogymError(
            f"opening a Stable-Baselines3 model runs any code that is in it. If you trust {shown(name)}, "
            f"name it as sb3:{printable(name)}"
        )
    names = [each for each in BOT_NAMES if scripted_bots(setup.game) or each not in ("greedy", "expert")]
    raise LudogymError(
        f"unknown bot {shown(name)}; choose {', '.join([*names, *LEARNED])}, search:N, master:N, master:N:FILE, "
        f"a {SUFFIX} file, sb3:FILE.zip, package.module:name or package.module:factory:ARG"
    )


def _seated(bot: Any, deterministic: bool) -> Any:
    """A model gets its adapter, unless it plays by itself."""
    if _plays(bot):
        return bot
    return from_sb3(bot, deterministic) if is_sb3(bot) else from_torch(bot, deterministic) if is_module(bot) else bot


def _plays(bot: Any) -> bool:
    """A module's `act` is as a rule its activation layer."""
    act = getattr(bot, "act", None)
    return not isinstance(bot, type) and ((callable(act) and not is_module(act)) or hasattr(bot, "act_on_views"))


def _search(name: str, setup: Setup) -> SearchBot:
    kind, *rest = name.split(":", 2 if name.startswith("master:") else 1)
    simulations = None
    if rest:
        number = int(rest[0]) if re.fullmatch(r"[0-9]{1,18}", rest[0]) else rest[0]
        simulations = whole_number(f"N in {kind}:N", number, 1, MAX_SIMULATIONS)
    if kind == "search":
        return SearchBot(name, setup, simulations)
    guide = rest[1] if len(rest) > 1 else "learned"
    if guide not in ("learned", *LEARNED) and not is_policy_file(guide):
        raise LudogymError(f"FILE in master:N:FILE must be a {SUFFIX} policy, not {shown(guide)}")
    return SearchBot(name, setup, simulations, _load(guide, setup, False))


def _weights(game: str, name: str) -> Traversable:
    return files("ludogym.policies") / "weights" / f"{game}-{name}{SUFFIX}"


def _shipped(name: str, setup: Setup, deterministic: bool) -> NetworkPolicy:
    if not (resource := _weights(setup.game, name)).is_file():
        raise LudogymError(f"{setup.game} ships no '{name}'; train a policy with: ludogym train {setup.game}")
    with as_file(resource) as path:
        return _at_table(read_policy(path, name, deterministic), setup)


def _at_table(policy: NetworkPolicy, setup: Setup) -> NetworkPolicy:
    policy.check(setup)
    policy.setup = setup
    return policy


def _users_own(name: str, module: str, attribute: str, argument: str | None) -> Any:
    """A bot or a model, or a class or function that makes one."""
    if os.getcwd() not in sys.path and "" not in sys.path:
        sys.path.append(os.getcwd())  # As `python -m` would have it, but last, so that it hides no package.
    try:
        found = getattr(import_module(module), attribute)
        is_made = _plays(found) or is_module(found) or not callable(found)
        if argument is None:
            return found if is_made else found()
        if is_made:
            raise TypeError(f"{attribute} is no class or function, so it takes no argument")
        return found(argument)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {printable(str(error))}"
        raise LudogymError(f"cannot load the bot '{printable(name)}': {cause}") from error
