"""Loading bots: from any spelling or object that a user gives, to a policy that can take a seat at a table."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, TypeAlias, overload

from ludogym.envs.errors import LudogymError, printable, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.players import Policy, check_policy, choose_in_game
from ludogym.envs.registry import GAMES
from ludogym.envs.setup import Setup, claim_options, make_setup
from ludogym.policies._adapters.python_code import from_file, from_module, module_has, plays
from ludogym.policies._adapters.sb3 import from_sb3, is_sb3, read_sb3
from ludogym.policies._adapters.torch_modules import check_own_act, from_torch, is_module
from ludogym.policies._forms import (
    OPENAI_PREFIX,
    PROGRAM_PREFIX,
    SEARCHES,
    SUFFIX,
    bot_list as bot_list,
    bot_name as bot_name,
    factory,
    imports_code as imports_code,
    is_onnx_file,
    is_policy_file,
    labelled,
    python_file,
    sb3_file,
)
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies._search.search import MAX_SIMULATIONS, SearchBot
from ludogym.policies._shipped import NUMBERED, shipped_networks
from ludogym.policies.files import read_any_policy, read_policy
from ludogym.policies.scripted import ScriptedPolicy, scripted_bots

BOT_NAMES = ("random", "greedy", "expert", "search", "learned", "master")
# The networks of our two games. Only BeffaBabbo has the fourth. A released name keeps its weights.
LEARNED = ("learned-v1", "learned-v2", "learned-v3", "learned-v4")
_Shipped: TypeAlias = Literal["learned", "learned-v1", "learned-v2", "learned-v3", "learned-v4"]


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
        name: A bot in any form, such as "expert", "master:200", a policy file, "bot.py" or "module:factory".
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
    is_file = isinstance(bot, str) and (
        is_policy_file(bot) or (isinstance(name, os.PathLike) and not _is_other_file(bot))
    )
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
    """Load each bot, whatever its form. A bot that is given twice is loaded once, so one call serves both seats."""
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
    if not hasattr(game, "setup"):
        raise LudogymError(f"game must be a ludogym.Game, not {shown(game)}", subject="game")
    return choose_in_game(load_policies([policy], game.setup)[0], game)


def default_opponent(setup: Setup) -> str:
    """The bot that plays in a -v0 environment that is given no `opponents`. The choice is pinned, like the rules.

    learned-v1 reads raw observations, so it needs the default deck's kinds of card. learned-v2 plays any deck.
    """
    is_other_deck = set(setup.kinds) != set(setup.spec.default_deck)
    return "learned-v2" if is_other_deck and "learned-v2" in shipped_networks(setup.game) else "learned-v1"


def ships_network(game: str) -> bool:
    """Whether the game has a `learned` bot, and therefore a `master`."""
    return bool(shipped_networks(game))


def _is_other_file(path: str) -> bool:
    """A `Path` is a policy file whatever its suffix, unless it is the file of another form of bot."""
    return is_onnx_file(path) or python_file(path) is not None


def _load(name: str, setup: Setup, deterministic: bool) -> Any:
    if is_policy_file(name):
        return _at_table(read_policy(Path(name), deterministic=deterministic), setup)
    if name == "random" or (name in ("greedy", "expert") and scripted_bots(setup.game)):
        return ScriptedPolicy(name, setup)
    if name == "learned" or name in LEARNED or (NUMBERED.fullmatch(name) and name in shipped_networks(setup.game)):
        return _shipped(name, setup, deterministic)
    if name.partition(":")[0] in SEARCHES:
        return _search(name, setup)
    if file := sb3_file(name):
        return read_sb3(Path(file), name, deterministic)
    in_file = python_file(name)
    in_module = factory(name)
    if in_module and (not (in_file or name.startswith(PROGRAM_PREFIX)) or module_has(in_module)):
        return from_module(name, in_module)
    if in_file:
        return from_file(name, in_file)
    if name.startswith(PROGRAM_PREFIX):
        return _program(name)
    if name.startswith(OPENAI_PREFIX):
        from ludogym.policies._adapters.openai_api import openai_bot

        return openai_bot(name.removeprefix(OPENAI_PREFIX))
    if is_onnx_file(name):
        from ludogym.policies._adapters.onnx_models import read_onnx

        return read_onnx(Path(name), name, deterministic)
    raise _unknown(name, setup)


def _unknown(name: str, setup: Setup) -> LudogymError:
    if name.lower().endswith(".zip"):
        return LudogymError(
            f"opening a Stable-Baselines3 model runs any code that is in it. If you trust {shown(name)}, "
            f"name it as sb3:{printable(name)}"
        )
    names = [each for each in BOT_NAMES if scripted_bots(setup.game) or each not in ("greedy", "expert")]
    return LudogymError(
        f"unknown bot {shown(name)}; choose {', '.join([*names, *shipped_networks(setup.game)])}, search:N, master:N, "
        f"master:N:FILE, a {SUFFIX}, .onnx or .py file, sb3:FILE.zip, package.module:name, package.module:factory:ARG, "
        f"{PROGRAM_PREFIX}COMMAND or {OPENAI_PREFIX}MODEL"
    )


def _program(name: str) -> Any:
    try:
        words = shlex.split(name.removeprefix(PROGRAM_PREFIX))
    except ValueError as error:
        raise LudogymError(f"cannot split the command of {shown(name)} into words: {error}") from None
    if not words:
        raise LudogymError(f"{PROGRAM_PREFIX} needs a command, as in '{PROGRAM_PREFIX}node bot.js'")
    from ludogym.policies._adapters.program import ProgramBot

    return ProgramBot(words, name)


def _seated(bot: Any, deterministic: bool) -> Any:
    """Wrap a torch module or an SB3 model in its adapter, unless it is a bot as it stands."""
    if plays(bot):
        check_own_act(bot)
        return bot
    return from_sb3(bot, deterministic) if is_sb3(bot) else from_torch(bot, deterministic) if is_module(bot) else bot


def _search(name: str, setup: Setup) -> SearchBot:
    kind, *rest = name.split(":", 2 if name.startswith("master:") else 1)
    simulations = None
    if rest:
        number = int(rest[0]) if re.fullmatch(r"[0-9]{1,18}", rest[0]) else rest[0]
        simulations = whole_number(f"N in {kind}:N", number, 1, MAX_SIMULATIONS)
    if kind == "search":
        return SearchBot(name, setup, simulations)
    guide = rest[1] if len(rest) > 1 else "learned"
    if guide != "learned" and not NUMBERED.fullmatch(guide) and not is_policy_file(guide):
        raise LudogymError(f"FILE in master:N:FILE must be a {SUFFIX} policy, not {shown(guide)}")
    return SearchBot(name, setup, simulations, _load(guide, setup, False))


def _shipped(name: str, setup: Setup, deterministic: bool) -> NetworkPolicy:
    networks = shipped_networks(setup.game)
    if name == "learned" and networks:
        name = list(networks)[-1]
    if name not in networks:
        raise LudogymError(f"{setup.game} ships no '{name}'; train a policy with: ludogym train {setup.game}")
    return _at_table(read_policy(networks[name], name, deterministic), setup)


def _at_table(policy: NetworkPolicy, setup: Setup) -> NetworkPolicy:
    policy.check(setup)
    policy.setup = setup
    return policy
