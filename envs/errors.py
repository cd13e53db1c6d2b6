"""Ludogym's exceptions, and the helpers with which every module checks an argument and quotes it in a message."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

MAX_SEED = 2**64 - 1


class LudogymError(ValueError):
    """Bad input. The message names the cause and is fit to show to a user.

    Attributes:
        subject: The option, setting or argument at fault, if the error is about one; else None.
    """

    def __init__(self, *arguments: object, subject: str | None = None) -> None:
        super().__init__(*arguments)
        self.subject = subject


class IllegalActionError(LudogymError):
    """An action outside the action space, or one that the mask forbids. The game is left as it was."""


class PolicyError(LudogymError):
    """A bot raised, answered nonsense or picked a masked action. The message shows the position."""


class GameError(LudogymError):
    """A game's own rules are at fault: they never end, leave no legal move, or fail `check_game`.

    `check_game` fills in the attributes. They are None where the engine notices a fault in play.

    Attributes:
        rule: The member of the `GameSpec` that is at fault, such as "observe".
        options: The options of the game that shows the fault.
        seed: That game's seed.
        moves: The actions that lead from its deal to the fault.
    """

    rule: str | None = None
    options: dict[str, Any] | None = None
    seed: int | None = None
    moves: list[int] | None = None


def shown(value: object) -> str:
    """A user's value for a message: quoted, short, and free of control characters."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    text = repr(value)
    return printable(text if len(text) <= 80 else text[:77] + "...")


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal cannot obey them."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """Return the value as an int if it is a whole number from `low` to `high`; else raise an error that names it."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise LudogymError(f"{name} must be a whole number from {low:,} to {high:,}, not {shown(value)}", subject=name)
    return int(value)


def check_function(name: str, value: Any) -> None:
    """Refuse an optional callback that is neither None nor callable."""
    if value is not None and not callable(value):
        raise LudogymError(f"{name} must be a function or None, not {shown(value)}", subject=name)


def one_of(name: str, value: Any, choices: Iterable[Any]) -> Any:
    """Return the choice that equals the value; else raise an error that names the argument and lists the choices."""
    choices = list(choices)
    for choice in choices:
        comparable = isinstance(value, Integral if type(choice) is int else type(choice))
        if comparable and value == choice:
            return choice
    raise LudogymError(f"{name} must be one of {', '.join(map(repr, choices))}, not {shown(value)}", subject=name)
