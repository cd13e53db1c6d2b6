"""A game's options as OpenSpiel's game parameters, by which OpenSpiel compares games and loads them again.

Each parameter has one type, and is a number, a boolean or text. So an option that is a whole number or a boolean is a
parameter of its own, and all others, such as a deck, are a JSON object in the parameter `options`.
"""

import inspect
import json
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.setup import Setup, game_spec, load_setup, make_setup

OTHERS = "options"
SEED = "rng_seed"  # The name that OpenSpiel's own games with sampled chance use.
UNSET = -1  # OpenSpiel fills in every parameter, and has no None.
# These characters would end a parameter in a game's string, such as "ludogym_facestamp(num_players=3)".
_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in "%,()="}


def specification(game: str) -> dict[str, Any]:
    """Every parameter that `pyspiel.load_game` takes for this game, with its default."""
    return _own_parameters(game) | {OTHERS: "", SEED: UNSET}


def to_parameters(setup: Setup) -> dict[str, Any]:
    """The parameters from which `from_parameters` makes this setup again.

    They leave out the seed. A library that loads the game anew for each episode would otherwise repeat one deal.
    """
    options = setup.options
    parameters = {
        name: options[name]
        for name, default in _own_parameters(setup.game).items()
        if type(options.get(name)) is type(default) and 0 <= options[name] < 2**31
    }
    others = {name: value for name, value in options.items() if name not in parameters}
    for name in list(others):  # Leave out each one that follows from the rest, as the default deck does.
        fewer = {other: value for other, value in others.items() if other != name}
        with suppress(Exception):  # The game may refuse these options without that one.
            if make_setup(setup.game, **parameters, **fewer).options == options:
                others = fewer
    if others:
        parameters[OTHERS] = json.dumps(others, separators=(",", ":")).translate(_ESCAPES)
    return parameters


def from_parameters(game: str, parameters: dict[str, Any]) -> tuple[Setup, int | None]:
    """The setup and the seed that the parameters of `pyspiel.load_game` stand for."""
    defaults = specification(game)
    given = {name: value for name, value in parameters.items() if value != defaults[name]}
    seed = given.pop(SEED, None)
    text = given.pop(OTHERS, "{}")
    others = None
    with suppress(ValueError, RecursionError):
        others = json.loads(unquote(text))
    if not isinstance(others, dict):
        raise LudogymError(f"{OTHERS} must be a JSON object of the game's options, not {shown(text)}", subject=OTHERS)
    return load_setup(game, given | others), seed


def _own_parameters(game: str) -> dict[str, Any]:
    """The options that are parameters of their own, with their defaults.

    They are those that default to a whole number or a boolean, and those that default to None and may be an int.
    """
    parameters = {}
    for name, option in inspect.signature(game_spec(game).configure).parameters.items():
        if type(option.default) is bool or (type(option.default) is int and abs(option.default) < 2**31):
            parameters[name] = option.default
        elif option.default is None and (name == "num_players" or "int" in str(option.annotation).split(" | ")):
            parameters[name] = UNSET
    return {name: default for name, default in parameters.items() if name not in (OTHERS, SEED, "name")}
