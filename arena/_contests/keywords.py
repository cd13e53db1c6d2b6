"""Decorators that settle a contest's keywords: those that a game has as options, and those that `entrants` changes."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from ludogym.arena._contests.defaults import DEFAULT_SEED, ENTRANTS_DEFAULTS
from ludogym.arena._contests.running import all_options
from ludogym.envs.setup import claim_options

Function = TypeVar("Function", bound=Callable[..., Any])


def game_options_win(function: Function) -> Function:
    """Move each keyword-only argument that the game has as an option into the function's `game_options`."""
    parameters = inspect.signature(function).parameters.values()
    keywords = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY} - {"game_options"}

    @wraps(function)
    def call(game: str, *arguments: Any, **given: Any) -> Any:
        theirs = claim_options(game, given, among=keywords)
        given["game_options"] = all_options({}, given.get("game_options")) | theirs
        return function(game, *arguments, **given)

    return cast(Function, call)


def entrants_change_defaults(function: Function) -> Function:
    """If `entrants` is given, pass `ENTRANTS_DEFAULTS` for the arguments that the caller left out."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        if bound.arguments.get("entrants") is not None:
            given = {name: value for name, value in bound.arguments.items() if value is not DEFAULT_SEED}
            bound.arguments.update(ENTRANTS_DEFAULTS | given)
        return function(*bound.args, **bound.kwargs)

    return cast(Function, call)
