"""A game's own option wins over a keyword that the arena gained after the game was written."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from ludogym.envs.setup import claim_options

Function = TypeVar("Function", bound=Callable[..., Any])


def game_options_win(function: Function) -> Function:
    """Move each keyword-only argument that the game has as an option into the function's `game_options`."""
    parameters = inspect.signature(function).parameters.values()
    keywords = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY} - {"game_options"}

    @wraps(function)
    def call(game: str, *arguments: Any, **given: Any) -> Any:
        theirs = claim_options(game, given, among=keywords)
        return function(game, *arguments, **given | {"game_options": {**(given.get("game_options") or {}), **theirs}})

    return cast(Function, call)
