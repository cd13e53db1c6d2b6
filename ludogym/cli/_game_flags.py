"""The options of a user's game as flags, read from the signature of its `configure`."""

import argparse
import inspect
import json
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ludogym._registration import OURS
from ludogym.envs.errors import LudogymError
from ludogym.envs.registry import GAMES

PREFIX = "option:"  # Begins an option's name among the parsed arguments, so that it is no command's own.
_IN_EVERY_GAME = ("num_players", "deck")


class GameParser(argparse.ArgumentParser):
    """Gains the flags of the game that its command line names. No other game is imported, and never our two."""

    game_flags: Any = None  # The group, if the command takes game options.

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        named = [word for word in dict.fromkeys(map(str.lower, args or ())) if word in GAMES]
        for game in (game for game in named if self.game_flags and game not in OURS):
            try:
                self._add_flags(game, alone=len(named) == 1)
            except LudogymError as error:
                if len(named) == 1:  # Else it may be a file's name. If it is the game, running it says the same.
                    self.error(str(error))
        return super().parse_known_args(args, namespace)

    def _add_flags(self, game: str, alone: bool) -> None:
        from ludogym.envs.setup import game_spec

        options = _options(game_spec(game).configure)
        existing = {action.dest.removeprefix(PREFIX): action for action in self.game_flags._group_actions}
        for name, action in existing.items():
            if alone and name not in options:
                action.help = argparse.SUPPRESS
        for name, (default, kinds) in options.items():
            shown = "" if default in (None, inspect.Parameter.empty) else f" (default {default})".replace("%", "%%")
            about, switch = f"{game}'s {name}{shown}", kinds == {bool}
            if name in _IN_EVERY_GAME or (name in existing and not alone):
                continue
            if name in existing and switch == (existing[name].nargs == 0):
                existing[name].help, existing[name].type = about, None if switch else _reader(kinds)
                continue
            flag = name.replace("_", "-")
            taken = {f"--{flag}", f"--no-{flag}"} & self._option_string_actions.keys()
            form = (
                {"action": argparse.BooleanOptionalAction} if switch else {"type": _reader(kinds), "metavar": "VALUE"}
            )
            self.game_flags.add_argument(
                f"--{'option-' if taken else ''}{flag}", dest=PREFIX + name, help=about, **form
            )


def _options(configure: Callable[..., Any]) -> dict[str, tuple[Any, set[Any]]]:
    """Each option's default, and the types in its annotation or else of that default."""
    found = {}
    for name, parameter in inspect.signature(configure).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        hint = parameter.annotation
        if isinstance(hint, str):
            with suppress(NameError, TypeError, AttributeError):  # It may name what only type checkers import.
                hint = typing.get_type_hints(configure)[name]
        default = parameter.default
        kinds = set(_types(hint)) or set(_types(type(default)))
        found[name] = default, kinds
    return found


def _types(hint: Any) -> Iterator[Any]:
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Literal:
        parts = tuple(map(type, parts))
    elif origin in (bool, int, float, str):
        yield origin
    elif isinstance(origin, type) and issubclass(origin, Mapping | Sequence):
        yield dict if issubclass(origin, Mapping) else list
    for part in parts:
        yield from _types(part)


def _reader(kinds: set[Any]) -> Callable[[str], Any]:
    """Text where the option takes only that; else JSON if it is, such as a number. Commas part the items of a list.

    What does not fit is passed on as it is, since the game's own check gives the best message.
    """

    def item(text: str) -> Any:
        if kinds - {list} == {str}:
            return text
        for read in (int, float, json.loads):
            with suppress(ValueError, RecursionError):
                value = read(text)
                return float(text) if read is int and float in kinds and int not in kinds else value
        return text

    def value(text: str) -> Any:
        if list not in kinds:
            return item(text)
        with suppress(ValueError, RecursionError):
            if isinstance(whole := json.loads(text), list | dict):
                return whole
        return [item(part.strip()) for part in text.split(",")]

    return value
