"""The errors that bad input raises, and the checks that every reader shares."""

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
    """The value as an int, if it is a whole number from low to high."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise LudogymError(f"{name} must be a whole number from {low:,} to {high:,}, not {shown(value)}", subject=name)
    return int(value)


def one_of(name: str, value: Any, choices: Iterable[Any]) -> Any:
    """The choice that equals the value."""
    choices = list(choices)
    for choice in choices:
        comparable = isinstance(value, Integral if type(choice) is int else type(choice))
        if comparable and value == choice:
            return choice
    raise LudogymError(f"{name} must be one of {', '.join(map(repr, choices))}, not {shown(value)}", subject=name)
