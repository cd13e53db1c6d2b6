"""A game's options as command-line flags.

A plug-in's flags are derived from the signature of its `configure`. Those of our two games are listed, because every
command offers them and `--help` must not import a game, which would load numba. Both kinds are a `Flag`.
"""

import argparse
import inspect
import json
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ludogym._registration import OURS
from ludogym.cli._abbreviations import is_newer_than_games_flags, oldest
from ludogym.envs.errors import LudogymError
from ludogym.envs.registry import GAMES

PREFIX = "option:"  # Begins an option's name among the parsed arguments, so that it is no command's own.
_IN_EVERY_GAME = ("num_players", "deck")


class Flag(NamedTuple):
    """One option of a game on the command line."""

    spelling: str  # Without the two dashes.
    help: str
    read: Callable[[str], Any] | None  # From the word typed to the option's value. None makes an on/off switch.
    metavar: str = "VALUE"

    def add_to(self, group: Any, dest: str) -> None:
        form = {"type": self.read, "metavar": self.metavar} if self.read else {"action": argparse.BooleanOptionalAction}
        group.add_argument(f"--{self.spelling}", dest=dest, help=self.help, **form)


def _seat_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


OUR_FLAGS = {
    "num_players": Flag("players", "the number of seats", int, "N"),
    "first_player": Flag("first-player", "a seat from 0, or a character (default: drawn by lot)", _seat_or_name, "WHO"),
    "deck": Flag("deck", "your own deck, as CSV", str, "FILE"),
    "max_turns": Flag("max-turns", "FaceStamp: end a game after N turns (default 1000)", int, "N"),
    "characters": Flag("characters", "BeffaBabbo: each seat's character", lambda text: text.split(","), "A,B"),
    "gifts": Flag("gifts", "BeffaBabbo: gifts in the deck; 20, 40 or 60", int, "N"),
    "thief_attack": Flag("thief-attack", "BeffaBabbo: whether thieves can be played from hand (default: on)", None),
    "max_rounds": Flag("max-rounds", "BeffaBabbo: end a game after N rounds (default: 3 for each gift)", int, "N"),
}


class GameParser(argparse.ArgumentParser):
    """A parser that adds the flags of the plug-in that its command line names. It imports no other game."""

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

    def _get_option_tuples(self, option_string: str) -> list[Any]:
        """argparse's list of the flags that an abbreviation fits, narrowed to the oldest if there is only one."""
        fitting = super()._get_option_tuples(option_string)
        plug_ins = [flag for action, flag, *_ in fitting if action.dest.startswith(PREFIX)]
        kept = oldest(self._command, [match[1] for match in fitting], plug_ins)
        return [match for match in fitting if match[1] in kept] if len(kept) == 1 else fitting

    @property
    def _command(self) -> str:
        return self.prog.split()[-1]

    def _give_way(self, spelling: str) -> None:
        """Respell a flag of ours as `--ludogym-NAME` if a plug-in may have had its name first."""
        action = self._option_string_actions.get(spelling)
        if action and not action.dest.startswith(PREFIX) and is_newer_than_games_flags(self._command, spelling):
            respelled = f"--ludogym-{spelling.removeprefix('--')}"
            action.option_strings = [respelled if each == spelling else each for each in action.option_strings]
            self._option_string_actions[respelled] = self._option_string_actions.pop(spelling)

    def _add_flags(self, game: str, alone: bool) -> None:
        from ludogym.envs.setup import game_spec

        flags = _derived_flags(game, game_spec(game).configure)
        existing = {action.dest.removeprefix(PREFIX): action for action in self.game_flags._group_actions}
        for name, action in existing.items():
            if alone and name not in flags:
                action.help = argparse.SUPPRESS
        for name, flag in flags.items():
            if name in _IN_EVERY_GAME or (name in existing and not alone):
                continue
            if name in existing and (flag.read is None) == (existing[name].nargs == 0):
                existing[name].help = flag.help
                existing[name].type = flag.read
                continue
            self._give_way(f"--{flag.spelling}")
            if {f"--{flag.spelling}", f"--no-{flag.spelling}"} & self._option_string_actions.keys():
                flag = flag._replace(spelling=f"option-{flag.spelling}")
            flag.add_to(self.game_flags, dest=PREFIX + name)


def _derived_flags(game: str, configure: Callable[..., Any]) -> dict[str, Flag]:
    """A flag for each option, which reads the types in the option's annotation, or else the type of its default."""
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
        shown = "" if default in (None, parameter.empty) else f" (default {default})".replace("%", "%%")
        read = None if kinds == {bool} else _reader(kinds)
        found[name] = Flag(name.replace("_", "-"), f"{game}'s {name}{shown}", read)
    return found


def _types(hint: Any) -> Iterator[Any]:
    """The plain types that an annotation allows, at any depth. Any mapping counts as dict, and any sequence as list."""
    origin = typing.get_origin(hint) or hint
    parts = typing.get_args(hint)
    if origin is typing.Literal:
        parts = tuple(map(type, parts))
    elif origin in (bool, int, float, str):
        yield origin
    elif isinstance(origin, type) and issubclass(origin, Mapping | Sequence):
        yield dict if issubclass(origin, Mapping) else list
    for part in parts:
        yield from _types(part)


def _reader(kinds: set[Any]) -> Callable[[str], Any]:
    """The function that turns a flag's word into a value of one of these types.

    The word stays text if the option takes only text. Otherwise it is read as a number or as JSON, and commas separate
    the items of a list. A word that fits nothing is passed on, since the game's own check gives the best message.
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
