"""Small pieces of English that every game's text uses."""

from collections.abc import Sequence


def listing(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count_of(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def chosen(names: Sequence[str], bits: int) -> list[str]:
    """The names whose bits are set."""
    return [name for index, name in enumerate(names) if (bits >> index) & 1]
