"""Helpers for a game's `arrange`, which builds a state from a user's description of a position."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from random import Random
from typing import Any, TypeVar

from ludogym.envs.authoring.deck import MAX_CARDS, MAX_NAME
from ludogym.envs.authoring.table import NO_CARD
from ludogym.envs.errors import LudogymError, shown, whole_number

FACE_DOWN = "?"  # In a position, any card; in a decoded observation, one that the seat does not know.
ANY_CARD = -2

_Value = TypeVar("_Value")


def check_keys(position: Mapping[Any, Any], keys: Sequence[str]) -> None:
    for key in position:
        if key not in keys:
            close = get_close_matches(key[:MAX_NAME].lower(), keys, 1) if isinstance(key, str) else []
            hint = f" Did you mean '{close[0]}'?" if close else ""
            raise LudogymError(f"unknown key {shown(key)}.{hint} The keys are {', '.join(keys)}")


def listed(names: Any) -> list[Any]:
    """A list of names as it is, or from a dict of their counts."""
    if isinstance(names, Mapping):
        counts = {name: whole_number(f"the count of {shown(name)}", names[name], 0, MAX_CARDS) for name in names}
        return [name for name, count in counts.items() for _ in range(count)]
    if not isinstance(names, list | tuple):
        raise LudogymError(f"give a list of names, or a dict of their counts, not {shown(names)}")
    return list(names)


def as_name(name: Any) -> str:
    if not isinstance(name, str) or len(name) > MAX_NAME:
        raise LudogymError(f"a name must be text of at most {MAX_NAME:,} characters, not {shown(name)}")
    return name


class Arranger:
    """Reads a position's parts, and hands out the deck's cards: first those that are named, then any at random."""

    def __init__(
        self, setup: Any, position: Mapping[Any, Any], rng: Random, side_name: Callable[[str], str] = str.capitalize
    ) -> None:
        self._setup = setup
        self._position = position
        self._rng = rng
        self._side_name = side_name
        self._deck = setup.options["deck"]
        self.left = [kind for kind, name in enumerate(setup.kinds) for _ in range(self._deck.get(name, 0))]

    def read(self, key: str, reader: Callable[[Any], _Value], default: _Value) -> _Value:
        """One part of the position. None is the same as leaving it out."""
        value = self._position.get(key)
        try:
            return default if value is None else reader(value)
        except LudogymError as error:
            raise LudogymError(f"{key}: {error}") from None

    def number(self, key: str, low: int, high: int, default: Any) -> Any:
        return self.read(key, lambda value: whole_number("it", value, low, high), default)

    def by_side(self, key: str, reader: Callable[[Any], _Value]) -> dict[int, _Value]:
        """A part that has a value for some of the sides: a dict of them, or a list in the order of the seats."""

        def each(values: Any) -> dict[int, _Value]:
            if not isinstance(values, Mapping | list | tuple):
                raise LudogymError(f"give a dict with a key for each seat that you name, not {shown(values)}")
            found: dict[int, Any] = {}
            for who, value in values.items() if isinstance(values, Mapping) else enumerate(values):
                if (side := self.side(who)) in found:
                    raise LudogymError(f"{self._setup.sides[side]} is named twice")
                found[side] = value
            return {side: of(side, found[side]) for side in sorted(found) if found[side] is not None}

        def of(side: int, value: Any) -> _Value:
            try:
                return reader(value)
            except LudogymError as error:
                raise LudogymError(f"for {self._setup.sides[side]}, {error}") from None

        return self.read(key, each, {})

    def side(self, who: Any) -> int:
        """The side that a name stands for, or a seat: as a number, or as the text that JSON makes of a key."""
        sides = self._setup.sides
        seats = self._setup.seat_sides
        if not isinstance(who, str):
            return seats[whole_number("a seat", who, 0, len(seats) - 1)]
        if re.fullmatch(r"[0-9]{1,9}", who):
            return self.side(int(who))
        if (name := self._side_name(as_name(who))) not in sides:
            raise LudogymError(
                f"{shown(who)} is neither a seat from 0 to {len(seats) - 1} nor one of {', '.join(sides)}"
            )
        return sides.index(name)

    def card(self, typed: Any) -> int:
        """Take a named card. For FACE_DOWN, give ANY_CARD, which `chosen` replaces once all names are read."""
        if as_name(typed) == FACE_DOWN:
            return ANY_CARD
        name = self._setup.spec.card_name(typed)
        if not (copies := self._deck.get(name)):
            raise LudogymError(f"the deck has no '{name}'")
        if (kind := self._setup.kinds.index(name)) not in self.left:
            raise LudogymError(f"the position needs more of '{name}' than the {copies} in the deck")
        self.left.remove(kind)
        return kind

    def cards(self, names: Any) -> list[int]:
        return [self.card(name) for name in listed(names)]

    def draw(self) -> int:
        """Take any card; NO_CARD if none is left."""
        return self.left.pop(self._rng.randrange(len(self.left))) if self.left else NO_CARD

    def chosen(self, card: int) -> int:
        if card == ANY_CARD and not self.left:
            raise LudogymError(f"it needs more cards than the deck's {sum(self._deck.values())}")
        return self.draw() if card == ANY_CARD else card
